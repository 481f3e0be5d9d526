"""Running a comparison from the command line: workers, progress, saving and resuming."""

import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cml_app.cli import inputs
from cml_app.cli.output import check_destination, note, progress_bar
from cml_core import progress
from cml_core.errors import SettingError
from cml_core.wording import duration

if TYPE_CHECKING:
    from cml_core.data import Dataset
    from cml_core.evaluation import Comparison, Experiment, MethodChoice, MethodSpec, Protocol

Methods = Annotated[
    str | None,
    typer.Option(
        help="Keys or your own module.Class, joined by commas, with any parameters as in iblr:n_neighbors=5. "
        "Values joined by / are tuned.  [default: prior,br,ecc,iblr,cmm,cmm_plus]"
    ),
]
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


def chosen_methods(text: str | None) -> list["MethodSpec"]:
    from cml_app.own_methods import import_method
    from cml_core.evaluation import DEFAULT_METHODS

    return [import_method(each) for each in (DEFAULT_METHODS if text is None else inputs.split_list(text))]


def note_quality(datasets: Sequence["Dataset"]) -> None:
    """Print each data set's notes. A leaked label or duplicated rows would flatter every score."""
    for data in datasets:
        if len(datasets) > 1:
            note(f"Read {data.name}.")
        inputs.note_quality(data)


@contextmanager
def saved_at(path: Path | None) -> Iterator["Comparison | None"]:
    """Yield what the file holds so far.

    Another run with this file waits for the block's end, then adds to it.
    """
    from filelock import FileLock, Timeout

    from cml_core.evaluation import load_comparison

    if path is None:
        yield None
        return
    check_destination(path, [])
    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        note(f"Another run is saving to {path}. Waiting for it to finish, to add to its results.")
        lock.acquire()
    try:
        yield load_comparison(path) if path.exists() else None
    finally:
        lock.release()


def plan(
    datasets: Sequence["Dataset"],
    methods: Sequence["MethodChoice"],
    protocol: "Protocol",
    saved: "Comparison | None" = None,
) -> "Experiment":
    """Carry on from `saved`. Methods and data sets may be added to it, but none of its scores lost."""
    from cml_core.evaluation import Experiment, prepare

    if saved is None:
        return Experiment(prepare(datasets, protocol), methods)
    advice = "Nothing was changed; give --save another file name to start afresh."
    if saved.protocol != protocol:
        raise SettingError(f"The saved comparison has other settings ({saved.protocol.settings()}). {advice}")
    experiment = Experiment(prepare(datasets, protocol), [*saved.contenders, *methods])
    now = {study.digest: study for study in experiment.comparison.studies}
    if absent := [study.name for study in saved.studies if study.digest not in now]:
        raise SettingError(
            f"The saved comparison is of {absent[0]}, which is absent or has changed. {advice}"
        )
    experiment.reuse(saved)
    kept = experiment.comparison
    for study, spec in product(saved.studies, saved.contenders):
        run = kept.run(now[study.digest], spec)
        if saved.run(study, spec).folds and run.failure and not run.folds:
            raise SettingError(
                f"The saved scores of {spec.name} must be refitted. {run.failure.message} {advice}"
            )
    n_kept = len(kept.scores())
    note(f"Resuming with {n_kept} saved fits.")
    if n_outdated := len(saved.scores()) - n_kept:
        note(f"Refitting {n_outdated}, which another version of CML Explorer made.")
    return experiment


def run(
    experiment: "Experiment",
    jobs: int | None,
    scheduler: str | None,
    save: Path | None,
    show: Callable[["Comparison"], None] = lambda _: None,
) -> "Comparison":
    """Run it, then `show` it. Whatever goes wrong, the finished fits are left in a file."""
    from cml_core.evaluation import save_comparison

    if jobs is not None and scheduler:
        raise SettingError("Give --jobs or --scheduler, not both: a cluster has its own workers.")
    seconds = experiment.seconds_left()
    if jobs is None:
        jobs = -1 if seconds > _SECONDS_WORTH_PROCESSES and not experiment.embeds else 1
    if seconds > _SECONDS_WORTH_A_WARNING:
        note(f"By a rough estimate this takes {duration(seconds)} on one core.")
    if save:
        save_comparison(experiment.comparison, save)  # so that a path that cannot be written fails first
    saved = experiment.comparison
    saved_time = time.monotonic()

    def keep(comparison: "Comparison", interval: float = _SECONDS_BETWEEN_SAVES) -> None:
        nonlocal saved, saved_time
        if save and time.monotonic() - saved_time >= interval:
            with suppress(OSError):  # a full disk is no reason to stop; it is reported at the end
                save_comparison(comparison, save)
                saved = comparison
            saved_time = time.monotonic()

    try:
        try:
            with progress_bar("Comparing") as advance, progress.watch(advance):
                experiment.run(jobs=jobs, scheduler=scheduler, on_change=keep)
        finally:
            keep(experiment.comparison, interval=0)
        show(experiment.comparison)
        if save and saved is not experiment.comparison:
            save_comparison(experiment.comparison, save)
    except BrokenPipeError:  # whoever read the output, such as head, has had enough
        raise
    except BaseException:
        if save and saved is experiment.comparison:
            note(f"The finished fits are in {save}. Run the same command to resume.")
        else:
            _rescue(experiment.comparison)
        raise
    return experiment.comparison


def _rescue(comparison: "Comparison") -> None:
    from cml_core.evaluation import save_comparison

    if any(run.folds for run in comparison.runs.values()):
        with suppress(OSError):
            path = Path(tempfile.gettempdir()) / f"comparison-{secrets.token_hex(4)}.json"
            save_comparison(comparison, path)
            note(f"The finished fits are kept. To resume, run the same command with --save {path}")
