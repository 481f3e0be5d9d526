"""Released import paths. The code is in `cml_core.inspection`."""
