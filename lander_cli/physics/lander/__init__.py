"""The lunar lander: a box with an engine, seen from the side, above a polyline of ground."""
