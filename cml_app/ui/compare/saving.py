"""Taking a comparison away, and bringing one back: the saved file, the report and the Python."""

import streamlit as st

from cml_app.runtime import visitors
from cml_app.session import datasets, workspace
from cml_app.session.dependence import network_of
from cml_app.ui import widgets
from cml_app.ui.compare import handover, settings
from cml_app.ui.compare.method_list import SAVED
from cml_app.ui.compare.results import Selection
from cml_app.ui.compare.running import state
from cml_app.ui.compare.settings import CompareRequest
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.evaluation import MAX_BYTES, Comparison, from_json, to_json
from cml_core.export import html_report


def save_section(shown: Selection) -> None:
    comparison = shown.comparison
    data = datasets.dataset()
    is_here = any(each.digest == data.digest for each in comparison.studies)
    saving, reporting = st.columns(2, gap="medium")
    with saving:
        widgets.download(
            "Save the comparison", lambda: to_json(comparison), "comparison.json", type="secondary"
        )
        st.caption("Its settings, seeds and every fold's scores. The app and the command line reopen it.")
    with reporting:
        described = data if is_here else None
        widgets.download(
            "HTML report",
            lambda: _report(described, comparison, shown.metrics),
            "report.html",
            type="secondary",
        )
        content = "The data, its dependencies and this comparison" if is_here else "This comparison"
        st.caption(f"{content}, in one file that opens offline.")


def dropped_comparison(label: str) -> tuple[str, Comparison] | None:
    """Give the name and content of a file that has just been uploaded."""
    for name, content in file_drop(label, key="saved-file", max_upload_size=MAX_BYTES // 2**20).items():
        comparison = from_json(content, name)
        visitors.require_room(comparison)
        return name, comparison
    return None


def open_control() -> None:
    earlier = workspace.comparisons()[::-1]
    with st.popover("Open saved", type="tertiary"), st.container(width=420), widgets.friendly_errors():
        opened = dropped_comparison("A saved comparison")
        if earlier:
            st.caption("Or one from this workspace, the latest first:")
        for position, comparison in enumerate(earlier):
            if st.button(
                literal(comparison.describe()), key=f"earlier-{position}", width="stretch", wrap=True
            ):
                opened = "this workspace", comparison
        if opened:
            state().opened = opened
            st.rerun()


def _report(data: Dataset | None, comparison: Comparison, metrics: list[str]) -> str:
    if data is None or data.labels.shape[1] < 2:
        return html_report(data, None, comparison, metrics)
    return html_report(data, network_of(data), comparison, metrics)


def opened_banner(name: str, comparison: Comparison) -> list[str]:
    """Stand in for the controls while a saved comparison is on view, and return the metrics."""
    about, choice = st.columns([7.1, 3.5])
    with choice:
        metrics = settings.metrics_control()
    with about, st.container(border=True, horizontal=True, vertical_alignment="center", key="opened"):
        st.markdown(f"Saved in **{literal(name)}**. {literal(comparison.describe())}", width="stretch")
        hint = "Take over its settings and scores, to finish it or add methods."
        carry_on = st.button("Carry on from it", key="carry-on", help=hint)
        close = st.button("Close", key="close-saved")
    with widgets.friendly_errors():
        if carry_on:
            handover.carry_on(comparison)
            state().subject = None
        if carry_on or close:
            state().opened = None
            st.rerun()
    return metrics


def python(request: CompareRequest, shown: Selection) -> None:
    several = len(request.sources) > 1
    lines = ["from cml_core import Protocol, compare"]
    if several:
        lines.append("datasets = [data]")
        lines += [f"{datasets.loading_code(key)}\ndatasets.append(data)" for key in request.sources[1:]]
    methods = []
    reuse = ""
    for text, spec in request.methods.items():
        if spec.estimator is not None:
            importing, expression = spec.code().splitlines()
            lines.append(importing)
            methods.append(expression)
        elif text.startswith(SAVED):
            methods.append(f"saved_methods[{spec.name!r}]")
            reuse = ", reuse=saved"
        else:
            methods.append(repr(spec.text()))
    if reuse:
        lines += [
            "from cml_core import load_comparison",
            "# A saved file only names your own estimators, so their scores come from it.",
            '# Write it with "Save the comparison", under "Save and report".',
            'saved = load_comparison("comparison.json")',
            "saved_methods = {method.name: method for method in saved.contenders}",
        ]
    on = f", {shown.study.name!r}" if several and shown.study else ""
    arguments = ", ".join(f"{name}={value!r}" for name, value in request.protocol.settings().items())
    lines += [
        f"protocol = Protocol({arguments})",
        f"comparison = compare({'datasets' if several else 'data'}, [{', '.join(methods)}], protocol{reuse})",
        f"print(comparison.summary({shown.metrics!r}))",
        f"print(comparison.verdict({shown.metric!r}{on}))",
        f"figure = comparison.plot({shown.plotted!r}{on})",
    ]
    widgets.python("\n".join(lines))
