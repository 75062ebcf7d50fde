"""Work on many flights at once."""
