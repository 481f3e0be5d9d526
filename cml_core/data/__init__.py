"""Data sets, the roles of their columns, and the simulator. No file format is known here."""

from typing import Any

import cml_core
from cml_core.data.dataset import Dataset
from cml_core.data.label_edits import CellEdit, composed
from cml_core.data.names import split_names
from cml_core.data.options import ReadOptions
from cml_core.data.roles import FEATURE_ROLES, Role, column_role, column_roles
from cml_core.data.rows import repeated_rows, row_groups, row_weights

__all__ = [
    "FEATURE_ROLES",
    "CellEdit",
    "Dataset",
    "ReadOptions",
    "Role",
    "column_role",
    "column_roles",
    "composed",
    "repeated_rows",
    "row_groups",
    "row_weights",
    "split_names",
]


def __getattr__(name: str) -> Any:
    """Serve the two functions of `cml_core.io` that the manual names under `cml_core.data`."""
    if name in ("to_arff", "load_benchmark"):
        return getattr(cml_core, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
