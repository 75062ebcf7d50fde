"""Pictures and videos, drawn from a stored flight alone."""
