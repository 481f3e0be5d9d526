"""How often a method is called worse than the best, when all are equal: `python -m benchmarks.verdicts`."""

import numpy as np

from cml_core.evaluation.significance import ALPHA, all_pairs_p_values, holm, paired_test

RUNS = 4000
FOLDS = 5
TEST_TO_TRAIN = 1 / (FOLDS - 1)


def main() -> None:
    rng = np.random.default_rng(0)
    print("methods  Holm against the best  Holm over all pairs")
    for methods in (2, 6, 10):
        # A method's folds share a part, of the size for which Nadeau and Bengio's correction is exact.
        shared = rng.normal(0, np.sqrt(TEST_TO_TRAIN), (RUNS, 1, methods))
        against_best, all_pairs = [], []
        for merits in shared + rng.normal(size=(RUNS, FOLDS, methods)):
            best = merits.mean(axis=0).argmax()
            gains = np.delete(merits, best, axis=1) - merits[:, [best]]
            against_best.append(holm([paired_test(each, TEST_TO_TRAIN).p_value for each in gains.T]).min())
            all_pairs.append(np.nanmin(all_pairs_p_values(merits, TEST_TO_TRAIN)[best]))
        before, now = (np.less(p_values, ALPHA).mean() for p_values in (against_best, all_pairs))
        print(f"{methods:7}  {before:21.1%}  {now:19.1%}")


if __name__ == "__main__":
    main()
