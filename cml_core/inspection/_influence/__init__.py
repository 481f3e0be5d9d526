"""IBLR's label influence."""
