// Building elements, and writing numbers. Strings always become text nodes, so no name is read as HTML.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(2));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const box = (classes, ...children) => html("div", { class: classes }, ...children);
export const button = (text, onclick) => html("button", { type: "button", onclick }, text);

// Writing the same text again would lay the page out for nothing, in every frame of a drag.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A row of buttons that show whether they are pressed.
export function choices(label, titles, isPressed, onPress) {
  const buttons = titles.map((title, n) => button(title, () => onPress(n)));
  const element = html("div", { class: "choices", role: "group", "aria-label": label }, buttons);
  const show = () => {
    for (const [n, one] of buttons.entries()) one.setAttribute("aria-pressed", isPressed(n));
  };
  show();
  return { element, show };
}

// A square with ticks and titles. They are HTML, so that long names wrap and never shrink.
export function plotFrame(area, [across, up], [xTicks, yTicks]) {
  const ticks = (side, list) =>
    box(
      `ticks ${side}`,
      list.map(([position, text]) => html("span", { style: `${side}: ${100 * position}%` }, text)),
    );
  return box(
    "plot",
    box("title up", "↑ ", up),
    ticks("bottom", yTicks),
    area,
    ticks("left", xTicks),
    box("title across", across, " →"),
  );
}

export const withMinus = (text) => text.replace(/^-(?=[0.]*$)/, "").replace("-", "−");
export const signed = (value) => (value.toFixed(2) > 0 ? "+" : "") + withMinus(value.toFixed(2));
export const short = (value) => withMinus(String(Number(value.toPrecision(4))));

// A table's small cells keep their size, since KL reads their logarithm.
export function probability(p) {
  if (p >= 0.0095 || p === 0) return p.toFixed(2);
  return p >= 0.00095 ? p.toFixed(3) : withMinus(p.toExponential(0));
}
