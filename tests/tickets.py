"""Simulated support tickets: a running number, free text and a column of tags."""

import numpy as np
import pandas as pd

_WORDS = {
    "billing": ["invoice", "charge", "payment"],
    "delivery": ["parcel", "courier", "tracking"],
    "login": ["password", "account", "locked"],
}
_FILLER = ["hello", "please", "help", "with", "my", "again", "today", "thanks"]


def ticket_table(rows, seed=0):
    """Each has one topic, which its words give away. Only the tags show that urgent ones are escalated."""
    rng = np.random.default_rng(seed)
    topics, is_urgent = rng.choice(list(_WORDS), rows), rng.random(rows) < 0.3
    words = ([*rng.choice(_FILLER, 5), *rng.choice(_WORDS[topic], 3)] for topic in topics)
    return pd.DataFrame(
        {
            "Ticket No": 1000 * (seed + 1) + 3 * np.arange(rows),
            "message": [" ".join(rng.permutation(each)) for each in words],
            "tags": [
                topic + "; urgent; escalated" * urgent
                for topic, urgent in zip(topics, is_urgent.tolist(), strict=True)
            ],
        }
    )


def spoilt_tickets():
    """Row 1 has no labels, row 3 has the wrong topic, and row 6 is urgent but not escalated."""
    table = ticket_table(150)
    table.loc[0, "tags"] = "?"
    table.loc[2, ["message", "tags"]] = "please help with my invoice payment charge today", "login"
    table.loc[5, ["message", "tags"]] = "hello my parcel courier tracking again thanks", "urgent; delivery"
    return table
