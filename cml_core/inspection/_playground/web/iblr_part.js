// The IBLR part: a query to drag among labelled points, and the sums that its neighbours give.

import { box, choices, html, plotFrame, setText, short, signed, svg, withMinus } from "./elements.js";
import { linearScale, meter, pointHandle, range, slider } from "./handles.js";
import { fitIblr } from "./iblr.js";
import { sum } from "./inference.js";

const MARGIN = 0.07;
const WEIGHTINGS = { uniform: "Shares", distance: "±1/distance" };

// A disc with a sector for each label, coloured where it is present.
function sectors(present, radius) {
  const rim = (n) =>
    [Math.sin, (a) => -Math.cos(a)].map((f) => radius * f((2 * Math.PI * n) / present.length));
  return present.map((is, n) =>
    svg("path", {
      class: is ? `sector present label-${n}` : "sector",
      d: `M0,0L${rim(n)}A${radius},${radius} 0 0 1 ${rim(n + 1)}Z`,
    }),
  );
}

// About four round values along an axis.
function roundTicks(scale) {
  const [low, high] = [scale.stops[0], scale.stops.at(-1)];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => size >= (high - low) / 5);
  const values = range(6, (n) => (Math.ceil(low / step) + n) * step);
  return values.filter((value) => value <= high).map((value) => [scale.position(value), scale.text(value)]);
}

function scatter(plane, { low, span }, getQuery, setQuery) {
  const scales = span.map((size, n) => {
    const digits = Math.min(Math.max(0, 2 - Math.floor(Math.log10(size))), 20);
    const text = (value) => withMinus(String(Number(value.toFixed(digits))));
    return linearScale(low[n] - MARGIN * size, low[n] + (1 + MARGIN) * size, 114, text);
  });
  const place = ([x, y]) => [100 * scales[0].position(x), 100 - 100 * scales[1].position(y)];
  const discs = plane.points.map((point, row) =>
    svg("g", { transform: `translate(${place(point)})` }, sectors(plane.labels[row], 2.3)),
  );
  const [reach, spokes] = [svg("circle", { class: "reach" }), svg("path", { class: "spokes" })];
  const area = box(
    "area scatter",
    svg("svg", { viewBox: "0 0 100 100", "aria-hidden": true }, reach, spokes, discs),
  );
  const labels = plane.axes.map((axis) => `Query: ${axis}`);
  const handle = pointHandle(area, labels, scales, getQuery, setQuery, "?");
  return {
    element: plotFrame(area, plane.axes, scales.map(roundTicks)),
    scales,
    show(neighbours) {
      const [cx, cy] = place(getQuery());
      const r = (100 * neighbours.at(-1).distance) / (1 + 2 * MARGIN);
      for (const [name, value] of Object.entries({ cx, cy, r })) reach.setAttribute(name, value);
      spokes.setAttribute(
        "d",
        neighbours.map(({ row }) => `M${cx},${cy} ${place(plane.points[row])}`).join(""),
      );
      const near = new Set(neighbours.map(({ row }) => row));
      for (const [row, disc] of discs.entries()) disc.classList.toggle("far", !near.has(row));
      handle.show();
    },
  };
}

// One label's log odds as a waterfall: the bias, each label's evidence, and their sum.
function sumOfTerms(heading, icons) {
  const lines = ["bias", ...icons, "sum"].map((icon) => ({ icon, words: html("span"), bar: html("i") }));
  const result = meter("result");
  const rows = lines.map(({ icon, words, bar }, n) => {
    const colour = n > 0 && n <= icons.length ? `label-${n - 1}` : "";
    return box(`term ${colour}`, html("small", {}, icon), words, box("axis", bar));
  });
  return {
    element: box("sum", heading, box("terms", rows), result.element),
    show(weights, evidence, terms, chance, limit) {
      const total = sum(terms);
      lines.forEach(({ words, bar }, n) => {
        const [from, size] = n < terms.length ? [sum(terms.slice(0, n)), terms[n]] : [0, total];
        const isProduct = n > 0 && n < terms.length;
        setText(words, isProduct ? `${signed(weights[n])} × ${evidence[n - 1]}` : signed(size));
        bar.style.left = `${50 + (50 * Math.min(from, from + size)) / limit}%`;
        bar.style.width = `${(50 * Math.abs(size)) / limit}%`;
      });
      result.show(chance, `Probability ${chance.toFixed(2)}`);
    },
  };
}

