from cml_core.inspection._joint_tables.pair_tables import joint_gains, marginal_opinions, table_of, what_if

__all__ = ["joint_gains", "marginal_opinions", "table_of", "what_if"]
