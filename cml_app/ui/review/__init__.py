"""The parts of the Review labels page."""
