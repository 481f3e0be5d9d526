// Fitting an axis's names and title into the room that there is. Each function returns pixels.

import { LINE_SPACING, textHeight, unwrapped } from "./text.js";

const NUMBER_WIDTH = 34;
const TICK_GAP = 8;
const TITLE_GAP = 12;
const LONGEST_TURNED = 150;

const tickSize = (axis) => axis.tickfont?.size ?? 13;
const titleSize = (axis) => axis.title?.font?.size ?? 14;
const hasTicks = (axis) => axis.visible !== false && axis.showticklabels !== false;

/** The names written along an axis; none if it shows numbers. */
export const namesOf = (axis) => (hasTicks(axis) && axis.ticktext?.length ? axis.ticktext : []);

/** The distance from each name to the next, as shares of the axis. */
function spacings(axis) {
  const isLog = axis.type === "log";
  const places = axis.tickvals.map((at, i) => (typeof at !== "number" ? i : isLog ? Math.log10(at) : at));
  const steps = places.slice(1).map((place, i) => Math.abs(place - places[i]));
  const [from, to] = axis.range ?? [0, steps.reduce((sum, step) => sum + step, steps[0] ?? 1)];
  return steps.map((step) => step / Math.abs(to - from));
}

/** Wrap a y axis's names to `room`, and return the width of its ticks. */
export function fitNamesDown(axis, room, ruler) {
  const names = namesOf(axis);
  if (!names.length) return hasTicks(axis) ? NUMBER_WIDTH + TICK_GAP : 0;
  axis.tickfont = { ...axis.tickfont, size: Math.min(tickSize(axis), room < 160 ? 12 : Infinity) };
  axis.ticktext = names.map((name) =>
    ruler.wrap(String(name), tickSize(axis), room, names.length > 16 ? 2 : 4),
  );
  return ruler.widest(axis.ticktext, tickSize(axis)) + TICK_GAP;
}

/** The least length of a y axis at which its names stay apart. */
export function lengthForNames(axis) {
  const heights = namesOf(axis).map((name) => textHeight(name, tickSize(axis)) + (/<br>/.test(name) ? 7 : 0));
  if (!heights.length) return 0;
  return Math.max(heights[0], ...spacings(axis).map((share, i) => (heights[i] + heights[i + 1]) / 2 / share));
}

/** Wrap an axis's title to `length`, and return its depth. */
export function fitTitle(axis, length, ruler) {
  if (axis.visible === false || !axis.title?.text) return 0;
  axis.title.text = ruler.wrap(axis.title.text, titleSize(axis), length);
  return textHeight(axis.title.text, titleSize(axis)) + TITLE_GAP;
}

/** Whether a matrix repeats down its side names that are too long to write along its foot. */
export function needsNumbers(across, down, ruler) {
  const [columns, rows] = [across.ticktext, down.ticktext].map((names) => (names ?? []).map(unwrapped));
  const isSquare = columns.length > 2 && columns.join("\n") === rows.join("\n");
  return isSquare && ruler.widest(columns, tickSize(across)) > 125;
}

export function numberMatrix(across, down) {
  across.ticktext = down.ticktext.map((_, i) => String(i + 1));
  down.ticktext = down.ticktext.map((name, i) => `${unwrapped(name)}\u00a0·\u00a0${i + 1}`);
}

/** Write an x axis's names level, slanted or upright, whichever fits first, and return their depth. */
export function fitNamesAcross(axis, length, roomOnLeft, ruler) {
  const [names, size] = [namesOf(axis).map(String), tickSize(axis)];
  if (!names.length) {
    axis.tickangle = 0;
    return hasTicks(axis) ? size * LINE_SPACING + TICK_GAP : 0;
  }
  const pitch = length * Math.min(1, ...spacings(axis));
  const level = names.map((name) => ruler.wrap(name, size, pitch - 4));
  const depth = Math.max(...level.map((name) => textHeight(name, size)));
  if (names.every((name) => ruler.wordsFit(name, size, pitch - 4)) && depth <= 5 * size * LINE_SPACING) {
    Object.assign(axis, { ticktext: level, tickangle: 0 });
    return depth + TICK_GAP;
  }
  const whole = names.map(unwrapped);
  const reaches = whole.map((name) => (ruler.width(name, size) + size) * Math.SQRT1_2);
  const canSlant = !whole.join("").includes("<br>") && pitch >= 1.7 * size && axis.side !== "top";
  if (canSlant && reaches.every((reach, i) => reach <= Math.min(110, roomOnLeft + (i + 0.5) * pitch))) {
    Object.assign(axis, { ticktext: whole, tickangle: -45 });
    return Math.max(...reaches) + TICK_GAP;
  }
  return standUpright(axis, whole, pitch, ruler);
}

/** Where even small type would collide, only every second or third name is written. */
function standUpright(axis, names, pitch, ruler) {
  const size = Math.max(9, Math.min(tickSize(axis), Math.floor(pitch / 1.2)));
  const every = Math.ceil((1.2 * size) / pitch);
  const lines = Math.max(1, Math.floor(pitch / (size * LINE_SPACING)));
  axis.ticktext = names.map((name, i) => (i % every ? "" : ruler.wrap(name, size, LONGEST_TURNED, lines)));
  Object.assign(axis, { tickangle: -90, tickfont: { ...axis.tickfont, size } });
  return ruler.widest(axis.ticktext, size) + TICK_GAP;
}
