// The mean field part: tables to drag, and what three kinds of inference make of them.

import { surfacePlot, tracePlot } from "./descent_plots.js";
import { box, button, html, setText, short } from "./elements.js";
import { linearScale, meter, PROBABILITY, range, slider } from "./handles.js";
import { descend, exact, kl, largestGap, minima, robust, sum } from "./inference.js";

const DIVERGENCES = { Robust: robust, KL: kl };
const METHODS = [...Object.keys(DIVERGENCES), "Exact"];
const PLAY_MILLISECONDS = 650;
const WEIGHT = {
  stops: [
    0, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50,
    100,
  ],
  position: (weight) => Math.max(0, (Math.log10(weight) + 2.2) / 4.2),
  text: short,
};

// The other cells keep their proportions, so that the table still sums to 1.
function withCell(cells, chosen, value) {
  const rest = sum(cells.filter((_, c) => c !== chosen));
  return cells.map((cell, c) => (c === chosen ? value : (1 - value) * (rest ? cell / rest : 1 / 3)));
}

// The model of the labels that are shown, numbered from 0.
function shownModel({ own, pairs, weight, shown }) {
  const kept = pairs.map(({ i, j, cells }) => ({ i: shown.indexOf(i), j: shown.indexOf(j), cells }));
  return { own: shown.map((i) => own[i]), pairs: kept.filter(({ i, j }) => i >= 0 && j >= 0), weight };
}

function verdict(runs, marginals) {
  const decisions = [...runs.map(({ path }) => path.at(-1)), marginals].map((q) =>
    q.map((p) => p > 0.5).join(),
  );
  const alone = METHODS.filter((_, m) => decisions.filter((other) => other === decisions[m]).length === 1);
  const split =
    alone.length === 1
      ? `${alone[0]} alone predicts another label set.`
      : "All three predict different label sets.";
  const traps = runs.map(({ ends }, m) =>
    ends.length > 1 ? ` ${METHODS[m]} has ${ends.length} minima, so its start matters.` : "",
  );
  return (alone.length ? split : "All three predict the same label set.") + traps.join("");
}

const named = (label, ...words) =>
  box(`name label-${label}`, html("i", { class: "swatch" }), html("span", {}, words));

function pairTable(pair, names, track, changed) {
  const [down, across] = [names[pair.i], names[pair.j]];
  const answers = ["no", "yes"];
  const cell = (c) =>
    track(
      `P(${down}: ${answers[c >> 1]}, ${across}: ${answers[c & 1]})`,
      PROBABILITY,
      () => pair.cells[c],
      (value) => {
        pair.cells = withCell(pair.cells, c, value);
        changed();
      },
    );
  return box(
    "pair",
    box(`name label-${pair.i}`, html("i", {}, "↓"), down),
    box(`name label-${pair.j}`, html("i", {}, "→"), across),
    box(
      "cells",
      html("small"),
      answers.map((answer) => html("small", {}, answer)),
      answers.map((answer, a) => [html("small", {}, answer), cell(2 * a), cell(2 * a + 1)]),
    ),
  );
}

// Where there is room, the style sheet sets the tables in a triangle, so that each name is written once.
function pairTables({ pairs, shown }, names, track, changed) {
  const placed = (element, row, column) => {
    element.style.cssText = `--row: ${row + 1}; --column: ${column + 1}`;
    return element;
  };
  return box(
    "pairs",
    shown.slice(1).map((j, n) => placed(box("column-name", named(j, names[j])), 0, n + 1)),
    shown.slice(0, -1).map((i, n) => placed(box("row-name", named(i, names[i])), n + 1, n + 1)),
    pairs
      .filter(({ i, j }) => shown.includes(i) && shown.includes(j))
      .map((pair) =>
        placed(pairTable(pair, names, track, changed), shown.indexOf(pair.i) + 1, shown.indexOf(pair.j)),
      ),
  );
}

// Play, step and a slider over the updates. `at` is Infinity at the end, wherever a drag moves that.
function player(redraw) {
  let at = Infinity;
  let last = 1;
  let timer = null;
  const scale = { text: (update) => `Update ${update} of ${last}` };
  const play = button("Play", () => (timer ? stop() : begin()));
  const bar = slider("Update", scale, () => Math.min(at, last), byHand);

  function go(update) {
    at = update < last ? update : Infinity;
    if (at === Infinity || !play.isConnected) stop();
    redraw();
  }
  function byHand(update) {
    stop();
    go(update);
  }
  function begin() {
    timer = setInterval(() => go(at + 1), PLAY_MILLISECONDS);
    play.textContent = "Pause";
    go(at < last ? at : 0);
  }
  function stop() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }
  const step = button("Step", () => byHand(at < last ? at + 1 : 0));
  return {
    element: box("player", play, step, bar.element),
    show(updates) {
      last = updates;
      Object.assign(scale, linearScale(0, last, last, scale.text));
      bar.show();
      return at < last ? at : Infinity;
    },
  };
}

