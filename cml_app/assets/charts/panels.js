// A Plotly figure read as columns of panels, so that the columns can be placed anew.

const SLIVER = 0.06;

const layoutKey = (id) => `${id[0]}axis${id.slice(1)}`;
const unique = (values) => [...new Set(values)];

/** The axis that an annotation's or a shape's `xref` or `yref` names; none for "paper". */
export const axisId = (reference) => (reference === "paper" ? undefined : reference.split(" ")[0]);

/** The base layout and the frames' layouts. */
export const layoutsOf = (figure) => [figure.layout, ...figure.frames.map((frame) => frame.layout ?? {})];

/** Axes whose domains overlap, in rising order. */
function spans(axes) {
  const found = [];
  for (const axis of axes.toSorted((a, b) => a.domain[0] - b.domain[0])) {
    const [[from, to], last] = [axis.domain, found.at(-1)];
    if (last && (from < last.to - 1e-6 || to - from < SLIVER)) {
      last.to = Math.max(last.to, to);
      last.axes.push(axis);
    } else {
      found.push({ from, to, axes: [axis] });
    }
  }
  return found;
}

/** Plotly would find an axis's categories by itself, but they must be known to be measured. */
function listCategories(axis, values) {
  const isCategory = axis.type
    ? axis.type === "category"
    : values.some((value) => Number.isNaN(Number(value)));
  const names = axis.categoryarray ?? unique(values);
  if (isCategory && !axis.ticktext && names.length) {
    Object.assign(axis, { tickmode: "array", tickvals: names, ticktext: names });
  }
}

/** Give a column its own copy of a y axis that it shares, since the two may end up on different lines. */
function copyAxis(figure, id, xIds) {
  const { layout } = figure;
  let number = 2;
  while (layout[`yaxis${number}`]) number += 1;
  const [copy, original] = [`y${number}`, structuredClone(layout[layoutKey(id)])];
  layout[layoutKey(copy)] = { ...original, anchor: xIds[0], matches: id, showticklabels: false, title: {} };
  for (const trace of [...figure.data, ...figure.frames.flatMap((frame) => frame.data ?? [])]) {
    if (xIds.includes(trace.xaxis ?? "x") && (trace.yaxis ?? "y") === id) trace.yaxis = copy;
  }
  for (const mark of layoutsOf(figure).flatMap((each) => [
    ...(each.annotations ?? []),
    ...(each.shapes ?? []),
  ])) {
    if (xIds.includes(axisId(mark.xref)) && axisId(mark.yref) === id) mark.yref = mark.yref.replace(id, copy);
  }
  for (const x of xIds.map((xId) => layout[layoutKey(xId)])) {
    if ((x.anchor ?? "y") === id) x.anchor = copy;
  }
  return copy;
}

/**
 * Columns from left to right, each with its `bands` from top to bottom. Both have `from` and `to` in the
 * figure's own coordinates, and their `axes`; a band also has the x axes that run `across` it.
 */
export function columnsOf(figure) {
  const { layout, data } = figure;
  const idOf = (trace, letter) => trace[`${letter}axis`] ?? letter;
  const axisOf = (id) => {
    layout[layoutKey(id)] ??= {};
    const axis = layout[layoutKey(id)];
    const values = data.filter((trace) => idOf(trace, id[0]) === id).flatMap((trace) => trace[id[0]] ?? []);
    listCategories(
      axis,
      values.filter((value) => typeof value === "string"),
    );
    return Object.assign(axis, { id, domain: axis.domain ?? [0, 1], automargin: false });
  };
  const columns = spans(unique(data.map((trace) => idOf(trace, "x"))).map(axisOf));
  const taken = new Set();
  for (const column of columns) {
    const xIds = column.axes.map((axis) => axis.id);
    const traces = data.filter((trace) => xIds.includes(idOf(trace, "x")));
    const yIds = unique(traces.map((trace) => idOf(trace, "y")));
    const own = yIds.map((id) => (taken.has(id) ? copyAxis(figure, id, xIds) : id));
    for (const id of yIds) taken.add(id);
    column.bands = spans(own.map(axisOf)).reverse();
    for (const band of column.bands) {
      const inBand = traces.filter((trace) => band.axes.some((axis) => axis.id === idOf(trace, "y")));
      band.across = column.axes.filter((axis) => inBand.some((trace) => idOf(trace, "x") === axis.id));
    }
  }
  return columns;
}

/** The y axis as it is to be shown when its column begins a line: with the names that it left to its neighbour. */
export function withOwnTicks(axis, layout) {
  if (axis.showticklabels !== false || !(axis.matches || axis.ticktext)) return axis;
  const { tickmode, tickvals, ticktext, tickformat, tickfont, title, range, visible } = structuredClone(
    axis.matches ? layout[layoutKey(axis.matches)] : axis,
  );
  const shared = Object.entries({
    tickmode,
    tickvals,
    ticktext,
    tickformat,
    tickfont,
    title,
    range,
    visible,
  });
  return {
    ...axis,
    ...Object.fromEntries(shared.filter(([, value]) => value !== undefined)),
    showticklabels: true,
  };
}

/** The span that holds the axis `reference`, or else the one nearest to the paper coordinate `at`. */
export function spanAt(among, reference, at) {
  const distance = (span) => Math.max(span.from - at, at - span.to, 0);
  const holder = among.find((span) => span.axes.some((axis) => axis.id === axisId(reference)));
  return holder ?? among.reduce((best, span) => (distance(span) < distance(best) ? span : best));
}
