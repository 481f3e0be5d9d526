from cml_core.inspection._influence.coefficients import influence

__all__ = ["influence"]
