"""Starting, following and reusing comparisons. Those on the samples are shared by all visitors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import streamlit as st

from cml_app.runtime import cache, jobs, visitors
from cml_app.runtime.cache import cached, is_public
from cml_app.ui import widgets
from cml_app.ui.compare import settings
from cml_app.ui.compare.method_list import SAVED
from cml_app.ui.compare.run_cache import RunCache
from cml_app.ui.compare.settings import CompareRequest
from cml_app.ui.long_fits import UNASKED_SECONDS
from cml_app.ui.text import literal
from cml_core.data import Dataset, Scope
from cml_core.evaluation import (
    DEFAULT_METHODS,
    Comparison,
    Experiment,
    MethodSpec,
    Protocol,
    method_spec,
    prepare,
)
from cml_core.wording import count, duration, listing

_QUICK_SECONDS = 0.6

Start = Literal["asked", "unasked", "preview"]
"""How a job began: at the press of a button, by itself, or by itself with only the quick methods."""

_prepared = cached(prepare)


@dataclass
class CompareState:
    """One tab's comparisons. `job` is the latest, for `subject`."""

    opened: tuple[str, Comparison] | None = None
    job: jobs.Job | None = None
    subject: Hashable = None
    title: str = ""
    how: Start = "unasked"


def state() -> CompareState:
    return visitors.tab_state(CompareState)


class ComparePlan:
    """A request, and what is known of its result: from the cache, or from the `earlier` comparisons."""

    def __init__(self, request: CompareRequest, earlier: Sequence[Comparison] = ()) -> None:
        self.request = request
        self._earlier = earlier
        self._own = RunCache(cache.shelf(shared=False))
        self._shared = RunCache(cache.shelf(shared=True))
        self._data = _prepared(request.datasets, request.protocol)
        self.experiment = Experiment(self._data, request.methods.values())
        self.subject = tuple(self.experiment.comparison.run_keys())

    def so_far(self) -> Comparison:
        self._reuse_own(self.experiment)
        self.experiment.reuse(self._shared.recall(self.experiment.comparison), retry=False)
        return self.experiment.comparison

    def waiting(self) -> list[MethodSpec]:
        return list(dict.fromkeys(spec for _, spec in self.so_far().unfinished()))

    def quick_methods(self) -> list[MethodSpec]:
        """List the methods still to do that are quick enough to start unasked."""
        self.so_far()
        return self.experiment.quickest(UNASKED_SECONDS)

    def submit(self, methods: Sequence[MethodSpec]) -> jobs.Job:
        experiment = Experiment(self._data, methods)
        experiment.reuse(self._shared.recall(experiment.comparison), retry=False)
        public = experiment.comparison
        self._reuse_own(experiment)
        # Nothing from a visitor's file may reach others, even if it is about a sample.
        is_saved = any(text.startswith(SAVED) for text in self.request.methods)
        is_shared = (
            all(map(is_public, self.request.datasets)) and experiment.comparison is public and not is_saved
        )
        work = partial(experiment.run, on_change=(self._shared if is_shared else self._own).keep)
        return jobs.submit(
            frozenset(public.run_keys()), work, shared=is_shared, seconds=experiment.seconds_left()
        )

    def forget_failures(self) -> None:
        for runs in (self._own, self._shared):
            runs.forget_failures(self.experiment.comparison)

    def _reuse_own(self, experiment: Experiment) -> None:
        for comparison in reversed(self._earlier):
            experiment.reuse(comparison)
        experiment.reuse(self._own.recall(experiment.comparison), retry=False)


def warm(sample: Dataset) -> None:
    """Compute what the page opens with, as a job that early visitors join."""
    plan = ComparePlan(
        CompareRequest([], [sample], {key: method_spec(key) for key in DEFAULT_METHODS}, Protocol())
    )
    if methods := plan.quick_methods():
        plan.submit(methods).ended.wait()


