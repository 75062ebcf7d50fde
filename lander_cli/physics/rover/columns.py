"""A rover flight's columns, controls and states."""

from lander_cli.model.schema import Column, Control

STATES = ("READY", "DRIVING", "FINISHED", "CRASHED")
READY, DRIVING, FINISHED, CRASHED = range(4)

CONTROLS = (
    Control("throttle", -1.0, 1.0),
    Control("brake", 0.0, 1.0),
    Control("steer", -1.0, 1.0),
    Control("handbrake", 0.0, 1.0),
)

COLUMNS = (
    Column("frame", dtype="int64"),
    Column("t", "s"),
    *(Column(axis, "m") for axis in "xy"),
    *(Column(f"v{axis}", "m/s", bounds=(-1e100, 1e100)) for axis in "xy"),
    Column("heading", "°", wraps=True),
    Column("yaw_rate", "°/s"),
    Column("slip"),
    Column("waypoint", dtype="int64"),  # how many have been reached
    *(Column(control.name, role="control") for control in CONTROLS),
    Column("state", dtype="int8", labels=STATES),
)
