"""Data sets, the roles of their columns, and the simulator. No file format is known here."""

from typing import Any

import cml_core
from cml_core.data.dataset import Dataset
from cml_core.data.frames import densify, for_showing, is_sparse, take_rows
from cml_core.data.label_edits import CellEdit, composed
from cml_core.data.messages import ORIGIN_OF_LABELS
from cml_core.data.names import split_names
from cml_core.data.options import ReadOptions
from cml_core.data.quality import QualityIssue, check_data_quality, profile_columns
from cml_core.data.roles import FEATURE_ROLES, Role, column_role, column_roles
from cml_core.data.rows import repeated_rows, row_groups, row_weights
from cml_core.data.scope import PATIENCE_SECONDS, Cost, Scope
from cml_core.data.simulation import DIAL_RANGES, PAIRS, Dials, Truth, simulate

__all__ = [
    "DIAL_RANGES",
    "FEATURE_ROLES",
    "ORIGIN_OF_LABELS",
    "PAIRS",
    "PATIENCE_SECONDS",
    "CellEdit",
    "Cost",
    "Dataset",
    "Dials",
    "QualityIssue",
    "ReadOptions",
    "Role",
    "Scope",
    "Truth",
    "check_data_quality",
    "column_role",
    "column_roles",
    "composed",
    "densify",
    "for_showing",
    "is_sparse",
    "profile_columns",
    "repeated_rows",
    "row_groups",
    "row_weights",
    "simulate",
    "split_names",
    "take_rows",
]


def __getattr__(name: str) -> Any:
    """Serve the two functions of `cml_core.io` that the manual names under `cml_core.data`."""
    if name in ("to_arff", "load_benchmark"):
        return getattr(cml_core, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
