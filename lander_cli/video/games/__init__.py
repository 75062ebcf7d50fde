"""Pictures of a recorded game: its own, or a diagram of what it reported."""
