"""What each method is made of, and what fitting it costs."""
