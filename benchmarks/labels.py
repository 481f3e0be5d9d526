"""Finding real and planted mistakes beside the simplest ranking, and filling in hidden labels.

python -m benchmarks.labels [--runs 3] [--seed 0] [--rated FILE] [NAME...]

FILE is a CSV with `text`, one rater's `tags`, and the tags on which all raters `agreed`.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import KFold

from benchmarks.protocol import PAPER_SETS
from cml_core import Dataset, complete_labels, load_benchmark, load_sample, make_model
from cml_core.inspection import label_audit
from cml_core.io import SAMPLES

KINDS = ("lost or gained", "any cell", "swapped", "confused")


def spoil(labels: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """One mistake in a tenth of the rows. A label that is gained or swapped in is more often a common one."""
    spoilt = labels.copy()
    for row in spoilt[: len(spoilt) // 10]:
        if kind == "confused":
            confuse(row, labels, rng)
            continue
        has, common = np.flatnonzero(row), (1 - row) * labels.mean(axis=0)
        loses = len(has) and (kind == "swapped" or rng.random() < 0.5 or not common.any())
        if kind == "any cell":
            row[rng.integers(len(row))] ^= 1
            continue
        if loses:
            row[rng.choice(has)] = 0
        if common.any() and (kind == "swapped" or not loses):
            row[rng.choice(len(row), p=common / common.sum())] = 1
    return spoilt


def confuse(row: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
    """Swap one label so that the set is another row's, which only the features can show to be wrong."""
    one_swap_away = labels[((labels != row).sum(axis=1) == 2) & (labels.sum(axis=1) == row.sum())]
    if len(one_swap_away):
        row[:] = rng.choice(one_swap_away)


def audit(data: Dataset, kind: str, rng: np.random.Generator) -> dict[str, float]:
    """Each ranking's average precision at finding the spoilt rows."""
    data = data.take(rng.permutation(len(data.labels)))
    labels = spoil(data.labels.to_numpy(int), kind, rng)
    is_spoilt = (labels != data.labels.to_numpy()).any(axis=1)
    start = time.process_time()
    found = label_audit(replace(data, labels=pd.DataFrame(labels, columns=data.labels.columns)))
    seconds = time.process_time() - start
    plain = np.empty(labels.shape)
    for train, test in KFold(5, shuffle=True, random_state=0).split(labels):
        model = make_model("br", random_state=0).fit(data.take(train).features, labels[train])
        plain[test] = model.predict_proba(data.take(test).features)
    rankings = {"features": abs(labels - plain).max(axis=1)}
    rankings["audit"] = found.lines.sort_values("row").score.to_numpy()
    figures = {name: average_precision_score(is_spoilt, scores) for name, scores in rankings.items()}
    listed = is_spoilt[found.suspects.row]
    return figures | {"precision": listed.mean(), "recall": listed.sum() / is_spoilt.sum(), "CPU s": seconds}


def real_mistakes(path: str) -> dict[str, float]:
    """A row is wrong if it has none of the agreed tags. The baseline ranks by its likeliest tag."""
    table = pd.read_csv(path, keep_default_na=False)
    labels = table.tags.str.get_dummies(";")
    is_wrong = np.array([not {*row.tags.split(";")} & {*row.agreed.split(";")} for row in table.itertuples()])
    plain = np.zeros(labels.shape)
    for train, test in KFold(5, shuffle=True, random_state=0).split(table):
        words = TfidfVectorizer(sublinear_tf=True).fit(table.text[train])
        seen, new = words.transform(table.text[train]), words.transform(table.text[test])
        for place, name in enumerate(labels):
            plain[test, place] = (
                LogisticRegression(C=10).fit(seen, labels[name][train]).predict_proba(new)[:, 1]
            )
    found = label_audit(Dataset("rated", table[["text"]], labels))
    return {
        "chance": is_wrong.mean(),
        "words": average_precision_score(is_wrong, -(plain * labels).max(axis=1)),
        "audit": average_precision_score(is_wrong, found.lines.sort_values("row").score),
        "listed": len(found.suspects),
        "precision": is_wrong[found.suspects.row].mean(),
    }


def complete(data: Dataset, rng: np.random.Generator) -> float:
    """The share of binary relevance's log loss that is saved on a hidden quarter of the cells."""
    labels = data.labels.to_numpy()
    hidden = rng.random(labels.shape) < 0.25
    partial = np.where(hidden, np.nan, labels)
    alone = make_model("br", random_state=0).fit(data.features, partial).predict_proba(data.features)
    filled = complete_labels(data.features, partial)
    return 1 - log_loss(labels[hidden], filled[hidden]) / log_loss(labels[hidden], alone[hidden])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=[*PAPER_SETS, "tmc2007-500", "health"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rated")
    args = parser.parse_args()
    if args.rated:
        print(pd.Series(real_mistakes(args.rated)).round(2).to_string())
    audits, saved = {}, {}
    for name in args.names:
        data = load_sample(name, partial=False) if name in SAMPLES else load_benchmark(name).joined()
        data, rng = data.most_frequent_labels(15).subsample(1500, args.seed), np.random.default_rng(args.seed)
        for kind in KINDS:
            audits[kind, name] = pd.DataFrame([audit(data, kind, rng) for _ in range(args.runs)]).mean()
        saved[name] = np.mean([complete(data, rng) for _ in range(args.runs)])
    print(pd.DataFrame(audits).T.loc[list(KINDS)].round(2).to_string(), end="\n\nLog loss saved\n")
    print(pd.Series(saved).round(2).to_string())


if __name__ == "__main__":
    main()