// `tables` is {own, pairs, weight, shown, start}, and is changed in place before `onChange` is called.
export function meanFieldPart({ names, truth, omitted }, tables, onChange) {
  const { shown } = tables;
  const sliders = [];
  const track = (...settings) => sliders[sliders.push(slider(...settings)) - 1].element;
  const getStart = () => tables.start ?? shown.map((i) => tables.own[i]);
  let fields;
  let marginals;

  function infer() {
    const model = shownModel(tables);
    const made = Object.values(DIVERGENCES).map((divergence) => divergence(model));
    fields = made.map((field) => ({ field, ends: minima(field, shown.length) }));
    marginals = exact(model);
  }
  function changed() {
    infer();
    draw();
    onChange();
  }
  const setter = (object, key) => (value) => {
    object[key] = value;
    changed();
  };

  const meters = shown.map(() => METHODS.map(() => meter("result")));
  const rows = shown.map((i, n) => {
    const fact =
      truth?.[i] == null
        ? ""
        : html("small", { class: "truth" }, truth[i] ? "(in fact yes)" : "(in fact no)");
    return box(
      "label-row",
      named(i, names[i], " ", fact),
      track(`Own probability of ${names[i]}`, PROBABILITY, () => tables.own[i], setter(tables.own, i)),
      meters[n].map(({ element }) => element),
    );
  });
  const weight = track("Pair weight λ", WEIGHT, () => tables.weight, setter(tables, "weight"));
  const pairs = pairTables(tables, names, track, changed);
  const plots = Object.keys(DIVERGENCES).map((title) =>
    shown.length === 2
      ? surfacePlot(
          title,
          shown.map((i) => names[i]),
          getStart,
          setter(tables, "start"),
        )
      : tracePlot(title, shown),
  );
  const clock = player(draw);
  const sentence = html("p", { class: "verdict", "aria-live": "polite" });

  function draw() {
    const runs = fields.map((one) => ({ ...one, path: descend(one.field, getStart()) }));
    // Updates that no longer show in two decimals are not worth stepping through.
    const lengths = runs.map(({ path }) => path.findLastIndex((q) => largestGap(q, path.at(-1)) > 0.002) + 1);
    const updates = Math.max(shown.length, ...lengths);
    const at = clock.show(updates);
    const moving = at > 0 && at < Infinity ? (at - 1) % shown.length : -1;
    const columns = [...runs.map(({ path }) => path[at] ?? path.at(-1)), marginals];
    for (const n of range(shown.length)) {
      rows[n].classList.toggle("moving", n === moving);
      for (const [m, q] of columns.entries()) meters[n][m].show(q[n], q[n].toFixed(2));
    }
    for (const [m, plot] of plots.entries()) plot.show(runs[m], at, updates);
    for (const one of sliders) one.show();
    const step = at
      ? `Update ${at} moves ${names[shown[moving]]}, and holds the rest still.`
      : "The start, before any update.";
    setText(sentence, at === Infinity ? verdict(runs, marginals) : step);
  }

  infer();
  draw();
  const heads = ["", "Own model", ...METHODS].map((head) => html("small", {}, head));
  const reading =
    shown.length === 2
      ? "The objective: bluer is lower, and orange dots are minima. Each update goes to the lowest point along one axis. Drag the ring to start elsewhere."
      : "Each update moves one label. Untick all but two labels to see the objective's surface.";
  return box(
    `mean-field of-${shown.length}`,
    box("labels", box("label-row heads", heads), rows),
    box(
      "tables",
      box("dial", html("span", {}, "Pair weight λ"), weight),
      html("h3", {}, shown.length === 2 ? "The pair's table" : "The pairs' tables"),
      pairs,
      html(
        "p",
        { class: "reading" },
        "Drag any bar that has a knob. A table always sums to 1. Push a knob past its left end for 0.001 and less.",
      ),
      omitted ? html("p", { class: "reading" }, omitted) : "",
    ),
    box(
      "descent",
      clock.element,
      box(
        "plots",
        plots.map(({ element }) => element),
      ),
      sentence,
      html(
        "p",
        { class: "reading" },
        reading,
        " “Exact” sums these tables' product over every label set; that does not make it the truth.",
      ),
    ),
  );
}
