"""Reads the tables that users bring: controls, key logs, terrain and telemetry.

`reader` turns a file of any format into a `Table` of cells. A `Sheet` then finds the columns
that its caller wants, as the user's `Options` direct, and gives them as numbers in our units.
"""
