"""Files to data sets and back: ARFF, tables and tags."""

from cml_core.io.arff_writer import Style, to_arff
from cml_core.io.benchmarks import BENCHMARKS, is_available, load_benchmark
from cml_core.io.limits import MAX_BYTES
from cml_core.io.loading import DataFiles, load_dataset, load_uploads
from cml_core.io.new_rows import NewRows, incomplete_rows, load_new_rows
from cml_core.io.samples import SAMPLES, load_sample
from cml_core.io.survey import (
    DATA,
    LABELS,
    NOT_USED,
    ROLES,
    TEST,
    XML,
    LabelPreview,
    Survey,
    belong_together,
    needs_no_meaning,
    sort_files,
    survey_files,
)

__all__ = [
    "BENCHMARKS",
    "DATA",
    "LABELS",
    "MAX_BYTES",
    "NOT_USED",
    "ROLES",
    "SAMPLES",
    "TEST",
    "XML",
    "DataFiles",
    "LabelPreview",
    "NewRows",
    "Style",
    "Survey",
    "belong_together",
    "incomplete_rows",
    "is_available",
    "load_benchmark",
    "load_dataset",
    "load_new_rows",
    "load_sample",
    "load_uploads",
    "needs_no_meaning",
    "sort_files",
    "survey_files",
    "to_arff",
]
