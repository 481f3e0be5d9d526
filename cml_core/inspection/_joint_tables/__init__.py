"""The joint tables of label pairs."""

from cml_core.inspection._joint_tables.result import joint_tables

__all__ = ["joint_tables"]
