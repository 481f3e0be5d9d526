// Laying a figure out for its real width: names wrap, the height grows, and panels stack when narrow.
// All places are worked out in pixels from the top left, and the figure is left no margins of its own.

import {
  fitNamesAcross,
  fitNamesDown,
  fitTitle,
  lengthForNames,
  namesOf,
  needsNumbers,
  numberMatrix,
} from "./axes.js";
import { columnsOf, layoutsOf, spanAt, withOwnTicks } from "./panels.js";
import { textHeight } from "./text.js";

const DESIGN_WIDTH = 1000;
const NARROW = 440;
const GAP = 20;
const COLOUR_BAR = 76;
const CONTROL_HEIGHT = 40;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (values) => Math.max(0, ...values);
const extent = (span) => span.to - span.from;
const noteSize = (note) => note.font?.size ?? 14;
const yAxes = (column) => column.bands.flatMap((band) => band.axes);

/**
 * A copy of `original` that fits `room`: its `width`, the `legendHeight`, extra pixels on the `left` and
 * `right` for text that sticks out, and a `textScale` for the text inside the panels.
 */
export function layOut(original, room, ruler) {
  const figure = { frames: [], ...structuredClone(original) };
  const { layout, data } = figure;
  layout.width = room.width;
  if (!data.length || data.some((trace) => trace.type?.includes("polar"))) return figure;

  for (const mark of layoutsOf(figure).flatMap((each) => [
    ...(each.annotations ?? []),
    ...(each.shapes ?? []),
  ])) {
    Object.assign(mark, { xref: mark.xref ?? "x", yref: mark.yref ?? "y" });
  }
  const columns = columnsOf(figure);
  const notes = sortNotes(figure, columns);
  scaleText(figure, notes.inside, room.textScale);
  const bars = colourBars(figure);
  const isNarrow = room.width < NARROW;
  const sides = {
    left: room.left + Math.max((layout.margin?.l ?? 0) - 8, 0),
    right: room.right + Math.max((layout.margin?.r ?? 0) - 8, 0) + (isNarrow ? 0 : COLOUR_BAR * bars.length),
  };
  for (const band of columns.flatMap((column) => column.bands)) {
    const [[across], [down]] = [band.across, band.axes];
    if (needsNumbers(across, down, ruler)) numberMatrix(across, down);
  }

  const controls = controlRows(layout, isNarrow) * CONTROL_HEIGHT;
  const legendTop = controls + wrapNotes(notes.captions, room.width - 4, ruler);
  const usualHeight = Math.max(140, (layout.height ?? 450) - Math.min(layout.margin?.t ?? 16, 60) - 60);
  const lines = breakIntoLines(columns, room.width - sides.left - sides.right, layout, ruler);
  let bottom = legendTop + room.legendHeight + 10 - GAP;
  for (const line of lines) {
    // A short last line keeps to the grid of those above it.
    const share = isNarrow ? 1 : Math.min(1, line.length / lines[0].length);
    placeAcross(line, sides.left, share * (room.width - sides.left - sides.right));
    bottom = placeDown(
      line,
      bottom + GAP,
      lines.length > 1 ? Math.min(usualHeight, 280) : usualHeight,
      ruler,
    );
    line.bottom = bottom;
    if (isNarrow && line === lines[0]) bottom += COLOUR_BAR * bars.length;
  }
  layout.height = Math.ceil(bottom + wrapNotes(notes.footers, room.width - 4, ruler) + 4);

  const paper = { x: (pixels) => pixels / room.width, y: (pixels) => 1 - pixels / layout.height };
  const atLeft = (top) => ({ x: 0, xanchor: "left", y: paper.y(top), yanchor: "top" });
  moveIntoPlace(figure, columns, [...notes.titles, ...notes.inside], paper);
  for (const note of notes.captions) Object.assign(note, atLeft(controls), { yshift: 0, align: "left" });
  for (const note of notes.footers) Object.assign(note, atLeft(bottom), { yshift: 0, align: "left" });
  for (const each of layoutsOf(figure)) {
    for (const menu of each.updatemenus ?? []) Object.assign(menu, atLeft(1), { pad: { l: 1 } });
    const beside = isNarrow
      ? { pad: { l: 4, r: 4, t: 0 } }
      : { pad: { l: each.sliders?.[0]?.pad?.l, r: 4, t: 0 } };
    for (const slider of each.sliders ?? [])
      Object.assign(slider, atLeft(controls - CONTROL_HEIGHT + 6), beside);
  }
  layout.legend = { ...layout.legend, ...atLeft(legendTop), orientation: "h", maxheight: 2000 };
  for (const trace of data.filter((each) => each.name)) {
    trace.name = ruler.wrap(trace.name, layout.legend.font?.size ?? 14, room.width - 60);
  }
  const [first] = columns[0].bands;
  bars.forEach((bar, i) => {
    const len = isNarrow ? room.width - 40 : Math.min(columns[0].bands.at(-1).bottom - first.top, 320);
    const upright = { x: paper.x(room.width - room.right - COLOUR_BAR * (i + 1)), y: paper.y(first.top) };
    const level = { x: paper.x(20), y: paper.y(lines[0].bottom + COLOUR_BAR * i), orientation: "h" };
    Object.assign(bar, atLeft(0), isNarrow ? level : upright, {
      len,
      lenmode: "pixels",
      thickness: 12,
      tickangle: 0,
    });
    if (bar.title?.text) {
      Object.assign(bar.title, {
        text: ruler.wrap(bar.title.text, 14, len),
        side: isNarrow ? "top" : "right",
      });
    }
  });
  layout.margin = { l: 0, r: 0, t: 0, b: 0, pad: layout.margin?.pad, autoexpand: false };
  return figure;
}

