// What only a drawn chart can tell: its legend's height, and text that sticks out or collides.

const TEXT_SCALES = [0.85, 0.72];
const WIDEST = 1100;

/** The box of each line of text. Slanted names are left out, since their boxes overlap when they do not. */
function textBoxes(plot) {
  const texts = [...plot.querySelectorAll(":is(.cartesianlayer, .polarlayer, .infolayer) text")];
  return texts
    .filter((text) => text.textContent.trim() && !text.getAttribute("transform")?.includes("rotate(-45"))
    .filter((text) => !text.closest(".slider-container"))
    .flatMap((text) => {
      const lines = text.querySelectorAll("tspan.line");
      const isUpright = Math.abs(text.getCTM().b) > 0.9;
      return [...(lines.length ? lines : [text])].map((line) => ({
        text,
        isUpright,
        box: line.getBoundingClientRect(),
      }));
    })
    .filter(({ box }) => box.width > 0); // Plotly hides a bar's text by scaling it to nothing
}

function collide(first, second) {
  const [a, b] = [first.box, second.box];
  const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  // A line's box is about a third taller than its letters. Level words that touch read as one.
  const isLevel = !first.isUpright && !second.isUpright;
  const slack = 0.3 * Math.min(a.height, b.height, ...(isLevel ? [] : [a.width, b.width]));
  return first.text !== second.text && across > (isLevel ? -2 : slack) && down > slack;
}

/** A better `room` for `layOut`, or none. Colliding text first shrinks; then the chart widens, and scrolls. */
export function correct(plot, room) {
  const [frame, texts] = [plot.querySelector(".main-svg").getBoundingClientRect(), textBoxes(plot)];
  const legendHeight = Number(plot.querySelector(".legend .bg")?.getAttribute("height") ?? 0);
  const left = Math.max(0, ...texts.map(({ box }) => frame.left - box.left));
  const right = Math.max(0, ...texts.map(({ box }) => box.right - frame.right));
  const isCramped = room.left + room.right + left + right > 0.5 * room.width;
  if (Math.abs(legendHeight - room.legendHeight) > 2 || (left + right > 0.5 && !isCramped)) {
    const more = (pixels) => (pixels > 0.5 ? 1.3 * pixels + 2 : 0);
    return { ...room, legendHeight, left: room.left + more(left), right: room.right + more(right) };
  }
  if (
    left + right <= 0.5 &&
    !texts.some((text, i) => texts.slice(i + 1).some((other) => collide(text, other)))
  ) {
    return undefined;
  }
  const textScale = TEXT_SCALES.find((scale) => scale < room.textScale);
  if (textScale) return { ...room, textScale, left: 0, right: 0 };
  return room.width < WIDEST
    ? { ...room, width: Math.round(1.35 * room.width), left: 0, right: 0 }
    : undefined;
}
