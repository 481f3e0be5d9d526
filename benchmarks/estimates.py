"""The time estimates beside the CPU seconds that fits take, on one thread.

CML_DATA_DIR=FOLDER python -m benchmarks.estimates
"""

import time

import numpy as np
from scipy.stats import gmean

from cml_core import load_benchmark, make_model
from cml_core.methods.cost import estimate_fit_seconds
from cml_core.parallel import use_threads

# A data set, its training rows and most frequent labels, and the methods that are timed on it.
CASES = (
    ("emotions", 400, 6, "br cc ecc pcc lp eps rakel lead crf pcl cmm cmm_plus mlknn iblr"),
    ("yeast", 2000, 14, "br clr ecc lp rakel crf fcl cmm iblr_plus"),
    ("yeast", 1000, 14, "cmm_plus"),
    ("scene", 2000, 6, "br lp cmm cmm_plus"),
    ("enron", 1000, 20, "br clr cmm cmm_plus iblr"),
    ("tmc2007-500", 8000, 22, "br cc rakel cmm iblr"),
    ("bibtex", 2000, 50, "br cmm"),
)


def main() -> None:
    ratios = []
    for name, rows, labels, keys in CASES:
        data = load_benchmark(name).most_frequent_labels(labels)
        features, truth = data.features.iloc[:rows], data.labels.iloc[:rows]
        for key in keys.split():
            model, start = make_model(key, random_state=0), time.process_time()
            model.fit(features, truth).predict(features.iloc[: rows // 3])
            taken, guess = time.process_time() - start, estimate_fit_seconds(model, data, len(truth))
            ratios.append(guess / taken)
            print(
                f"{name:12} {len(truth):5} rows {key:10} {taken:6.2f} s, estimated {guess:6.2f} s", flush=True
            )
    print(
        f"estimated / taken: {np.min(ratios):.2f} to {np.max(ratios):.2f}, geometric mean {gmean(ratios):.2f}"
    )


if __name__ == "__main__":
    with use_threads(1):
        main()
