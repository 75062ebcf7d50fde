"""A real game as a backend: it is recorded once, and then replayed."""
