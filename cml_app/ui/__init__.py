"""Controls, pickers, charts and tables."""
