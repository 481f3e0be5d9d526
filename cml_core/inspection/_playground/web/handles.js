// Things to drag. Each is a slider to a keyboard and a screen reader.
//
// A scale is {stops, position, text}: the values on offer in rising order, where a value lies along
// its track (from 0 to 1), and how it is written.

import { box, html, probability, setText } from "./elements.js";
import { clamp } from "./inference.js";

const ARROWS = { ArrowRight: [0, 1], ArrowLeft: [0, -1], ArrowUp: [1, 1], ArrowDown: [1, -1] };
const LEAPS = { PageUp: 10, PageDown: -10, End: Infinity, Home: -Infinity };

export const range = (count, value = (n) => n) => Array.from({ length: count }, (_, n) => value(n));

export function linearScale(low, high, steps, text) {
  const stops = range(steps + 1, (n) => Number((low + ((high - low) * n) / steps).toPrecision(12)));
  return { stops, position: (value) => (value - low) / (high - low), text };
}

// Linear down to 0.01. Pushed on past the track's end, it falls by powers of ten.
export const PROBABILITY = {
  stops: [...range(7, (n) => Number(`1e${n - 9}`)), ...range(99, (n) => (n + 1) / 100)],
  position: (p) => (p >= 0.01 ? p : 0.01 + 0.02 * Math.log10(Math.max(p, 1e-9) / 0.01)),
  text: probability,
};

function nearestStop({ stops, position }, wanted) {
  const gap = (stop) => Math.abs(position(stop) - wanted);
  return stops.reduce((best, stop) => (gap(stop) < gap(best) ? stop : best));
}

// From a value that may lie between stops. One that is already beyond the last stays there.
function stepped({ stops }, value, steps) {
  const ahead =
    steps > 0 ? stops.filter((stop) => stop > value) : stops.filter((stop) => stop < value).reverse();
  return ahead[Math.min(Math.abs(steps), ahead.length) - 1] ?? value;
}

function makeSlider(element, label, scale, get, set) {
  const fixed = { role: "slider", tabindex: 0, "aria-label": label };
  for (const [name, value] of Object.entries(fixed)) element.setAttribute(name, value);
  element.onkeydown = (event) => {
    const steps = ARROWS[event.key]?.[1] ?? LEAPS[event.key];
    if (!steps || event.altKey || event.metaKey) return;
    event.preventDefault();
    set(stepped(scale, get(), steps));
  };
  return () => {
    element.setAttribute("aria-valuemin", Math.min(scale.stops[0], get()));
    element.setAttribute("aria-valuemax", Math.max(scale.stops.at(-1), get()));
    element.setAttribute("aria-valuenow", get());
    element.setAttribute("aria-valuetext", scale.text(get()));
  };
}

// `move` gets the pointer's place in `area`, from 0 to 1 across and up. A finger that only begins a
// scroll changes nothing; a tap does.
function followPointer(element, area, move) {
  element.onpointerdown = (down) => {
    if (down.button) return;
    const { left, bottom, width, height } = area.getBoundingClientRect();
    const follow = (event) => move((event.clientX - left) / width, (bottom - event.clientY) / height);
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      if (event.pointerType !== "touch" || element !== area || Math.abs(event.clientX - down.clientX) > 6)
        follow(event);
    };
    element.onpointerup = follow;
    element.onlostpointercapture = () => {
      element.onpointermove = element.onpointerup = null;
    };
    if (down.pointerType !== "touch") follow(down);
  };
}

// A bar with its number, to read only.
export function meter(classes = "") {
  const number = html("span");
  const element = box(`bar ${classes}`, html("i"), number);
  function show(position, text) {
    element.style.setProperty("--at", clamp(position, 0, 1));
    element.classList.toggle("over-half", position > 0.5);
    setText(number, text);
  }
  return { element, show };
}

// A bar whose end is dragged.
export function slider(label, scale, get, set) {
  const { element, show } = meter("handle");
  const announce = makeSlider(element, label, scale, get, set);
  followPointer(element, element, (across) => {
    const stop = nearestStop(scale, across);
    if (stop !== get()) set(stop);
  });
  return {
    element,
    show() {
      show(scale.position(get()), scale.text(get()));
      announce();
    },
  };
}

// A point that is dragged over `area`. It holds a slider for each axis, and on either of them the
// arrow keys move it in their own direction.
export function pointHandle(area, labels, scales, get, set, face = "") {
  const axes = scales.map(() => html("span"));
  const element = box("point", html("b", { "aria-hidden": true }, face), axes);
  const announcers = axes.map((axis, n) => {
    const setAxis = (value) => set(get().with(n, value));
    const announce = makeSlider(axis, labels[n], scales[n], () => get()[n], setAxis);
    const onkeydown = axis.onkeydown;
    axis.onkeydown = (event) => {
      const other = axes[ARROWS[event.key]?.[0] ?? n];
      if (other === axis) return onkeydown(event);
      other.focus();
      other.onkeydown(event);
    };
    return announce;
  });
  axes[1].setAttribute("aria-orientation", "vertical");
  const place = (...wanted) => set(scales.map((scale, n) => nearestStop(scale, wanted[n])));
  followPointer(element, area, place);
  // A press elsewhere brings the point there, and a mouse may then drag on.
  area.onpointerdown = (event) => {
    if (event.pointerType !== "touch" && !element.contains(event.target)) element.onpointerdown(event);
  };
  area.onclick = (event) => {
    const { left, bottom, width, height } = area.getBoundingClientRect();
    if (!element.contains(event.target))
      place((event.clientX - left) / width, (bottom - event.clientY) / height);
  };
  area.append(element);
  return {
    show() {
      const [left, bottom] = scales.map((scale, n) => `${100 * scale.position(get()[n])}%`);
      Object.assign(element.style, { left, bottom });
      for (const announce of announcers) announce();
    },
  };
}
