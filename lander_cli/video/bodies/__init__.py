"""The painter of colliding bodies."""
