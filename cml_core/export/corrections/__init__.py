"""The user's own file with some labels corrected, and nothing else changed."""

from cml_core.export.corrections.cells import corrected_file, labelled_table

__all__ = ["corrected_file", "labelled_table"]
