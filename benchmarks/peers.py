"""CMM+ beside CatBoost and BOOMER under Zhang and Schneider's protocol.

    pip install catboost mlrl-boomer  # in an environment of its own: BOOMER pins scikit-learn
    CML_DATA_DIR=FOLDER python -m benchmarks.peers [RUNS]

A peer that is not installed is left out. For each split and each loss, a peer gets the setting that does
best in 3-fold cross-validation on the training rows. For subset loss BOOMER minimises the loss that it has
for that purpose, at its default penalty. CMM+ has one setting for all.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import sem
from sklearn.model_selection import KFold

from benchmarks.contestants import cmm_plus
from benchmarks.protocol import LOSSES, PAPER_SETS, Split, losses, paper_splits

Setting = dict[str, Any]
# The losses of one fit, at each number of boosting rounds that it offers.
Fit = Callable[[Setting, Split], list[list[float]]]


def tuned(fit: Fit, settings: list[Setting], split: Split) -> list[float]:
    folds = [
        Split(split.X[train], split.Y[train], split.X[held], split.Y[held])
        for train, held in KFold(3, shuffle=True, random_state=0).split(split.X)
    ]
    held_out = np.mean([[fit(setting, fold) for setting in settings] for fold in folds], axis=0)
    chosen, rounds = np.unravel_index(held_out.reshape(-1, len(LOSSES)).argmin(axis=0), held_out.shape[:2])
    refits = {index: fit(settings[index], split) for index in set(chosen)}
    return [refits[chosen[loss]][rounds[loss]][loss] for loss in range(len(LOSSES))]


def catboost(split: Split) -> list[float]:
    from catboost import CatBoostClassifier

    def fit(setting: Setting, split: Split) -> list[list[float]]:
        model = CatBoostClassifier(
            loss_function="MultiLogloss",
            iterations=400,
            border_count=32,
            rsm=0.3,
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
            **setting,
        ).fit(split.X, split.Y)
        stages = model.staged_predict_proba(split.X_test, eval_period=100)
        return [losses(split.Y_test, scores > 0.5, scores > 0.5, scores) for scores in stages]

    return tuned(fit, [{"depth": 3, "learning_rate": 0.15}, {"depth": 5, "learning_rate": 0.07}], split)


def boomer(split: Split) -> list[float]:
    from mlrl.boosting import BoomerClassifier

    # Among rare words its default sample, of log2(features), soon finds no split and ends the boosting.
    is_sparse = (split.X == 0).mean() > 0.8
    sampling = {"feature_sampling": "without-replacement{sample_size=0.03}"} if is_sparse else {}

    def fit(setting: Setting, split: Split) -> list[list[float]]:
        model = BoomerClassifier(random_state=1, **sampling, **setting).fit(split.X, split.Y)
        labels, margins = model.predict(split.X_test), model.predict(split.X_test, predict_scores=True)
        return [losses(split.Y_test, labels, labels, expit(margins))]

    by_label = tuned(fit, [{"l2_regularization_weight": weight} for weight in (1.0, 16.0)], split)
    return [by_label[0], fit({"loss": "logistic-non-decomposable"}, split)[0][1], by_label[2]]


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 3
    peers = [peer for peer, package in ((catboost, "catboost"), (boomer, "mlrl")) if find_spec(package)]
    if not peers:
        sys.exit("Neither peer is installed. Run: pip install catboost mlrl-boomer")
    print("mean of", *LOSSES, "(standard error of the difference from CMM+)")
    for name in PAPER_SETS:
        splits = list(paper_splits(name, runs))
        ours = np.array([cmm_plus(split) for split in splits])
        print(f"{name:9} cmm_plus", *(f"{mean:.4f}         " for mean in ours.mean(axis=0)))
        for peer in peers:
            found = np.array([peer(split) for split in splits])
            cells = zip(found.mean(axis=0), sem(found - ours), strict=True)
            print(f"{name:9} {peer.__name__:8}", *(f"{a:.4f} ({b:.4f})" for a, b in cells), flush=True)


if __name__ == "__main__":
    main()
