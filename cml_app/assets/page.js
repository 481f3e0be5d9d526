// `settle` is called at the end of every run of a page.

function saveFigure(event) {
  const button = event.target.closest("button[data-save]");
  const plot = button?.closest("[class*='st-key-figure-']").querySelector(".js-plotly-plot");
  if (plot) {
    const format = button.dataset.save;
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 2 : 1 };
    // An animation's buttons and slider are of no use on a slide.
    const still = { data: plot.data, layout: { ...plot.layout, updatemenus: [], sliders: [] } };
    window.Plotly.downloadImage(still, { format, filename: button.dataset.name, ...size });
  }
}

// Streamlit adds a history entry when it clears the query on its way to another page.
function addEntriesOnlyForPages() {
  history.pushState = (state, title, address) => {
    if (new URL(address, location.href).pathname !== location.pathname) {
      History.prototype.pushState.call(history, state, title, address);
    }
  };
}

// Each page, and each step of a lesson, is one entry of the history. A change of setting adds none.
// biome-ignore lint/correctness/noUnusedVariables: the shell appends the call
function settle({ runs, query, step, cookie }) {
  const isAnotherStep = (history.state?.step ?? step) !== step;
  const write = isAnotherStep ? History.prototype.pushState : History.prototype.replaceState;
  write.call(history, { step }, "", location.pathname + (query ? `?${query}` : ""));
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, which a classroom may lack
  document.cookie = `${cookie}; path=/; samesite=lax`;
  if (!document.body.dataset.runs) {
    document.addEventListener("click", saveFigure);
    addEntriesOnlyForPages();
  }
  document.body.dataset.runs = runs;
}
