"""The program's version, which every flight records."""

__version__ = "0.1.0"
