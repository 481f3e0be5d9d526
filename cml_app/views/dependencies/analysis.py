"""The page's cached results, and the controls that decide them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_app.runtime.cache import cached
from cml_app.session import holdout
from cml_app.ui import controls
from cml_core._text import count
from cml_core.data import Dataset
from cml_core.data.simulation import Truth
from cml_core.errors import DataError
from cml_core.inspection._dependencies.dependence import Dependence, analyse_dependence, seconds_to_analyse
from cml_core.inspection._dependencies.dependence_layout import labels_to_show
from cml_core.inspection._dependencies.figures import dependence_heatmaps
from cml_core.methods import make_model

LEARNERS = {"logistic": "Linear (logistic)", "rbf": "Curved (RBF kernel)", "forest": "Random forest"}
LEVELS = {0.01: "1%", 0.05: "5%", 0.1: "10%"}
_LABEL_COUNTS = (8, 12, 16, 20, 30, 60)
_USUALLY_SHOWN = 12
# Longer than for the other pages, since a test on few rows finds little.
_PATIENCE_SECONDS = 25


@dataclass(frozen=True)
class Question:
    """Everything that the tests' results depend on."""

    data: Dataset
    learner: str = "logistic"
    hidden: tuple[str, ...] = ()
    level: float = 0.05

    @property
    def model_arguments(self) -> dict[str, Any]:
        text = tuple(column for column in self.data.text_columns if column not in self.hidden)
        return {"base_learner": self.learner, "random_state": 0, **({"text_columns": text} if text else {})}


@cached(slow="Testing every pair")
def _tested(question: Question) -> Dependence:
    features = question.data.features.drop(columns=list(question.hidden))
    if not features.shape[1]:
        raise DataError("Every feature is hidden. Leave the model at least one.")
    return analyse_dependence(
        features, question.data.labels, model=make_model("br", **question.model_arguments)
    )


def answer(question: Question) -> Dependence:
    """Another false discovery rate refits nothing."""
    return replace(_tested(replace(question, level=0.05)), level=question.level)


@cached
def _subset(data: Dataset, n_rows: int, n_labels: int) -> Dataset:
    data = data if n_rows == len(data.labels) else data.subsample(n_rows, 0)
    return data if n_labels == data.labels.shape[1] else data.most_frequent_labels(n_labels)


def scope(whole: Dataset, learner: str) -> tuple[Dataset, str]:
    """The part of the data to test, and the Python that takes it. Says so if that is not all of it."""
    model = make_model("br", base_learner=learner)
    all_rows, all_labels = whole.labels.shape

    def cost(rows: int, labels: int) -> float:
        return seconds_to_analyse(model, rows, whole.features.shape[1], labels)

    usual = holdout.affordable(cost, all_rows, all_labels, _PATIENCE_SECONDS)
    if usual == (all_rows, all_labels):
        return whole, ""
    n_rows, n_labels = holdout.size_picker(
        "Tested on", cost, (all_rows, all_labels), usual, ("dep.rows", "dep.top")
    )
    code = f"data = data.subsample({n_rows}, 0)\n" if n_rows < all_rows else ""
    code += f"data = data.most_frequent_labels({n_labels})\n" if n_labels < all_labels else ""
    return _subset(whole, n_rows, n_labels), code


def how_many_labels(names: tuple[str, ...]) -> int:
    options = [most for most in _LABEL_COUNTS if most < len(names)]
    titles = {most: f"{most} labels" for most in options}
    if len(names) <= _LABEL_COUNTS[-1]:
        titles[len(names)] = f"All {count(len(names), 'label')}"
    default = len(names) if len(names) <= 16 else _USUALLY_SHOWN
    return controls.select("Show", titles, key="dep.show", default=default)


@cached
def shown_labels(question: Question, most: int, focus: list[int]) -> list[int]:
    return labels_to_show(answer(question), most, focus)


@cached
def strongest_pair(question: Question) -> tuple[int, int]:
    result = answer(question)
    pair = result.pairs.iloc[int(np.argmax(result.interest))]
    return int(pair.i), int(pair.j)


@cached
def heatmaps(question: Question, shown: list[int], pair: tuple[int, int]) -> go.Figure:
    return dependence_heatmaps(answer(question), shown, pair)


@cached
def pair_table(question: Question, truth: Truth | None) -> pd.DataFrame:
    """Indexed by each pair's place in the result, with the truth beside each estimate if it is known."""
    result = answer(question)
    table = result.table()
    if truth is not None:
        truth = truth.select_labels(result.names)
        for column, conditional in (("phi", False), ("residual", True)):
            matrix = truth.correlations(question.data.features, conditional=conditional).to_numpy()
            true = pd.Series(matrix[result.pairs.i, result.pairs.j]).round(6) + 0.0
            table.insert(table.columns.get_loc(column) + 1, f"true_{column}", true)
    return table


def warm(sample: Dataset) -> None:
    strongest_pair(Question(sample))
