"""Pictures of a rover flight, from above."""
