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
  if (own.opening !== data.opening) {
    clearTimeout(own.timer);
    own.opening = data.opening;
    mount(root, data.content, data.view, (view) => {
      clearTimeout(own.timer);
      own.timer = setTimeout(() => setTriggerValue("view", view), REST_MILLISECONDS);
    });
  }
  return () => clearTimeout(own.timer);
}
