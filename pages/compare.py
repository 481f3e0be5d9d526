from cml_app.runtime import jobs
from cml_app.ui import controls
from cml_app.ui.compare import results, running, saving, settings
from cml_core.data import Dataset

DATA_SETTINGS = ("cmp.group", "cmp.rows", "cmp.top", "cmp.label")

SECTIONS = {
    "table": "Table",
    "labels": "Label by label",
    "time": "Time taken",
    "metrics": "What the metrics mean",
    "save": "Save and report",
}


def show_results(shown: results.Selection) -> None:
    if any(run.folds for run in shown.comparison.runs.values()):
        results.headline(shown)
    match controls.tabs(SECTIONS, key="cmp.tab"):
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


def warm(data: Dataset) -> None:
    running.warm(data)


def show() -> None:
    state = running.state()
    if state.opened:
        show_results(results.focus_controls(state.opened[1], saving.opened_banner(*state.opened)))
    else:
        request, metrics = settings.request_controls(saving.open_control)
        plan = running.ComparePlan(request)
        job = running.advance(plan)
        comparison = plan.so_far()
        running.show_failures(plan, comparison)
        shown = results.focus_controls(comparison, metrics)
        if job:
            jobs.show_progress(job, running.title(), results.live(shown, plan.so_far))
        else:
            show_results(shown)
        saving.python(request, metrics)
