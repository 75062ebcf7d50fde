"""Whatever simulates a mission: lander's own physics, or an engine."""
