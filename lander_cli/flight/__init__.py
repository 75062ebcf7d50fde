"""Flights: flying one, storing it, and comparing two."""
