"""The visitor's work as a whole: the comparisons that belong to it, and saving and opening it."""

import re
from dataclasses import dataclass, field

from cml_app.runtime import jobs, visitors, waiting
from cml_app.runtime.cache import fingerprint
from cml_app.session import datasets, holdout, method_choice, predicting, url_state
from cml_core.data.scope import Scope
from cml_core.errors import DataError, SettingError
from cml_core.evaluation import Comparison
from cml_core.project.workspace import Workspace, from_bytes

MOST_COMPARISONS = 20


@dataclass
class _Finished:
    by_runs: dict[frozenset, Comparison] = field(default_factory=dict)


def keep_comparison(comparison: Comparison) -> None:
    """It takes the place of those whose runs it includes. The latest few are kept."""
    finished, runs = visitors.browser_state(_Finished), frozenset(comparison.run_keys())
    others = [(key, other) for key, other in finished.by_runs.items() if not key <= runs]
    finished.by_runs = dict([*others, (runs, comparison)][-MOST_COMPARISONS:])


def comparisons() -> list[Comparison]:
    """The oldest first."""
    return list(visitors.browser_state(_Finished).by_runs.values())


def snapshot() -> Workspace:
    """Every upload, and the sample in use, so that the file stands alone."""
    uploads, current, data = datasets.uploads(), datasets.source(), datasets.dataset()
    method = predicting.chosen_method()
    try:
        parameters = predicting.chosen_parameters(method)
    except SettingError:  # A mistyped list of values to tune must not stand in the way of saving.
        parameters = method_choice.parameters(method)
    size = holdout.read_scope(Scope.of(data), Scope.of(data), ("predict.train", "predict.top"))
    rows, labels = (
        part if part < whole else None for part, whole in zip(size, data.labels.shape, strict=True)
    )
    return Workspace(
        {key: datasets.load(key) for key in (*uploads, current)},
        current,
        method,
        parameters,
        list(data.labels.columns),
        rows,
        labels,
        comparisons(),
        dict(url_state.settings()),
        {key: upload.origin for key, upload in uploads.items() if upload.origin},
    )


def open_file(content: bytes, name: str) -> None:
    """Add a saved workspace's data and comparisons to the visitor's, and take over its settings."""
    with waiting.turn("Reading"):
        saved = from_bytes(content, name)
    earlier = dict(url_state.settings())
    url_state.replace({key: value for key, value in saved.settings.items() if key not in ("lesson", "step")})
    try:
        keys = _keep_data(saved, name)
    except DataError:
        url_state.replace(earlier)
        raise
    for setting, value in list(url_state.settings().items()):
        url_state.put(setting, re.sub(r'(?<=")upload-\d+(?=")', lambda old: keys.get(old[0], ""), value))
    url_state.put("data", keys[saved.current])
    for comparison in saved.comparisons:
        keep_comparison(comparison)


def forget_everything() -> None:
    if tab := visitors.current_tab():
        jobs.QUEUE.cancel_all(tab.browser)
        visitors.start_afresh(tab.browser)


def _keep_data(saved: Workspace, name: str) -> dict[str, str]:
    """Each saved key's key here. A sample that this server has in the same form needs no copy."""
    samples = datasets.sources().keys() - datasets.uploads().keys()
    own = {
        key: data
        for key, data in saved.datasets.items()
        if key not in samples or fingerprint(datasets.load(key)) != fingerprint(data)
    }
    datasets.require_places(sum(datasets.twin_of(data) is None for data in own.values()))
    visitors.require_room((own, saved.origins))
    keys = {key: key for key in saved.datasets}
    for key, data in own.items():
        code = f"from cml_core import load_workspace\n\ndata = load_workspace({name!r}).datasets[{key!r}]"
        keys[key] = datasets.keep_upload(data, code=code, origin=saved.origins.get(key))
        datasets.use_text_columns(data.text_columns, keys[key])
    return keys
