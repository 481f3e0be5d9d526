"""Data sets: reading, checking and writing them."""

from cml_core.data.arff_writer import to_arff
from cml_core.data.benchmarks import BENCHMARKS, load_benchmark
from cml_core.data.dataset import Dataset
from cml_core.data.loading import load_dataset, load_uploads
from cml_core.data.new_rows import load_new_rows
from cml_core.data.samples import SAMPLES, load_sample

__all__ = [
    "BENCHMARKS",
    "SAMPLES",
    "Dataset",
    "load_benchmark",
    "load_dataset",
    "load_new_rows",
    "load_sample",
    "load_uploads",
    "to_arff",
]
