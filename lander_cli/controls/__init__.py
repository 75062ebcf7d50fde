"""Turns scripts, tables, recordings and pilots into the controls of each frame."""
