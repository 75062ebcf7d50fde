"""Importing other programs' logs as flights."""
