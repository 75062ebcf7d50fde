"""A bodies flight's columns and controls."""

from lander_cli.model.schema import BODY, Column, Control

_PLACES, _RATES = (-1e12, 1e12), (-1e100, 1e100)

COLUMNS = (
    Column("frame", dtype="int64", shared=True),
    Column("t", "s", shared=True),
    Column(BODY, dtype="int64"),
    Column("x", "m", bounds=_PLACES),
    Column("y", "m", bounds=_PLACES),
    Column("vx", "m/s", bounds=_RATES),
    Column("vy", "m/s", bounds=_RATES),
    Column("angle", "°", wraps=True),
    Column("spin", "°/s", bounds=_RATES),
    Column("radius", "m", bounds=(1e-4, 1e9)),
    Column("move", shared=True, role="control"),
    Column("push", shared=True, role="control"),
    Column("push_x", "m", shared=True, role="control"),
    Column("push_y", "m", shared=True, role="control"),
    Column("paddle_x", "m", shared=True, bounds=_PLACES),
    Column("hits", dtype="int64", shared=True),
    Column("misses", dtype="int64", shared=True),
)

CONTROLS = (
    Control("move", -1.0, 1.0),
    Control("push", -1.0, 1.0),
    Control("push_x", -1e9, 1e9),
    Control("push_y", -1e9, 1e9),
)
