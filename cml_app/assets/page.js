// `settle` is called at the end of every run of a page.

function saveFigure(event) {
  const button = event.target.closest("button[data-save]");
  const frame = button?.closest("[class*='st-key-figure-']").querySelector(".chart");
  frame?.chart.save(button.dataset.save, button.dataset.name);
}

// Streamlit adds a history entry when it clears the query on its way to another page.
function addEntriesOnlyForPages() {
  history.pushState = (state, title, address) => {
    if (new URL(address, location.href).pathname !== location.pathname) {
      History.prototype.pushState.call(history, state, title, address);
    }
  };
}

// Streamlit keeps the chosen theme for the path that was loaded, so another page would load without it.
function shareTheme(pages) {
  const key = (path) => `stActiveTheme-${path}-v2`;
  const loaded = new URL(performance.getEntriesByType("navigation")[0].name).pathname;
  const theme = localStorage.getItem(key(loaded));
  const folder = location.pathname.replace(/[^/]*$/, "");
  for (const page of theme ? ["", ...pages] : []) localStorage.setItem(key(folder + page), theme);
}

// Each page, and each step of a lesson, is one entry of the history. A change of setting adds none.
// biome-ignore lint/correctness/noUnusedVariables: the shell appends the call
function settle({ runs, query, step, cookie, pages }) {
  const isAnotherStep = (history.state?.step ?? step) !== step;
  const write = isAnotherStep ? History.prototype.pushState : History.prototype.replaceState;
  write.call(history, { step }, "", location.pathname + (query ? `?${query}` : ""));
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, which a classroom may lack
  document.cookie = `${cookie}; path=/; samesite=lax`;
  if (!document.body.dataset.runs) {
    document.addEventListener("click", saveFigure);
    document.addEventListener("visibilitychange", () => shareTheme(pages));
    addEntriesOnlyForPages();
  }
  document.body.dataset.runs = runs;
}
