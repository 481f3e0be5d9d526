// What is wrong with the text of the page's charts, or of a saved SVG that has been opened by itself.
() => {
  // The corners of a line of text, without the padding above and below its letters.
  const corners = (line) => {
    const { x, y, width, height } = line.getBBox();
    const [top, bottom] = [y + 0.22 * height, y + 0.82 * height];
    const points = [[x + 1, top], [x + width - 1, top], [x + width - 1, bottom], [x + 1, bottom]];
    return points.map(([across, down]) => new DOMPoint(across, down).matrixTransform(line.getScreenCTM()));
  };
  const hasSeparatingSide = (a, b) =>
    [0, 1].some((side) => {
      const along = (point) => point.x * (a[side + 1].x - a[side].x) + point.y * (a[side + 1].y - a[side].y);
      const [first, second] = [a.map(along), b.map(along)];
      return Math.max(...first) <= Math.min(...second) || Math.max(...second) <= Math.min(...first);
    });
  const lightness = (colour) => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) / 3;
  const app = document.querySelector(".stApp");
  // A saved figure begins with its own background, which must be opaque.
  const ground = app ? getComputedStyle(app).backgroundColor : getComputedStyle(document.querySelector("rect")).fill;
  const page = lightness(ground);
  const plots = app ? [...document.querySelectorAll(".js-plotly-plot")].filter((each) => each.checkVisibility()) : [document];
  const faults = [];
  if (!app && getComputedStyle(document.querySelector("rect")).fillOpacity !== "1") faults.push("no background");
  for (const plot of plots) {
    const edge = plot.querySelector(".main-svg").getBoundingClientRect();
    const panel = plot.querySelector(".nsewdrag")?.getBoundingClientRect();
    if (app && panel && panel.left > plot.closest(".chart").getBoundingClientRect().right - 40) {
      faults.push("the first panel is out of sight");
    }
    const lines = [...plot.querySelectorAll("text")]
      .filter((text) => !text.closest(".hoverlayer") && Number(getComputedStyle(text).fillOpacity) > 0)
      .flatMap((text) => (text.querySelector("tspan.line") ? [...text.querySelectorAll("tspan.line")] : [text]))
      .filter((line) => line.textContent.trim() && line.getBBox().width)
      .map((line) => ({ line, name: JSON.stringify(line.textContent), box: corners(line) }));
    const discs = [...plot.querySelectorAll(".scatterlayer .point")].filter((point) => point.getBBox().width > 25 && point.style.fillOpacity === "1");
    const behind = ([{ x, y }]) => {
      const isUnder = ({ left, right, top, bottom }) => left < x && x < right && top < y && y < bottom;
      const disc = discs.find((each) => isUnder(each.getBoundingClientRect()));
      return disc ? lightness(getComputedStyle(disc).fill) : page;
    };
    lines.forEach(({ line, name, box }, i) => {
      if (box.some(({ x, y }) => x < edge.left || x > edge.right || y < edge.top || y > edge.bottom)) {
        faults.push(`${name} is clipped`);
      }
      if (!line.closest(".updatemenu-button") && Math.abs(lightness(getComputedStyle(line).fill) - behind(box)) < 60) {
        faults.push(`${name} has the page's colour`);
      }
      for (const other of lines.slice(i + 1)) {
        if (!hasSeparatingSide(box, other.box) && !hasSeparatingSide(other.box, box)) {
          faults.push(`${name} overlaps ${other.name}`);
        }
      }
    });
  }
  return faults;
}
