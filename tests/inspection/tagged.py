"""Simulated support tickets, most with one tag."""

import numpy as np
import pandas as pd

from cml_core import Dataset

WORDS = {
    "billing": "invoice charged payment",
    "refund": "refund money back",
    "login": "password locked login",
    "security": "hacked suspicious phishing",
    "delivery": "parcel courier late",
    "damage": "broken cracked dented",
    "speed": "slow lag timeout",
    "crash": "crash frozen error",
}
_FILLER = "hello please help my the account today again since thanks order app with about yesterday"


def tickets(rows=1500, seed=0):
    """The word "outage" brings both speed and crash. Billing and refund attract, whatever the words."""
    rng, names = np.random.default_rng(seed), list(WORDS)
    labels, texts = np.zeros((rows, len(names)), int), []
    for row in labels:
        words, appeal = list(rng.choice(_FILLER.split(), 7)), np.ones(len(names))
        if rng.random() < 0.12:
            words.append("outage")
            appeal[-2:] = 60
        for _ in range(2 if "outage" in words else rng.choice([1, 2], p=[0.8, 0.2])):
            label = rng.choice(len(names), p=appeal / appeal.sum())
            row[label], appeal[label] = 1, 0
            if label < 2:
                appeal[1 - label] *= 12
            if rng.random() < 0.4:
                words.append(rng.choice(WORDS[names[label]].split()))
        texts.append(" ".join(rng.permutation(words)))
    features = pd.DataFrame({"text": texts, "minutes": rng.integers(1, 60, rows).astype(float)})
    return Dataset("tickets", features, pd.DataFrame(labels, columns=names), text_columns=("text",))
