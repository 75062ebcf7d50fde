"""The law of a real game's craft, in the game's own units: a gravity, and a thrust of one size.

A game states no law and has no control columns, so both are read from one flight's accelerations.
Thrust is the length of what an acceleration has beyond gravity, so the angle is not needed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from lander_cli.analysis.causes.cause import Cause, rounded
from lander_cli.backends.games.attempt import DRAWS
from lander_cli.backends.games.tape import Tape
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import PLAYED_COLUMNS, Played
from lander_cli.numerics.jit import Floats

# What keeps a law from fitting a game.
Lack = Literal["frames", "velocity", "speed", "switch", "burn", "constancy"]
MOVED = ("x", "y", "vx", "vy")
_FEWEST_STEPS = 5  # that measure a term
_HELD = 0.9  # the share of steps that must agree; a respawn or a very long frame does not
_TICK, _EXACT = 2e-6, 1e-7  # the error of a frame's length in seconds, and that of arithmetic


class Term(NamedTuple):
    value: float
    error: float
    held: Any  # whether each step has this value
    missed: Any  # whether it should have, and has not


@dataclass(frozen=True)
class GameLaw:
    unit: str  # "/s²" or "/frame²"
    gravity: Term  # along the game's own y
    thrust: Term | None = None
    switch: str = ""  # the column that tells when the engine is on
    pushes: Any = None  # each step's acceleration beyond gravity

    @property
    def terms(self) -> dict[str, Term]:
        return {"gravity": self.gravity} | ({"thrust": self.thrust} if self.thrust else {})


class _Steps(NamedTuple):
    """Accelerations are complex numbers here: x + iy."""

    unit: str
    accel: Any
    error: Floats  # as a share of the acceleration
    used: Any


def game_law(flight: Flight) -> GameLaw | Lack:
    """Return the law that a recording follows, or else what it lacks."""
    if _free(flight).sum() < 2 * _FEWEST_STEPS:
        return "frames"
    clocks = list(_accelerations(flight))
    if not clocks:
        return "speed"
    for steps in clocks:
        for switch, on in _switches(flight):
            gravity = _term(steps, steps.accel, steps.used & ~on)
            push = abs(steps.accel - 1j * gravity.value) if gravity else None
            thrust = None if push is None else _term(steps, 1j * push, steps.used & on)
            if gravity and thrust and thrust.value > 10.0 * (thrust.error + gravity.error):
                thrust = thrust._replace(error=thrust.error + gravity.error)
                return GameLaw(
                    steps.unit, gravity, thrust, switch, steps.accel - 1j * gravity.value
                )
        # One acceleration throughout may include a thrust, unless nothing was ever pressed.
        if (gravity := _term(steps, steps.accel, steps.used)) and _is_untouched(flight):
            return GameLaw(steps.unit, gravity)
    if any(_term(steps, steps.accel, steps.used, share=0.2) for steps in clocks):
        burns = [np.count_nonzero(on) for _, on in _switches(flight)]
        return "switch" if not burns else "burn" if min(burns) <= _FEWEST_STEPS else "constancy"
    return "constancy" if _numbers(flight, "vy") is not None else "velocity"


def game_causes(expected: Flight, actual: Flight) -> list[Cause]:
    """Return the terms that changed, if one law fits both flights."""
    old, new = game_law(expected), game_law(actual)
    if isinstance(old, str) or isinstance(new, str):
        return []
    if (old.unit, old.switch) != (new.unit, new.switch):
        return []
    steps, causes = min(len(expected), len(actual)) - 1, list[Cause]()
    for (name, before), after in zip(old.terms.items(), new.terms.values(), strict=True):
        if (before.held[:steps] & after.missed[:steps]).sum() > 2:  # it now depends on something
            return []
        room = 3.0 * (before.error + after.error)
        if name == "thrust" and abs(after.value - before.value) > room:
            causes += _thrusts(old, new, before.held[:steps] & after.held[:steps], room)
        elif abs(after.value - before.value) > room:
            sign = -1.0 if max(before.value, after.value) <= 0.0 else 1.0
            was, now = (rounded(sign * term.value, term.error) for term in (before, after))
            causes.append(Cause(name, None, was, now, old.unit))
    return causes


def _thrusts(old: GameLaw, new: GameLaw, among: Any, room: float) -> Iterator[Cause]:
    """Yield the change in thrust: as a whole if it keeps its direction, else in each axis.

    A craft that does not turn may have fired a main and a side thruster together all along.
    """
    assert old.thrust and new.thrust
    parts = {"thrust": (old.thrust.value, new.thrust.value)}
    for step in np.flatnonzero(among)[:1]:
        before, after = old.pushes[step], new.pushes[step]
        if abs((after * before.conjugate()).imag) > room * abs(before):
            parts = {"thrust": (before.imag, after.imag), "side thrust": (before.real, after.real)}
    for name, (was, now) in parts.items():
        if abs(abs(now) - abs(was)) > room:
            values = rounded(abs(was), old.thrust.error), rounded(abs(now), new.thrust.error)
            yield Cause(name, None, *values, old.unit)


def _numbers(flight: Flight, name: str) -> Floats | None:
    if name not in flight.arrays or flight.column(name).labels:
        return None
    return flight.arrays[name].astype(np.float64)


def _free(flight: Flight) -> Any:
    """Whether the craft moves in each step, which neither ends the flight nor has an event."""
    given = (_numbers(flight, name) for name in MOVED)
    free = np.any([np.diff(values) != 0.0 for values in given if values is not None], axis=0)
    ends = [len(flight) - 1, *(event.frame for event in flight.events)]
    return free & ~np.isin(np.arange(1, len(flight)), ends)


def _accelerations(flight: Flight) -> Iterator[_Steps]:
    """Yield them by each clock under which the craft moves at its velocity."""
    free, lengths = _free(flight), np.diff(flight.arrays["t"])
    place = flight.arrays["x"] + 1j * flight.arrays["y"]
    vx, vy, ones = _numbers(flight, "vx"), _numbers(flight, "vy"), np.ones(len(lengths))
    free &= lengths > 0.0
    lengths = lengths.clip(_TICK)
    clocks = [
        ("/s²", ones / flight.mission.sim.rate, 0.0 * ones),  # a fixed step
        ("/s²", lengths, _TICK / lengths),
        ("/frame²", ones, 0.0 * ones),
        *(("/s²", whole, 0.0 * ones) for whole in _in_whole_milliseconds(flight.arrays["t"])),
    ]
    for unit, h, error in clocks:
        rates = np.diff(place) / h
        if vy is None:  # the velocity at a row is then that of the step into it
            velocity, used = np.append(rates[:1], rates), free & np.append(False, free[:-1])
        else:
            across = np.append(rates[:1], rates).real if vx is None else vx
            velocity, used = across + 1j * vy, free & (np.arange(len(h)) >= (vx is None))
            if not _moves_at(flight.arrays["y"], vy, h, error, used):
                continue
        yield _Steps(unit, np.diff(velocity) / h, error + _EXACT, used)


def _in_whole_milliseconds(t: Floats) -> Iterator[Floats]:
    """Yield the frames' lengths as pygame's clock gives them, for each phase of its ticks."""
    for phase in np.arange(0.05, 1.0, 0.1):
        yield (np.diff(np.floor(t * 1000.0 + phase)) / 1000.0).clip(_TICK)


def _moves_at(y: Floats, vy: Floats, h: Floats, error: Floats, used: Any) -> bool:
    """Whether y changes by the old velocity, the new, or one between; to a pixel, if whole."""
    middle, spread = (vy[1:] + vy[:-1]) / 2.0 * h, abs(np.diff(vy)) / 2.0 * h
    room = spread + (error + _EXACT) * (abs(middle) + spread) + (np.rint(y) == y).all()
    return any((abs(way * np.diff(y) - middle) <= room)[used].mean() >= _HELD for way in (1, -1))


def _switches(flight: Flight) -> Iterator[tuple[str, Any]]:
    """Yield each way to tell the steps under thrust: a column that is 0 or 1, or falling fuel."""
    ours = (*MOVED, "frame", "t", DRAWS, *PLAYED_COLUMNS)
    for name in (name for name in flight.arrays if name not in ours):
        if (values := _numbers(flight, name)) is None or not np.ptp(values) > 0.0:
            continue
        if np.isin(values, (0.0, 1.0)).all():
            yield from ((name, values[1:] == 1.0), (name, values[:-1] == 1.0))
        elif "fuel" in name.lower():
            yield name, np.diff(values) < 0.0


def _term(steps: _Steps, accel: Any, among: Any, share: float = _HELD) -> Term | None:
    """Return the one acceleration along y that this share of these steps have."""
    if among.sum() < _FEWEST_STEPS:
        return None
    values = np.sort(accel.imag[among])
    reach = int(share * (len(values) - 1))
    usual = values[(values[reach:] - values[: len(values) - reach]).argmin() + reach // 2]
    room = (steps.error + np.median(steps.error)) * (abs(usual) + abs(steps.accel))
    held = among & (abs(accel - 1j * usual) <= room)
    if held.sum() < max(share * among.sum(), _FEWEST_STEPS):
        return None
    found = accel.imag[held]
    error = np.ptp(found) / 2.0 + _EXACT * abs(usual)
    return Term(float(found.mean()), float(error), held, among & ~held)


def _is_untouched(flight: Flight) -> bool:
    if not isinstance(flight.origin, Played):
        return False
    tape = Tape.unpacked(flight.origin.tape, f"flight {flight.name}")
    return not any(events for _, events in tape.frames)
