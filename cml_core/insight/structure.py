from cml_core.inspection._structure.structure import count_subproblems, structure_of

__all__ = ["count_subproblems", "structure_of"]
