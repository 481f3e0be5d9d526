from cml_core.inspection._label_sets.statistics import label_statistics

__all__ = ["label_statistics"]
