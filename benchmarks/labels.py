"""Finding planted mistakes, beside cleanlab, and filling in hidden labels.

python -m benchmarks.labels [--runs 3] [--seed 0] [NAME...]     (cleanlab is compared if it is installed)
"""

import argparse
import time
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score, log_loss

from benchmarks.protocol import PAPER_SETS
from cml_core import Dataset, complete_labels, load_benchmark, load_sample, make_model
from cml_core.inspection._audit import LabelAudit
from cml_core.inspection._completion import fit_completion
from cml_core.inspection._label_models import out_of_fold
from cml_core.io import SAMPLES

KINDS = ("lost or gained", "any cell", "swapped")


def spoil(labels: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """One mistake in a tenth of the rows. A label that is gained or swapped in is more often a common one."""
    spoilt = labels.copy()
    for row in spoilt[: len(spoilt) // 10]:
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


def audit(data: Dataset, kind: str, rng: np.random.Generator) -> dict[str, float]:
    """Each ranking's average precision at finding the spoilt rows."""
    data = data.take(rng.permutation(len(data.labels)))
    labels = spoil(data.labels.to_numpy(int), kind, rng)
    is_spoilt = (labels != data.labels.to_numpy()).any(axis=1)
    start = time.process_time()
    fitted = fit_completion(data.features, labels, (), 0)
    found = LabelAudit.of(data, fitted)
    seconds, plain = (
        time.process_time() - start,
        out_of_fold(make_model("br", random_state=0), data.features, labels, 0),
    )
    rankings = {"features": abs(labels - plain).max(axis=1)}
    if find_spec("cleanlab"):
        from cleanlab.multilabel_classification.rank import get_label_quality_scores

        lists = [np.flatnonzero(row).tolist() for row in labels]
        rankings["cleanlab"] = -get_label_quality_scores(lists, plain)
        rankings["cleanlab, our p"] = -get_label_quality_scores(lists, expit(fitted.conditionals.logits))
    rankings["audit"] = found.lines.sort_values("row").score.to_numpy()
    figures = {name: average_precision_score(is_spoilt, scores) for name, scores in rankings.items()}
    listed = is_spoilt[found.suspects.row]
    return figures | {"precision": listed.mean(), "recall": listed.sum() / is_spoilt.sum(), "CPU s": seconds}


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
    args = parser.parse_args()
    audits, saved = {}, {}
    for name in args.names:
        data = load_sample(name) if name in SAMPLES else load_benchmark(name).joined()
        data, rng = data.most_frequent_labels(15).subsample(1500, args.seed), np.random.default_rng(args.seed)
        for kind in KINDS:
            audits[kind, name] = pd.DataFrame([audit(data, kind, rng) for _ in range(args.runs)]).mean()
        saved[name] = np.mean([complete(data, rng) for _ in range(args.runs)])
    print(pd.DataFrame(audits).T.loc[list(KINDS)].round(2).to_string(), end="\n\nLog loss saved\n")
    print(pd.Series(saved).round(2).to_string())


if __name__ == "__main__":
    main()