// Cheng and Hüllermeier's table: features, then the neighbours' labels as further features, then labels.
function posterTable(plane, icon) {
  const count = plane.names.length;
  const head = (text, colspan = 1) => html("th", { colspan }, text);
  const [body, evidenceHead] = [html("tbody"), head("", count)];
  const icons = () =>
    range(count, (n) => html("th", { title: plane.names[n], "aria-label": plane.names[n] }, icon(n)));
  const heads = [
    html("tr", {}, head(""), head(""), head("Features", 2), evidenceHead, head("Labels", count)),
    html(
      "tr",
      {},
      head("Nearest"),
      head("Distance"),
      plane.axes.map((axis) => head(axis)),
      icons(),
      icons(),
    ),
  ];
  const table = html("table", {}, html("thead", {}, heads), body);
  return {
    element: html(
      "div",
      { class: "poster", tabindex: 0, role: "group", "aria-label": "The query's neighbours" },
      table,
    ),
    show(rows, title) {
      setText(evidenceHead, title);
      if (body.rows.length !== rows.length) {
        body.replaceChildren(
          ...rows.map((row) =>
            html(
              "tr",
              {},
              row.map(() => html("td")),
            ),
          ),
        );
      }
      rows.forEach((row, r) => {
        for (const [c, text] of row.entries()) setText(body.rows[r].cells[c], text);
      });
    },
  };
}

// `settings` is {query, k, weighting}, and is changed in place before `onChange` is called.
export function iblrPart(plane, settings, onChange) {
  const { names } = plane;
  const icon = (label) =>
    svg(
      "svg",
      { class: "icon", viewBox: "-9 -9 18 18" },
      sectors(
        range(names.length, (n) => n === label),
        8,
      ),
    );
  const named = (label) => box("name", icon(label), names[label]);
  let model = fitIblr(plane, settings.k, settings.weighting);

  function change(changes) {
    Object.assign(settings, changes);
    if (!changes.query) model = fitIblr(plane, settings.k, settings.weighting);
    draw();
    onChange();
  }

  const plot = scatter(
    plane,
    model,
    () => settings.query,
    (query) => change({ query }),
  );
  const sizes = linearScale(1, plane.mostNeighbours, plane.mostNeighbours - 1, short);
  const size = slider(
    "Neighbours k",
    sizes,
    () => settings.k,
    (k) => change({ k }),
  );
  const keys = Object.keys(WEIGHTINGS);
  const weighting = choices(
    "Evidence",
    Object.values(WEIGHTINGS),
    (n) => keys[n] === settings.weighting,
    (n) => change({ weighting: keys[n] }),
  );
  const votes = names.map(() => meter());
  const sums = names.map((_, label) => sumOfTerms(named(label), range(names.length, icon)));
  const table = posterTable(plane, icon);

  function draw() {
    const { neighbours, evidence, terms, probabilities } = model.explain(settings.query);
    const isShare = settings.weighting === "uniform";
    const written = (value) =>
      isShare ? `${Math.round(value * settings.k)}/${settings.k}` : withMinus(value.toFixed(1));
    // One scale for all sums. It grows in steps, so that bars do not rescale under the hand.
    const reached = terms.flatMap((row) => row.map((_, n) => Math.abs(sum(row.slice(0, n + 1)))));
    const limit = 4 * 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(...reached) / 4)));
    names.forEach((_, label) => {
      const share = sum(neighbours.map(({ row }) => plane.labels[row][label])) / settings.k;
      const count = `${Math.round(share * settings.k)} of ${settings.k}`;
      votes[label].show(share, isShare ? count : `${count}: ${written(evidence[label])}`);
      sums[label].show(
        model.weights[label],
        evidence.map(written),
        terms[label],
        probabilities[label],
        limit,
      );
    });
    const place = (point) => point.map((value, n) => plot.scales[n].text(value));
    const rows = neighbours.map(({ row, distance }, n) => [
      String(n + 1),
      distance.toFixed(2),
      ...place(plane.points[row]),
      ...model.trainingEvidence[row].map(written),
      ...plane.labels[row].map(String),
    ]);
    const query = ["Query", "", ...place(settings.query), ...evidence.map(written), ...names.map(() => "?")];
    table.show([...rows, query], isShare ? "Neighbours' shares" : "Neighbours' evidence");
    plot.show(neighbours);
    size.show();
    weighting.show();
  }

  draw();
  return box(
    `iblr of-${names.length}`,
    box(
      "map",
      plot.element,
      box("dial", html("span", {}, "Neighbours k"), size.element),
      box("dial", html("span", {}, "Evidence"), weighting.element),
    ),
    box(
      "evidence",
      html("h3", {}, "Among the query's neighbours"),
      box(
        "votes",
        names.map((_, label) => box(`vote label-${label}`, named(label), votes[label].element)),
      ),
      html("h3", {}, "Each label's log odds: bias + coefficient × evidence"),
      box(
        "sums",
        sums.map(({ element }) => element),
      ),
      html("h3", {}, "The neighbours' labels as extra features"),
      table.element,
      html(
        "p",
        { class: "reading" },
        `Each of the ${plane.points.length} points has such a line, from its own neighbours. One logistic regression for `,
        `each label (C\u00a0=\u00a0${plane.C}) learns the right-hand columns from the middle ones. Distances scale each feature to its range.`,
      ),
    ),
  );
}
