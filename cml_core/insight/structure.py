from cml_core.inspection._structure import count_subproblems, structure_of

__all__ = ["count_subproblems", "structure_of"]
