from cml_core.inspection._mean_field.survey import find_rows, survey_rows

__all__ = ["find_rows", "survey_rows"]