def advance(plan: ComparePlan) -> jobs.Job | None:
    """Start what is quick in the plan, and offer the rest. Returns its job while that is under way."""
    mine = state()
    if mine.job and mine.job.result:  # a result may be too large for the cache
        plan.experiment.reuse(mine.job.result, retry=False)
    # A run that the visitor asked for is not dropped because they looked at something else.
    is_free = mine.subject != plan.subject and not (mine.how == "asked" and jobs.is_awaited(mine.job))
    if is_free and (quick := plan.quick_methods()):
        is_all = len(quick) == len(plan.waiting())
        with widgets.friendly_errors():
            start(plan, "unasked" if is_all else "preview", quick).ended.wait(_QUICK_SECONDS)
    if mine.subject != plan.subject:
        _show_other_job(mine)
    job = mine.job if mine.subject == plan.subject else None
    # Read before the results, or a job that ends in between would look cancelled.
    is_under_way = jobs.is_awaited(job)
    if not plan.waiting():
        return None
    if mine.how == "preview" or not is_under_way:
        _offer(plan, None if mine.how == "preview" else job)
    return job if is_under_way else None


def title() -> str:
    return "Meanwhile, comparing the quick methods" if state().how == "preview" else "Comparing"


def start(plan: ComparePlan, how: Start = "asked", methods: Sequence[MethodSpec] = ()) -> jobs.Job:
    """Start a job. A visitor has one comparison at a time. The folds that the last one finished are kept."""
    mine = state()
    if mine.job:
        jobs.cancel(mine.job)
    mine.job = plan.submit(methods or plan.waiting())
    mine.subject = plan.subject
    mine.how = how
    mine.title = f"Still comparing on {listing([literal(data.name) for data in plan.request.datasets])}"
    return mine.job


def _show_other_job(mine: CompareState) -> None:
    if mine.job and jobs.is_awaited(mine.job):
        if mine.how == "asked":
            jobs.show_progress(mine.job, f"{mine.title}, with the earlier settings")
        else:
            jobs.cancel(mine.job)


def _offer(plan: ComparePlan, stopped: jobs.Job | None) -> None:
    """Draw the estimate, the button that starts the run, and a smaller run if this one is long."""
    comparison = plan.so_far()
    seconds = plan.experiment.seconds_left()
    if stopped is None:
        names = [spec.name for spec in plan.waiting()]
        which = literal(listing(names)) if len(names) <= 2 else f"The {len(names)} methods to run"
        message = f"{which} should take {duration(seconds)}, by a rough estimate."
    else:
        cause = f"It stopped: {literal(stopped.error)}." if stopped.error else "Cancelled."
        kept = count(len(comparison.scores()), "finished fit is", "finished fits are")
        message = f"{cause} {kept} kept, and the rest should take {duration(seconds)}."
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="offer"):
        st.markdown(message, width="stretch")
        label = "Resume" if stopped else "Run in full"
        if st.button(label, key="run", type="primary", icon=":material/play_arrow:"):
            start(plan)
            st.rerun()
        if seconds > UNASKED_SECONDS:
            _offer_less(plan, comparison)


def _offer_less(plan: ComparePlan, comparison: Comparison) -> None:
    all_rows = max(each.rows for each in comparison.studies)
    all_labels = max(len(each.labels) for each in comparison.studies)
    rows, labels = Scope(all_rows, all_labels).affordable(plan.experiment.seconds_if_cut, UNASKED_SECONDS)
    if rows <= (comparison.protocol.train_rows or max(comparison.protocol.sizes or [0])):
        rows = all_rows
    cut = {"rows": rows if rows < all_rows else None, "labels": labels if labels < all_labels else None}
    if parts := [f"{most:,} {name}" for name, most in cut.items() if most]:
        label = f"Use only {listing(parts)} ({duration(plan.experiment.seconds_if_cut(rows, labels))})"
        hint = "Rows are drawn at random; labels are the most frequent."
        st.button(label, key="subsample", on_click=settings.cut_to, kwargs=cut, help=hint)


def show_failures(plan: ComparePlan, comparison: Comparison) -> None:
    """Show each failed method's cause, and what can be done about it."""
    failed = [
        (f"{spec.name} did not run on {each.name}. {failure.message}", failure.label_limit)
        for each in comparison.studies
        for spec in comparison.contenders
        if (failure := comparison.run(each, spec).failure)
    ]
    if not failed:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning("\n\n".join(literal(message) for message, _ in failed), width="stretch")
        if limits := [limit for _, limit in failed if limit]:
            label = f"Keep the {min(limits)} most frequent labels"
            st.button(label, key="fewer-labels", on_click=settings.cut_to, kwargs={"labels": min(limits)})
        elif st.button("Try again", key="retry"):
            plan.forget_failures()
            start(plan, methods=comparison.contenders)
            st.rerun()
