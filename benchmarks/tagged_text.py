"""Predict on real tagged text: `python -m benchmarks.tagged_text FILE [MODEL]`.

FILE has 5,000 rows or more, with the columns `text` and `tags`. MODEL names a sentence model.
"""

import sys
import time
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score

from cml_core import Dataset, inspection, load_dataset, make_model

SEEDS = range(3)
TEST_ROWS = 2000


def split(data: Dataset, rows: int, seed: int) -> tuple[Dataset, Dataset]:
    order = np.random.default_rng(seed).permutation(len(data.labels))
    return data.take(order[TEST_ROWS : TEST_ROWS + rows]), data.take(order[:TEST_ROWS])


def fitted(train: Dataset) -> Any:
    return make_model("br", random_state=0).fit(train.features, train.labels)


def mean_precision(test: Dataset, scores: np.ndarray) -> float:
    is_present = test.labels.any().to_numpy()
    return float(average_precision_score(test.labels.loc[:, is_present], scores[:, is_present]))


def words_alone(train: Dataset, test: Dataset) -> tuple[float, float]:
    """Score what ten lines of scikit-learn give, with each row's likeliest tag as its decision."""
    words = TfidfVectorizer(sublinear_tf=True)
    X = words.fit_transform(train.features["text"])
    new = words.transform(test.features["text"])
    scores = np.zeros(test.labels.shape)
    for label, (_, column) in enumerate(train.labels.items()):
        if column.any():
            scores[:, label] = LogisticRegression(C=10).fit(X, column).predict_proba(new)[:, 1]
    likeliest = scores == scores.max(axis=1, keepdims=True)
    return mean_precision(test, scores), f1_score(test.labels, likeliest, average="micro")


def predict(train: Dataset, test: Dataset) -> tuple[float, ...]:
    held_out = inspection.mistakes(train)
    scores = fitted(train).predict_proba(test.features)
    promised = held_out.at_precision(0.8).cuts(scores)
    return (
        mean_precision(test, scores),
        f1_score(test.labels, held_out.cuts(scores), average="micro"),
        (promised * test.labels.to_numpy()).sum() / max(promised.sum(), 1),
        promised.any(axis=1).mean(),
    )


def labelling_next(data: Dataset, seed: int) -> tuple[float, float]:
    """Give the micro F1 after adding 500 rows to 1,000: the most doubtful of 2,000, or any."""
    rows, test = split(data, 3000, seed)
    first = rows.take(range(1000))
    cuts = inspection.mistakes(first).cuts
    doubt = inspection.predictions(fitted(first), rows.features[1000:], cuts=cuts).doubt
    doubtful, any_rows = (
        f1_score(
            test.labels,
            cuts(fitted(rows.take([*range(1000), *more])).predict_proba(test.features)),
            average="micro",
        )
        for more in (1000 + np.argsort(-doubt)[:500], range(1000, 1500))
    )
    return doubtful, any_rows


def main(path: str, model: str | None = None) -> None:
    data = load_dataset(path, tags="tags")
    started = time.process_time()
    inspection.mistakes(data)
    fitted(data).predict(data.features)
    print(
        f"Cuts, fit and predictions for {len(data.labels):,} rows: {time.process_time() - started:.1f} CPU s"
    )
    runs = {"words alone": (words_alone, data), "Predict": (predict, data)}
    if model:
        runs["Predict, embedded"] = (predict, load_dataset(path, tags="tags", embed=model))
    print("Mean average precision, micro F1; at a promised 80%, the precision and the share of rows tagged")
    for rows in (1000, 3000):
        for name, (run, table) in runs.items():
            figures = np.array([run(*split(table, rows, seed)) for seed in SEEDS])
            print(f"{rows} rows, {name}: {figures.mean(0).round(3)}, at least {figures.min(0).round(3)}")
    print(
        "Labelling the most doubtful rows, and any:",
        np.mean([labelling_next(data, seed) for seed in SEEDS], 0),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
