from cml_app.runtime import jobs
from cml_app.session import workspace
from cml_app.ui import controls, sizing
from cml_app.ui.compare import results, running, saving, settings
from cml_core.data import Dataset

DATA_SETTINGS = ("cmp.group", "cmp.rows", "cmp.top", "cmp.sizes", "cmp.label")

_TABS = {
    "table": "Table",
    "labels": "Label by label",
    "time": "Time taken",
    "metrics": "What the metrics mean",
    "save": "Save and report",
}


def warm(data: Dataset) -> None:
    running.warm(data)


def show() -> None:
    if opened := running.state().opened:
        _show_results(results.focus_controls(opened[1], saving.opened_banner(*opened)))
        return
    request, metrics = settings.request_controls(saving.open_control)
    sizing.require_features(request.datasets[0])
    plan = running.ComparePlan(request, workspace.comparisons())
    job = running.advance(plan)
    comparison = plan.so_far()
    running.show_failures(plan, comparison)
    shown = results.focus_controls(comparison, metrics)
    if shown.has_scores:
        workspace.keep_comparison(comparison)
    if job:
        jobs.show_progress(job, running.title(), results.live(shown, plan.so_far))
    else:
        _show_results(shown)
    saving.python(request, shown)


def _show_results(shown: results.Selection) -> None:
    if shown.has_scores:
        results.headline(shown)
    match controls.tabs(_TABS, key="cmp.tab"):
        case "table":
            results.table_section(shown)
        case "labels":
            results.label_section(shown, results.study_control(shown))
        case "time":
            results.time_section(shown, results.study_control(shown))
        case "metrics":
            results.metrics_section()
        case "save":
            saving.save_section(shown)
