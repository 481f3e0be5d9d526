// One chart on the page. The figure comes complete from Python; this gives it the page's width and colours.

import "./plotly.js";

const { Plotly } = window;
const INK = '"#1c2632"'; // as in theme.py
const CONFIG = { displayModeBar: false, showTips: false };
// A figure that needs more width than there is shrinks, down to this, and then scrolls.
const LEAST_SCALE = 0.62;

export class Chart {
  constructor(frame) {
    this.frame = frame;
    this.sheet = frame.appendChild(document.createElement("div"));
    this.plot = this.sheet.appendChild(document.createElement("div"));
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
    const style = getComputedStyle(this.frame);
    const room = this.frame.clientWidth;
    const state = [room, style.color, this.json].join();
    if (!room || !this.json || state === this.drawn) return;
    this.drawn = state;
    this.ink = JSON.stringify(style.color);

    const { data, layout, frames = [] } = JSON.parse(this.json.replaceAll(INK, this.ink));
    layout.width = Math.max(room, layout.meta?.min_width ?? 0);
    layout.paper_bgcolor = "rgba(0,0,0,0)";
    layout.hoverlabel.bgcolor = style.getPropertyValue("--st-background-color");
    layout.hoverlabel.font.color = style.color;
    // Plotly measures text as it draws, so the scale comes off until then.
    this.plot.style.transform = "";
    // `react` would keep an earlier animation's frames, and let it play on.
    await (frames.length ? Plotly.newPlot : Plotly.react)(this.plot, {
      data,
      layout,
      frames,
      config: CONFIG,
    });

    const scale = Math.max(room / layout.width, LEAST_SCALE);
    this.plot.style.cssText = `width: ${layout.width}px; transform-origin: 0 0; transform: scale(${scale})`;
    this.sheet.style.cssText = `width: ${layout.width * scale}px; height: ${layout.height * scale}px; overflow: clip`;
    this.frame.style.minHeight = "";
    this.plot.removeAllListeners("plotly_click");
    this.plot.on("plotly_click", ({ points }) => {
      const clicked = points.find((point) => point.customdata != null)?.customdata;
      if (clicked !== undefined) this.onClick?.(ArrayBuffer.isView(clicked) ? Array.from(clicked) : clicked);
    });
  }

  /** Download what is on the screen, in dark ink on white whatever the theme. */
  save(format, filename) {
    const shown = JSON.stringify({ data: this.plot.data, layout: this.plot.layout });
    const { data, layout } = JSON.parse(shown.replaceAll(this.ink, INK));
    // An animation's buttons and slider are of no use on a slide.
    Object.assign(layout, { paper_bgcolor: "white", updatemenus: [], sliders: [] });
    const size = { width: layout.width, height: layout.height, scale: format === "png" ? 2 : 1 };
    return Plotly.downloadImage({ data, layout }, { format, filename, ...size });
  }

  remove() {
    this.resizing.disconnect();
    this.json = undefined;
    this.drawing.then(() => Plotly.purge(this.plot));
  }
}
