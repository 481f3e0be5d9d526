// How one divergence gets to its answer. Each plot's `show` takes {field, path, ends} and the update to stop at.

import { CONTOUR_AREAS, contours } from "./contours.js";
import { box, html, plotFrame, svg } from "./elements.js";
import { linearScale, pointHandle } from "./handles.js";

const UNIT_TICKS = [0, 0.5, 1].map((position) => [position, String(position)]);
const START = linearScale(0, 1, 100, (value) => value.toFixed(2));
const HALVES = "M0,50H100M50,0V100";

const inBox = ([across, up]) => `${(100 * across).toFixed(2)},${(100 - 100 * up).toFixed(2)}`;
const through = (points) => `M${points.map(inBox).join(" ")}`;
// A line of no length with round caps stays a circle however the box is stretched.
const dots = (points) => points.map((point) => `M${inBox(point)}h0`).join("");
const drawing = (...children) =>
  box(
    "area",
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, children),
  );

// For two labels: the path on the objective's surface, from a start that can be dragged.
export function surfacePlot(title, names, getStart, setStart) {
  const bands = CONTOUR_AREAS.map(() => svg("path", { class: "band" }));
  const [rings, line, here] = ["minimum", "path", "dot"].map((name) => svg("path", { class: name }));
  const area = drawing(bands, svg("path", { class: "guide", d: HALVES }), rings, line, here);
  const labels = names.map((name) => `${title}: start of ${name}`);
  const start = pointHandle(area, labels, [START, START], getStart, setStart);
  let drawn;
  return {
    element: html(
      "figure",
      {},
      html("figcaption", {}, title),
      plotFrame(area, names, [UNIT_TICKS, UNIT_TICKS]),
    ),
    show({ field, path, ends }, update) {
      if (field !== drawn) {
        for (const [n, outline] of contours(field.objective).entries()) bands[n].setAttribute("d", outline);
        rings.setAttribute("d", dots(ends));
        drawn = field;
      }
      const walked = path.slice(0, update + 1);
      line.setAttribute("d", through(walked));
      here.setAttribute("d", dots(walked.slice(-1)));
      start.show();
    },
  };
}

// For more labels: each one's probability after every update. `colours` are their numbers in the palette.
export function tracePlot(title, colours) {
  const lines = colours.map((colour) => svg("path", { class: `path label-${colour}` }));
  const ends = colours.map((colour) => svg("path", { class: `dot label-${colour}` }));
  const area = drawing(svg("path", { class: "guide", d: "M0,50H100" }), lines, ends);
  const frame = plotFrame(area, ["updates", "probability"], [[], UNIT_TICKS]);
  return {
    element: html("figure", { class: "trace" }, html("figcaption", {}, title), frame),
    show({ path }, update, updates) {
      const times = Array.from({ length: Math.min(update, updates) + 1 }, (_, time) => time);
      colours.forEach((_, label) => {
        const points = times.map((time) => [time / updates, (path[time] ?? path.at(-1))[label]]);
        lines[label].setAttribute("d", through(points));
        ends[label].setAttribute("d", dots(points.slice(-1)));
      });
    },
  };
}
