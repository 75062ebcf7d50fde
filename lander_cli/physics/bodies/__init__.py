"""Colliding circles in a box: debris, dust and ball games."""
