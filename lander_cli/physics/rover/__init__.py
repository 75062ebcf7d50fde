"""A car seen from above, on a course of waypoints and obstacles."""
