"""Mean-field inference on one row."""

from cml_core.inspection._mean_field.result import mean_field

__all__ = ["mean_field"]
