from cml_core.data.quality import check_data_quality as check_arrival, profile_columns

__all__ = ["check_arrival", "profile_columns"]
