"""Computing the samples' results when the server starts, so that a class finds them ready."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from functools import partial

from cml_app import navigation
from cml_app.lessons.course import LESSONS
from cml_app.session import datasets

_log = logging.getLogger(__name__)

Task = Callable[[], object]


def _pages(names: list[str]) -> Iterator[Task]:
    pages = [page for page in map(navigation.module, names) if hasattr(page, "warm")]
    return (
        partial(page.warm, datasets.sample(sample)) for sample in datasets.sample_names() for page in pages
    )


def _lessons_and_pages() -> Iterator[Task]:
    yield from (step.answer for lesson in LESSONS.values() for step in lesson.steps)
    yield from _pages([name for name in navigation.PAGES if name != "compare"])


def warm_samples() -> None:
    """Compute what the samples' pages open with. Comparisons come last, since they take far longest."""
    if os.environ.get("CML_WARM") == "0":
        return
    start = time.monotonic()
    for title, tasks in (("lessons and pages", _lessons_and_pages()), ("comparisons", _pages(["compare"]))):
        for task in tasks:
            try:
                task()
            except Exception:
                _log.exception("A sample's result could not be prepared")
        print(f"  The samples' {title} are ready ({time.monotonic() - start:.0f} s).", flush=True)