/** Annotations by their part: above or below the whole figure, above one panel, or inside one. */
function sortNotes(figure, columns) {
  const notes = { captions: [], footers: [], titles: [], inside: [] };
  for (const band of columns.flatMap((column) => column.bands)) band.titles = [];
  for (const list of layoutsOf(figure).map((layout) => layout.annotations ?? [])) {
    const onPaper = list.filter((note) => note.text && note.xref === "paper" && note.yref === "paper");
    for (const note of list) {
      const band = spanAt(spanAt(columns, note.xref, note.x).bands, note.yref, note.y);
      const isAlone = !onPaper.some(
        (other) => other !== note && other.y === note.y && other.yshift === note.yshift,
      );
      const top = note.yref === "paper" ? band.to : note.yref.endsWith("domain") ? 1 : Infinity;
      if (onPaper.includes(note) && isAlone && note.x === 0 && note.y >= 1) {
        notes.captions.push(note);
      } else if (onPaper.includes(note) && isAlone && note.y < 0) {
        notes.footers.push(note);
      } else if (
        note.text &&
        note.y >= top - 0.001 &&
        /paper|domain/.test(note.xref) &&
        note.yanchor !== "top"
      ) {
        Object.assign(note, { y: top, yanchor: "bottom" });
        band.titles.push(note);
        notes.titles.push(note);
      } else {
        notes.inside.push(note);
      }
    }
  }
  return notes;
}

function wrapNotes(notes, width, ruler) {
  for (const note of notes) note.text = ruler.wrap(note.text, noteSize(note), width);
  return most(notes.map((note) => textHeight(note.text, noteSize(note)) + 6));
}

function scaleText(figure, notes, scale) {
  const scaled = (font) => ({
    ...font,
    size: [font?.size ?? 14].flat().map((size) => Math.max(9, size * scale))[0],
  });
  for (const trace of figure.data.filter((each) => each.text || each.texttemplate)) {
    trace.cliponaxis = false;
    if (scale < 1) trace.textfont = scaled(trace.textfont);
  }
  for (const note of scale < 1 ? notes : []) note.font = scaled(note.font);
}

function colourBars({ layout, data }) {
  const shared = data.some((trace) => trace.coloraxis || trace.marker?.coloraxis)
    ? [layout.coloraxis ?? {}]
    : [];
  const own = data.filter((trace) => ["heatmap", "contour"].includes(trace.type) && !trace.coloraxis);
  const scales = [
    ...shared,
    ...own,
    ...data.map((trace) => trace.marker).filter((marker) => marker?.showscale),
  ];
  return scales.filter((scale) => scale.showscale !== false).map((scale) => (scale.colorbar ??= {}));
}

function controlRows(layout, isNarrow) {
  const count = Number(layout.updatemenus?.length > 0) + Number(layout.sliders?.length > 0);
  return isNarrow ? count : Math.min(count, 1);
}

