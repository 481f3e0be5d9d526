"""Subproblems of a composite likelihood, and the learners that fit them."""

from cml_core.components.component import Component

__all__ = [
    "Component",
]
