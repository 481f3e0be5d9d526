"""Files to data sets and back: ARFF, tables and tags."""

from cml_core.io.arff_writer import to_arff
from cml_core.io.benchmarks import BENCHMARKS, load_benchmark
from cml_core.io.limits import MAX_BYTES
from cml_core.io.loading import DataFiles, load_dataset, load_uploads
from cml_core.io.new_rows import NewRows, incomplete_rows, load_new_rows
from cml_core.io.samples import SAMPLES, load_sample

__all__ = [
    "BENCHMARKS",
    "MAX_BYTES",
    "SAMPLES",
    "DataFiles",
    "NewRows",
    "incomplete_rows",
    "load_benchmark",
    "load_dataset",
    "load_new_rows",
    "load_sample",
    "load_uploads",
    "to_arff",
]
