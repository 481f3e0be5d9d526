"""Mean-field inference on one row."""
