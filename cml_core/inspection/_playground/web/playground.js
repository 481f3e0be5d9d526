// The whole playground: its two parts, and the choice of example.

import { box, button, choices, html } from "./elements.js";
import { iblrPart } from "./iblr_part.js";
import { meanFieldPart } from "./mean_field_part.js";

const PARTS = { mean_field: "Mean field", iblr: "IBLR" };

// `content` comes from Python. `view` is {part, example, tables, neighbours}, where the last two are
// null until something is dragged. `onChange` gets the view after every change.
export function mount(root, content, view = {}, onChange = () => {}) {
  const state = { part: "mean_field", example: null, tables: null, neighbours: null, ...view };

  const reset = button("Reset");

  function change(changes) {
    const focused = [...root.querySelectorAll("button")].indexOf(root.getRootNode().activeElement);
    Object.assign(state, changes);
    build();
    root.querySelectorAll("button")[focused]?.focus();
    onChange(state);
  }

  const picker = (label, titles, isPressed, changes) =>
    choices(label, titles, isPressed, (n) => change(changes(n))).element;
  const examplePicker = (examples, current) =>
    examples.length < 2
      ? ""
      : picker(
          "Example",
          examples.map(({ title }) => title),
          (n) => examples[n] === current,
          (n) => ({ example: examples[n].key, tables: null, neighbours: null }),
        );

  // `key` names the part of the state that `value` becomes, once `draw`'s part has changed it.
  function withReset(key, value, pickers, note, draw) {
    reset.onclick = () => change({ [key]: null });
    reset.disabled = !state[key];
    const part = draw(() => {
      state[key] = value;
      reset.disabled = false;
      onChange(state);
    });
    return [box("toolbar", pickers), html("p", { class: "note" }, note), part];
  }

  function meanField(example) {
    const tables = state.tables ?? structuredClone(example.tables);
    const toggled = (label) => {
      const isShown = tables.shown.includes(label);
      const shown = isShown
        ? tables.shown.filter((other) => other !== label)
        : [...tables.shown, label].sort();
      return shown.length < 2 ? {} : { tables: { ...tables, shown, start: null } };
    };
    const labels = picker("Labels shown", example.names, (label) => tables.shown.includes(label), toggled);
    labels.classList.add("toggles");
    for (const label of tables.shown.length === 2 ? tables.shown : [])
      labels.children[label].ariaDisabled = true;
    const pickers = [examplePicker(content.examples, example), example.names.length > 2 ? labels : ""];
    return withReset("tables", tables, pickers, example.note, (changed) =>
      meanFieldPart(example, tables, changed),
    );
  }

  function iblr(example) {
    const { plane } = content;
    const settings = state.neighbours ?? { ...plane.settings, query: example.query ?? plane.settings.query };
    const placed = content.examples.filter(({ query }) => query);
    const pickers = examplePicker(placed, example);
    return withReset("neighbours", settings, pickers, plane.note, (changed) =>
      iblrPart(plane, settings, changed),
    );
  }

  function build() {
    const example = content.examples.find(({ key }) => key === state.example) ?? content.examples[0];
    const keys = Object.keys(PARTS);
    const parts = picker(
      "Part",
      Object.values(PARTS),
      (n) => keys[n] === state.part,
      (n) => ({ part: keys[n] }),
    );
    parts.classList.add("parts");
    root.replaceChildren(
      box("top", parts, reset),
      ...(state.part === "iblr" ? iblr(example) : meanField(example)),
    );
  }

  root.classList.add("playground");
  build();
}
