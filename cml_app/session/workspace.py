"""The visitor's work as a whole: the comparisons that belong to it, and saving and opening it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cml_app.runtime import locality, visitors
from cml_app.session import datasets, url_state
from cml_core import project
from cml_core.errors import DataError, SettingError

if TYPE_CHECKING:  # it loads scikit-learn, for which the Start page must not wait
    from cml_core.evaluation import Comparison

MOST_COMPARISONS = 20


@dataclass
class _Finished:
    by_runs: dict[frozenset, "Comparison"] = field(default_factory=dict)


@dataclass
class _Notices:
    untold: list[str] = field(default_factory=list)


def keep_comparison(comparison: "Comparison") -> None:
    """Keep a comparison in place of those whose runs it includes. Only the latest few stay."""
    finished = visitors.browser_state(_Finished)
    runs = frozenset(comparison.run_keys())
    others = [(key, other) for key, other in finished.by_runs.items() if not key <= runs]
    finished.by_runs = dict([*others, (runs, comparison)][-MOST_COMPARISONS:])


def comparisons() -> list["Comparison"]:
    """List the finished comparisons, the oldest first."""
    return list(visitors.browser_state(_Finished).by_runs.values())


def work() -> list[object]:
    """List all that the visitor would lose, settings apart. A change makes a new object."""
    return [*datasets.uploads().values(), *datasets.edited_samples().values(), *comparisons()]


def has_work() -> bool:
    return bool(work())


@contextmanager
def _own_view() -> Iterator[None]:
    """Read the visitor's own settings, also during a lesson, and leave the page's address alone."""
    view = url_state.view()
    before = dict(vars(view))
    view.settings = view.own
    view.set_aside = None
    view.read = {}
    view.refused = set()
    try:
        yield
    finally:
        vars(view).update(before)


def snapshot() -> "project.Workspace":
    """Gather every upload, every edited sample and the sample in use, so that the file stands alone."""
    from cml_app.session import holdout, method_choice, predicting
    from cml_core.data import Scope

    with _own_view():
        current = datasets.slot(datasets.source())
        data = datasets.dataset()
        method = predicting.chosen_method()
        try:
            parameters = predicting.chosen_parameters(method)
        except SettingError:  # A mistyped list of values to tune must not stand in the way of saving.
            parameters = method_choice.parameters(method)
        whole = Scope.of(data)
        size = holdout.read_scope(whole, whole, ("predict.train", "predict.top"))
        return project.Workspace(
            {**datasets.uploads(), **datasets.edited_samples(), current: datasets.kept()},
            current,
            method,
            parameters,
            list(data.labels.columns),
            size.rows if size.rows < whole.rows else None,
            size.labels if size.labels < whole.labels else None,
            comparisons(),
            dict(url_state.settings()),
        )


def open_file(content: bytes, name: str) -> None:
    """Add a saved workspace's data and comparisons to the visitor's, and take over its settings."""
    from cml_app.runtime import waiting

    with waiting.turn("Reading"):
        saved = project.from_bytes(content, name, allows_models=locality.is_local())
    earlier = dict(url_state.settings())
    url_state.replace({key: value for key, value in saved.settings.items() if key not in ("lesson", "step")})
    try:
        keys = _keep_sources(saved, name)
    except DataError:
        url_state.replace(earlier)
        raise
    for setting, value in list(url_state.settings().items()):
        url_state.put(setting, re.sub(r'(?<=")upload-\d+(?=")', lambda old: keys.get(old[0], ""), value))
    url_state.put("data", keys[saved.current])
    for comparison in saved.comparisons:
        keep_comparison(comparison)
    visitors.tab_state(_Notices).untold += saved.notices


def take_notices() -> list[str]:
    """Return, once, what the visitor should know of the workspace that they opened."""
    notices = visitors.tab_state(_Notices)
    untold, notices.untold = notices.untold, []
    return untold


def forget_everything() -> None:
    from cml_app.runtime import jobs

    if tab := visitors.current_tab():
        jobs.QUEUE.cancel_all(tab.browser)
        visitors.start_afresh(tab.browser)


def _keep_sources(saved: "project.Workspace", name: str) -> dict[str, str]:
    """Keep each source, and return its key here by its key in the file."""
    sources = saved.sources
    samples = {key: sample for key in sources if (sample := _as_sample(key, sources[key]))}
    own = {key: source for key, source in sources.items() if key not in samples}
    datasets.require_places(sum(datasets.twin_of(source) is None for source in own.values()))
    visitors.require_room(own)
    for key, sample in samples.items():
        if sources[key].is_edited:
            datasets.keep_sample(
                datasets.slot(sample), replace(sources[key], read=datasets.kept(sample).read)
            )
    keys = dict(samples)
    for key, source in own.items():
        code = f"from cml_core import load_workspace\n\ndata = load_workspace({name!r}).sources[{key!r}].read"
        keys[key] = datasets.keep_upload(source, None if source.files else code)
    return keys


def _as_sample(key: str, source: "project.Source") -> str | None:
    """Name the sample that this is, if the server has the same one and no other work on it is in the way."""
    sample = datasets.SANDBOX if key.startswith(f"{datasets.SANDBOX} ") else key
    if sample not in (*datasets.sample_names(), datasets.SANDBOX):
        return None
    here = datasets.kept(sample)
    is_in_the_way = here.is_edited and source.is_edited and not datasets.same_work(here, source)
    return sample if here.read.digest == source.read.digest and not is_in_the_way else None
