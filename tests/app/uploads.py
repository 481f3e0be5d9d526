"""Files for the tests of uploading and predicting."""

import numpy as np
import pandas as pd

LABELS = ["*a*", "<b>x</b>", "12"]


def shop_table(rows, seed=0):
    """Simulated shops. The first label follows the size, the second the zone, and the third the review."""
    random = np.random.default_rng(seed)
    size = random.choice([-1, 1], rows) * random.uniform(1, 2, rows).round(2)
    zone, mood = random.choice(["north", "south"], rows), random.choice(["lovely", "dreary"], rows)
    zone = np.where((zone == "south") & (np.arange(rows) % 3 == 0), "west", zone)  # or it would copy a label
    features = {
        "id": [f"{seed}{number:03}" for number in range(rows)],
        "size": size,
        "zone": zone,
        "review": [f"a {word} place on visit {number}" for number, word in enumerate(mood)],
    }
    labels = zip(LABELS, (size > 0, zone == "north", mood == "lovely"), strict=True)
    return pd.DataFrame(features | {name: values.astype(int) for name, values in labels})


def as_csv(table):
    return table.to_csv(index=False).encode()


def shops(rows, seed=0):
    return as_csv(shop_table(rows, seed))


def drop(visitor, files, key="upload"):
    """Give files, by name, to the uploader with this key."""
    (uploader,) = [each for each in visitor.app.file_uploader if each.key.startswith(f"{key}-")]
    for name, content in files.items():
        uploader.upload(name, content)
    return visitor.run()