/** As many columns on a line as can each keep a readable width. Sets each one's `gutter` on the left. */
function breakIntoLines(columns, width, layout, ruler) {
  const roomForNames = Math.min(0.36 * width, 280);
  const settle = (column, axes) => {
    const ticks = axes.map((axis) => fitNamesDown(axis, roomForNames, ruler) + fitTitle(axis, 200, ruler));
    column.gutter = most(ticks) + 6;
  };
  const axesAt = (column, place) =>
    yAxes(column).map((axis) => (place || column === columns[0] ? axis : withOwnTicks(axis, layout)));
  const isReadable = (line) => {
    for (const [place, column] of line.entries()) settle(column, structuredClone(axesAt(column, place)));
    placeAcross(line, 0, width);
    return line.length === 1 || line.every((column) => column.width >= leastWidth(column, width));
  };
  const split = (size) => columns.flatMap((_, i) => (i % size ? [] : [columns.slice(i, i + size)]));
  const ways = columns.map((_, fewer) => split(Math.ceil(columns.length / (fewer + 1))));
  const lines = ways.find((way) => way.every(isReadable));
  const chosen = lines.flatMap((line) =>
    line.map((column, place) => [column, structuredClone(axesAt(column, place))]),
  );
  for (const [column, axes] of chosen) {
    for (const [i, axis] of yAxes(column).entries()) Object.assign(axis, axes[i]);
    settle(column, yAxes(column));
  }
  return lines;
}

function leastWidth(column, room) {
  const wanted = most([room < NARROW ? 170 : 135, ...column.axes.map((axis) => 26 * namesOf(axis).length)]);
  return Math.min(wanted, 0.5 * DESIGN_WIDTH * extent(column));
}

function placeAcross(line, left, width) {
  const free = width - sum(line.map((column) => column.gutter + GAP)) + GAP / 4;
  for (const column of line) {
    column.left = left + column.gutter;
    column.width = Math.max(40, (free * extent(column)) / sum(line.map(extent)));
    left = column.left + column.width + GAP;
  }
}

/** Give each band of a line its `top` and `bottom`, and return where the line ends. */
function placeDown(line, top, usualHeight, ruler) {
  for (const column of line) {
    for (const band of column.bands) {
      const depths = { top: 0, bottom: 0 };
      for (const axis of band.across) {
        const [length, side] = [
          (column.width * (axis.domain[1] - axis.domain[0])) / extent(column),
          axis.side ?? "bottom",
        ];
        const depth =
          fitNamesAcross(axis, length, column.left, ruler) + fitTitle(axis, length + GAP / 2, ruler);
        depths[side] = Math.max(depths[side], depth);
      }
      const titles = wrapNotes(
        band.titles,
        column.width / new Set(band.titles.map((note) => note.x)).size,
        ruler,
      );
      for (const note of band.titles) Object.assign(note, { yshift: depths.top + 2 });
      Object.assign(band, { above: titles + depths.top, below: depths.bottom });
    }
    const gaps = column.bands.slice(1).map((band, i) => column.bands[i].below + band.above + 10);
    const share = (band) => extent(band) / sum(column.bands.map(extent));
    const needs = column.bands.map((band) => most(band.axes.map(lengthForNames)) / share(band));
    Object.assign(column, { gaps, share, height: most(needs) + sum(gaps) });
  }
  const height = most([usualHeight, ...line.map((column) => column.height)]);
  const start = top + most(line.map((column) => column.bands[0].above));
  for (const { bands, gaps, share } of line) {
    bands.forEach((band, i) => {
      band.top = i ? bands[i - 1].bottom + gaps[i - 1] : start;
      band.bottom = band.top + (height - sum(gaps)) * share(band);
    });
  }
  return start + height + most([6, ...line.map((column) => column.bands.at(-1).below)]);
}

/** Carry axes, notes and shapes from the figure's own coordinates to their columns' and bands' places. */
function moveIntoPlace(figure, columns, notes, paper) {
  const x = (column, at) => paper.x(column.left + (column.width * (at - column.from)) / extent(column));
  const y = (band, at) => paper.y(band.bottom - ((band.bottom - band.top) * (at - band.from)) / extent(band));
  const move = (mark, suffixes) => {
    const home = spanAt(columns, mark.xref, mark[`x${suffixes[0]}`]);
    for (const [xKey, yKey] of suffixes.map((suffix) => [`x${suffix}`, `y${suffix}`])) {
      if (mark.yref === "paper") mark[yKey] = y(spanAt(home.bands, "paper", mark[yKey]), mark[yKey]);
      if (mark.xref !== "paper") continue;
      const column = spanAt(columns, "paper", mark[xKey]);
      mark[xKey] = column.bands[0].top === home.bands[0].top ? x(column, mark[xKey]) : x(home, home.to);
    }
  };
  for (const note of notes) move(note, [""]);
  for (const shape of layoutsOf(figure).flatMap((layout) => layout.shapes ?? [])) move(shape, ["0", "1"]);
  const within = (value) => Math.min(1, Math.max(0, value));
  for (const column of columns) {
    for (const axis of column.axes) axis.domain = axis.domain.map((at) => within(x(column, at)));
    for (const band of column.bands) {
      for (const axis of band.axes) axis.domain = axis.domain.map((at) => within(y(band, at)));
    }
  }
}
