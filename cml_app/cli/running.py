"""Running a comparison from the command line: workers, progress, saving and resuming."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cml_app.cli.inputs import split_list
from cml_app.cli.output import note, progress_bar
from cml_core import progress
from cml_core._text import duration
from cml_core.errors import SettingError

if TYPE_CHECKING:
    from cml_core.data import Dataset
    from cml_core.evaluation import Comparison, Protocol
    from cml_core.evaluation.experiment import Experiment
    from cml_core.evaluation.specs import MethodChoice

Methods = Annotated[
    str | None,
    typer.Option(
        help="Keys joined by commas, with any parameters as in iblr:n_neighbors=5.  "
        "[default: prior,br,ecc,iblr,cmm,cmm_plus]"
    ),
]
Text = Annotated[list[str] | None, typer.Option(help="A text column to use through TF-IDF.")]
Jobs = Annotated[int | None, typer.Option(help="Processes; -1 is one for each core.  [default: as needed]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Save = Annotated[
    Path | None,
    typer.Option(metavar="FILE.json", dir_okay=False, help="Save as it runs; resume if the file exists."),
]

# Starting processes takes a few seconds, which a shorter job would not win back.
_SECONDS_WORTH_PROCESSES = 10
_SECONDS_WORTH_A_WARNING = 60
_SECONDS_BETWEEN_SAVES = 2


def chosen_methods(text: str | None) -> Sequence["MethodChoice"]:
    from cml_core.evaluation.specs import DEFAULT_METHODS, method_specs

    return method_specs(DEFAULT_METHODS if text is None else split_list(text))


def warn_about(datasets: Sequence["Dataset"]) -> None:
    """A leaked label or duplicated rows would flatter every score."""
    from cml_core.data.arrival import check_arrival

    for data in datasets:
        for finding in check_arrival(data):
            note(f"{data.name}: {finding.message}")


def saved_at(path: Path | None) -> "Comparison | None":
    from cml_core.evaluation import load_comparison

    return load_comparison(path) if path and path.exists() else None


def plan(
    datasets: Sequence["Dataset"],
    methods: Sequence["MethodChoice"],
    protocol: "Protocol",
    saved: "Comparison | None" = None,
) -> "Experiment":
    """Carries on from `saved`. Methods and data sets may be added to it, but none of its scores lost."""
    from cml_core.evaluation.experiment import Experiment
    from cml_core.evaluation.trials import prepare

    if saved is None:
        return Experiment(prepare(datasets, protocol), methods)
    advice = "Nothing was changed; give --save another file name to start afresh."
    if saved.protocol != protocol:
        raise SettingError(f"The saved comparison has other settings ({saved.protocol.settings()}). {advice}")
    experiment = Experiment(prepare(datasets, protocol), [*saved.contenders, *methods])
    present = {study.identity for study in experiment.comparison.studies}
    if absent := [study.name for study in saved.studies if study.identity not in present]:
        raise SettingError(
            f"The saved comparison is of {absent[0]}, which is absent or has changed. {advice}"
        )
    experiment.reuse(saved)
    note(f"Resuming with {len(experiment.comparison.scores())} saved fits.")
    return experiment


def run(experiment: "Experiment", jobs: int | None, scheduler: str | None, save: Path | None) -> "Comparison":
    from cml_core.evaluation import save_comparison

    if jobs is not None and scheduler:
        raise SettingError("Give --jobs or --scheduler, not both: a cluster has its own workers.")
    seconds = experiment.seconds_left()
    if jobs is None:
        jobs = -1 if seconds > _SECONDS_WORTH_PROCESSES else 1
    if seconds > _SECONDS_WORTH_A_WARNING:
        note(f"By a rough estimate this takes {duration(seconds)} on one core.")
    saved_time = -float("inf")

    def keep(comparison: "Comparison", interval: float = _SECONDS_BETWEEN_SAVES) -> None:
        nonlocal saved_time
        if save and time.monotonic() - saved_time >= interval:
            save_comparison(comparison, save)
            saved_time = time.monotonic()

    keep(experiment.comparison)  # so that a path that cannot be written fails before the work
    try:
        with progress_bar("Comparing") as advance, progress.watch(advance):
            return experiment.run(jobs=jobs, scheduler=scheduler, on_change=keep)
    except KeyboardInterrupt:
        note(
            "Interrupted. " + ("Run the same command to resume." if save else "With --save it could resume.")
        )
        raise
    finally:
        keep(experiment.comparison, interval=0)


def check_something_ran(comparison: "Comparison") -> None:
    """One method's failure is a footnote; the failure of all is an error."""
    if all(
        comparison.run(study, each).failure for study in comparison.studies for each in comparison.contenders
    ):
        raise SettingError(" ".join(comparison.problems(comparison.studies[0])))
