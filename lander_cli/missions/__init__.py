"""Reads missions: files, their bases, the built-in ones, and overrides."""
