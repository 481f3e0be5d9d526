"""IBLR's label influence."""

from cml_core.inspection._influence.result import influence

__all__ = ["influence"]
