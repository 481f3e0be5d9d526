from cml_core.inspection._pairs import joint_gains, marginal_opinions, table_of, vary_feature, what_if

__all__ = ["joint_gains", "marginal_opinions", "table_of", "vary_feature", "what_if"]
