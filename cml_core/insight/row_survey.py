from cml_core.inspection._mean_field.row_survey import find_rows, survey_rows

__all__ = ["find_rows", "survey_rows"]
