"""How labels and their sets are spread."""
