// The playground inside Streamlit. This follows the playground's own script, which defines `mount`.
// biome-ignore-all lint/correctness/noUndeclaredVariables: see above

// Python hears of a drag only once the hand rests, so that no rerun competes with it.
const REST_MILLISECONDS = 500;
const mounted = new WeakMap();

export default function render({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".playground");
  const own = mounted.get(root) ?? {};
  mounted.set(root, own);
  root.dataset.hidden = data.hidden.join(" ");
  const report = () => {
    clearTimeout(own.timer);
    if (own.unreported) setTriggerValue("view", own.unreported);
    own.unreported = undefined;
  };
  // A hand that leaves may be on its way to a download or an answer, which need what it has done.
  root.onpointerleave = report;
  if (own.opening !== data.opening) {
    clearTimeout(own.timer);
    own.unreported = undefined;
    own.opening = data.opening;
    mount(root, data.content, data.view, (view) => {
      clearTimeout(own.timer);
      own.unreported = view;
      own.timer = setTimeout(report, REST_MILLISECONDS);
    });
  }
  return () => clearTimeout(own.timer);
}
