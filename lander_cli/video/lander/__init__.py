"""The painter of lander flights."""
