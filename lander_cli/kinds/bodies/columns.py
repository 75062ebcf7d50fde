"""A bodies flight's columns and controls."""

from lander_cli.kinds.protocol import BODY, Column, Control

COLUMNS = (
    Column("frame", dtype="int64", shared=True),
    Column("t", "s", shared=True),
    Column(BODY, dtype="int64"),
    Column("x", "m"),
    Column("y", "m"),
    Column("vx", "m/s"),
    Column("vy", "m/s"),
    Column("angle", "°", wraps=True),
    Column("spin", "°/s"),
    Column("radius", "m"),
    Column("move", shared=True),
    Column("push", shared=True),
    Column("push_x", "m", shared=True),
    Column("push_y", "m", shared=True),
    Column("paddle_x", "m", shared=True),
    Column("hits", dtype="int64", shared=True),
    Column("misses", dtype="int64", shared=True),
)

CONTROLS = (
    Control("move", -1.0, 1.0),
    Control("push", -1.0, 1.0),
    Control("push_x", -1e9, 1e9),
    Control("push_y", -1e9, 1e9),
)
