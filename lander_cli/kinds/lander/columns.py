"""A lander flight's columns, controls and states."""

from lander_cli.kinds.protocol import Column, Control

STATES = ("READY", "FLYING", "OUT_OF_FUEL", "LANDED", "CRASHED")
READY, FLYING, OUT_OF_FUEL, LANDED, CRASHED = range(5)

COLUMNS = (
    Column("frame", dtype="int64"),
    Column("t", "s"),
    Column("x", "m"),
    Column("y", "m"),
    Column("vx", "m/s"),
    Column("vy", "m/s"),
    Column("angle", "°", wraps=True),
    Column("altitude", "m"),
    Column("fuel"),
    Column("accel", "m/s²"),
    Column("throttle"),
    Column("turn"),
    Column("state", dtype="int8", labels=STATES),
)

CONTROLS = (
    Control("throttle", 0.0, 1.0),
    Control("turn", -1.0, 1.0),
    Control("attitude", -1e9, 1e9, steers="turn"),
)
