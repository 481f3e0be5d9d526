from cml_core.data.benchmarks import is_available as is_at_hand

__all__ = ["is_at_hand"]
