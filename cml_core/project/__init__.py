"""What a user keeps: the workspace file, and its older versions."""
