"""The gate: `check`, `verify`, `accept` and `diff` over many flights."""
