import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, holdout, url_state
from cml_app.session.predicting import completion_cost, fitted_completion
from cml_app.ui import controls, widgets
from cml_app.ui.long_fits import confirm_completion
from cml_app.ui.review import cards, decisions
from cml_app.ui.sizing import require_features, size_picker
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset, Scope
from cml_core.inspection import LabelAudit

_SIZE_SETTINGS = ("review.rows", "review.top")
DATA_SETTINGS = (*_SIZE_SETTINGS, "review.label", "review.page", "review.list")
_PATIENCE_SECONDS = 40
_ALL = ""


@cached(slow="Judging each label")
def _audit(data: Dataset) -> LabelAudit:
    return LabelAudit.of(data, fitted_completion(data))


def _usual_size(data: Dataset) -> Scope:
    return Scope.of(data).affordable(completion_cost(data), _PATIENCE_SECONDS)


def warm(data: Dataset) -> None:
    _audit(holdout.part(data, _usual_size(data)))


def show() -> None:
    whole = datasets.dataset()
    whole.require_labelled_rows()
    require_features(whole)
    cost, ending = completion_cost(whole), ", each by a model that never saw it"
    size = size_picker("Judged", cost, Scope.of(whole), _usual_size(whole), _SIZE_SETTINGS, ending)
    data = holdout.part(whole, size)
    confirm_completion(data)
    accepted = decisions.made(True)
    dismissed = decisions.made(False)
    audit = _audit(data).after(
        list(decisions.as_changes(data, accepted)), list(decisions.as_changes(data, dismissed))
    )

    widgets.sentence(audit.summary(MARKDOWN))
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                which, label = _filters(audit, len(accepted), len(dismissed))
            with st.container(horizontal=True, width="content"):
                decisions.take_away()
        decisions.last_decision()
    if which == "open":
        cards.suspects(audit, audit.suspects if label == _ALL else audit.suspects_of(label))
    else:
        cards.decided(accepted if which == "accepted" else dismissed)
    if len(audit.suspects):
        widgets.chart(
            audit.plot(),
            key="suggestions",
            reading="The suggestions still to review, by label. Click a bar to list only that label's.",
            on_click=lambda point: _filter(str(data.labels.columns[int(point[0])])),
        )
    widgets.python(
        f"from cml_core import inspection\naudit = inspection.label_audit({size.code(whole)})\n"
        "suspects, figure = audit.frame(), audit.plot()"
    )


def _filter(label: str) -> None:
    url_state.put("review.label", label)
    url_state.forget(["review.page", "review.list"])


def _filters(audit: LabelAudit, n_accepted: int, n_dismissed: int) -> tuple[str, str]:
    """Ask which list to show, and which label's suggestions."""
    extra = {"label_visibility": "collapsed", "on_change": lambda: url_state.forget(["review.page"])}
    lists = {
        "open": "To review",
        "accepted": f"{n_accepted:,} accepted",
        "dismissed": f"{n_dismissed:,} dismissed",
    }
    which = controls.segments("Show", lists, key="review.list", default="open", **extra)
    if which != "open":
        return which, _ALL
    labels = {_ALL: "All labels"} | {name: name for name in audit.data.labels.columns}
    return which, controls.select("Label", labels, key="review.label", default=_ALL, width=200, **extra)
