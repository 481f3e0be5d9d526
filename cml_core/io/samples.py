"""The data sets that come with the package."""

from functools import cache
from pathlib import Path

from cml_core.data.dataset import Dataset
from cml_core.errors import SettingError
from cml_core.io.loading import load_dataset

SAMPLES = {
    "hobbies": "Simulated people and their hobbies, with a known truth about which go together.",
    "health": "Adults in a US health survey, and twelve conditions that they report. Some are unknown.",
    "digits": "Handwritten digits, labelled with the seven segments that would display them.",
    "yeast": "Yeast genes and their functional classes, a standard benchmark.",
}


def sample_folder() -> Path:
    """Find the samples: inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "sample_data"
    return packed if packed.is_dir() else package.parent / "sample_data"


@cache
def load_sample(name: str, *, partial: bool = True) -> Dataset:
    """Load a data set that comes with the package.

    Every call returns the same object, so copy its frames before changing them.

    Args:
        name: One of `SAMPLES`.
        partial: Keep the rows in which only some labels are known, as for `load_dataset`.

    >>> load_sample("hobbies")
    Dataset('hobbies': 600 rows, 9 features, 8 labels)
    """
    if name not in SAMPLES:
        raise SettingError(f"There is no sample {name!r}. Choose from {', '.join(SAMPLES)}.")
    return load_dataset(sample_folder() / f"{name}.arff", partial=partial)
