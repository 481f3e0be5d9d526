"""Lessons on the live pages, a module each. `lesson`, `course`, `course_folder` and `panel` are the frame."""
