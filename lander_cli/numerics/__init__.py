"""Arithmetic that gives the same bits on every machine, interpreted or compiled."""
