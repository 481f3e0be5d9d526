"""The old name of `method_specs`, until the predict command has moved."""

from cml_core.evaluation.specs import method_specs as contenders_of

__all__ = ["contenders_of"]
