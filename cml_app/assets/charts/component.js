// Streamlit calls this with a chart's data. The modules that draw it are fetched once, and shared.

export default async function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".chart");
  Object.assign(frame, { ariaLabel: data.description, ariaBusy: "true" });
  if (!frame.chart) frame.style.minHeight = `${data.height}px`;
  const { Chart } = await import(new URL(`${data.folder}/chart.js`, location.href));
  frame.chart ??= new Chart(frame);
  frame.chart.show(data.figure, data.clickable ? (point) => setTriggerValue("click", { point }) : undefined);
  return () => frame.isConnected || frame.chart.remove();
}
