// One chart on the page. It is drawn again when its figure, its width or the theme changes.

import "./plotly.js";
import { correct } from "./corrections.js";
import { layOut } from "./layout.js";
import { Ruler } from "./text.js";

const { Plotly } = window;
const INK = "#000037"; // as in theme.py
const CLEAR = "rgba(0,0,0,0)";
const CONFIG = { displayModeBar: false, showTips: false };
const MOST_DRAWINGS = 14;

/** The figure in the page's colours and type. */
function themed(json, style) {
  const figure = JSON.parse(json.replaceAll(`"${INK}"`, `"${style.color}"`));
  const { layout } = figure;
  const font = { family: style.fontFamily, color: style.color };
  const background = style.getPropertyValue("--st-background-color");
  Object.assign(layout, { paper_bgcolor: CLEAR, plot_bgcolor: CLEAR, font: { ...layout.font, ...font } });
  layout.hoverlabel = {
    ...layout.hoverlabel,
    bgcolor: background,
    font: { ...layout.hoverlabel?.font, ...font },
  };
  return figure;
}

export class Chart {
  constructor(frame) {
    this.frame = frame;
    this.plot = frame.appendChild(document.createElement("div"));
    this.drawing = Promise.resolve();
    this.resizing = new ResizeObserver(() => this.refresh());
    this.resizing.observe(frame);
    // A change of theme runs no script. The frame's colour has a transition, whose end tells of it.
    frame.addEventListener("transitionend", () => this.refresh());
  }

  show(json, onClick) {
    Object.assign(this, { json, onClick });
    this.refresh();
  }

  refresh() {
    this.frame.ariaBusy = "true";
    const drawing = this.drawing.then(() => this.draw()).catch(reportError);
    this.drawing = drawing;
    drawing.then(() => (this.frame.ariaBusy = String(drawing !== this.drawing)));
  }

  async draw() {
    const [style, width] = [getComputedStyle(this.frame), this.frame.clientWidth];
    const state = [width, style.color, this.json].join();
    if (!width || !this.json || state === this.drawn) return;
    this.drawn = state;
    await Promise.all(
      ["", "bold "].map((weight) => document.fonts.load(`${weight}14px ${style.fontFamily}`)),
    );
    const [figure, ruler] = [themed(this.json, style), new Ruler(style.fontFamily)];
    // The room that suited the same names is the best first try, and keeps the chart from jumping.
    const names = JSON.stringify([width, Object.values(figure.layout).map((part) => part?.ticktext)]);
    const legendHeight = this.room?.legendHeight ?? 0;
    let room = names === this.names ? this.room : { width, legendHeight, left: 0, right: 0, textScale: 1 };
    for (let count = 0; room && count < MOST_DRAWINGS; count++) {
      const { data, layout, frames } = layOut(figure, room, ruler);
      // `react` would keep an earlier animation's frames, and let it play on.
      await (frames.length ? Plotly.newPlot : Plotly.react)(this.plot, {
        data,
        layout,
        frames,
        config: CONFIG,
      });
      Object.assign(this, { room, names });
      room = correct(this.plot, room);
    }
    this.frame.style.minHeight = "";
    this.plot.removeAllListeners("plotly_click");
    this.plot.on("plotly_click", ({ points }) => {
      const clicked = points.find((point) => point.customdata != null)?.customdata;
      if (clicked !== undefined) this.onClick?.(ArrayBuffer.isView(clicked) ? Array.from(clicked) : clicked);
    });
  }

  remove() {
    this.resizing.disconnect();
    this.json = undefined;
    this.drawing.then(() => Plotly.purge(this.plot));
  }
}
