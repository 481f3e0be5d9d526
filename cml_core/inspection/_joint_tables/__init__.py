"""The joint tables of label pairs."""
