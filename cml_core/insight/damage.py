from cml_core.inspection._mean_field.damage import damage_scores, damaged

__all__ = ["damage_scores", "damaged"]
