"""The theme, and the parts that figures are built from."""
