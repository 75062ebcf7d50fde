"""Simulating: running a mission, replaying a flight, and external engines."""
