"""One visitor's data, settings and address."""
