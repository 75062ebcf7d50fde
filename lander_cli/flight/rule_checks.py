"""Judges a flight's rules, and works out its score."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, isfinite, nan
from typing import Any, Protocol

import numpy as np

from lander_cli.errors import PilotError
from lander_cli.flight.origin import Origin, engine_ground
from lander_cli.model.schema import BODY, NO_BODY, Column, Frames
from lander_cli.model.settings import Mission, SettingError
from lander_cli.model.verdict import RuleCheck, Verdict
from lander_cli.numerics.jit import Floats
from lander_cli.physics.kind import Kind
from lander_cli.rules.interpreter import TIE
from lander_cli.rules.language import UnknownName, names_in
from lander_cli.rules.mission_rules import (
    MISS_DISTANCE,
    SCORE,
    Rule,
    pad_centres,
    parse_rule,
    placed,
    rules_of,
    touchdown_columns,
)
from lander_cli.rules.watch import values_on, watch_over


class NotLogged(PilotError, UnknownName):
    """A rule reads a name that is no column, and that the pilot did not log either."""


class Judged(Protocol):
    """The part of a `Flight` that rules read."""

    @property
    def mission(self) -> Mission: ...
    @property
    def kind(self) -> Kind[Any]: ...
    @property
    def origin(self) -> Origin: ...
    @property
    def verdict(self) -> Verdict: ...
    @property
    def columns(self) -> tuple[Column, ...]: ...
    def blocks(self) -> Iterator[Frames]: ...
    def rows_of(self, first: int) -> Frames: ...


def verdict_with_rules(flight: Judged) -> Verdict:
    """Return the flight's verdict, which must not have them yet, with its rules and its score."""
    verdict = flight.verdict
    for rule in rules_of(flight.mission):
        if rule.key == SCORE:
            values = next(rooms(flight, rule))[1]
            verdict = replace(verdict, score=_finite(values[0]) if len(values) else None)
        else:
            check = _checked(flight, rule)
            reasons = (*verdict.reasons, *[rule.name] * (check.passed is False))
            verdict = replace(verdict, reasons=reasons, checks=(*verdict.checks, check))
    return verdict


def margins_of(room: Any) -> Any:
    """Convert least rooms to margins: 0 for a tie, and NaN where nothing could be measured."""
    return np.where(np.isfinite(room), np.where(np.abs(room) <= TIE, 0.0, room), nan)


def rooms(flight: Judged, rule: Rule) -> Iterator[tuple[Floats, Floats]]:
    """Yield the times and the values of a rule, in blocks. A row that lacks the data gives NaN."""
    mission, words = flight.mission, names_in(rule.text)
    names = [column.name for column in flight.columns]
    extra = [c for c in touchdown_columns(mission) if not rule.always and c.name not in names]
    try:
        parse_rule(rule, mission, [*flight.columns, *extra])  # so that an error can suggest any
        columns = [c for c in (*flight.columns, *extra) if c.name in (*words, "x")]
        program = parse_rule(rule, mission, columns)
        if rule.key == SCORE and flight.kind.several_rows:
            for name in (c.name for c in columns if c.name in words and not c.shared):
                raise SettingError(
                    SCORE, f"{name} differs from body to body", "Use hits, misses or t."
                )
    except SettingError as error:
        fault = placed(error, mission)
        if mission.python_pilot and isinstance(fault, UnknownName):
            fault = NotLogged(
                f"{fault.cause}, and the pilot did not log it", fault.where, fault.remedy
            )
        raise fault from None
    watch = watch_over([program], () if engine_ground(flight.origin) else pad_centres(mission))
    touchdown = {
        name if name == MISS_DISTANCE else f"touchdown_{name}": nan if value is None else value
        for name, value in (flight.verdict.touchdown or {}).items()
    }
    # A rule about a touchdown or a pad that there is none of is broken. One that reads a value
    # which the flight merely lacks is unknown.
    there = {*names, *touchdown}
    if not (pad_centres(mission) or engine_ground(flight.origin) or MISS_DISTANCE in names):
        there.discard(MISS_DISTANCE)
    recorded = [column.name in words and column.name in there for column in columns]
    misses = rule.always and MISS_DISTANCE in words and MISS_DISTANCE not in names
    own = any(c.name in words and not c.shared for c in columns)
    for rows in flight.blocks() if rule.always else [flight.rows_of(-1)]:
        rows = _of_bodies(rows) if own and flight.kind.several_rows else rows
        table = np.empty((len(columns), len(rows["t"])))
        for at, column in enumerate(columns):
            table[at] = (
                rows[column.name] if column.name in rows else touchdown.get(column.name, nan)
            )
        values = values_on(watch, 0, table)
        values[np.isnan(table[recorded]).any(axis=0)] = nan
        # The mission's pads say nothing of an engine's own ground.
        if (misses and engine_ground(flight.origin)) or (
            (misses or "x" in words) and _lacks_x(flight, rows)
        ):
            values[:] = nan
        yield rows["t"], values


def _lacks_x(flight: Judged, rows: Frames) -> bool:
    """Whether its `x` is a stand-in, which a log with neither x nor vx gets so as to be drawn."""
    return "x" in flight.origin.derived and bool(np.isnan(rows["vx"]).all())


def _of_bodies(rows: Frames) -> Frames:
    return {name: values[rows[BODY] != NO_BODY] for name, values in rows.items()}


def _checked(flight: Judged, rule: Rule) -> RuleCheck:
    least, when, unknown = inf, None, False
    for t, values in rooms(flight, rule):
        gaps = np.isnan(values)
        unknown |= bool(gaps.any())
        if not gaps.all() and (values[row := np.nanargmin(values)] < least or when is None):
            least, when = float(values[row]), float(t[row])
    held = False if least < 0.0 else None if unknown else True
    return RuleCheck(rule.name, held, rule.text, _finite(margins_of(least)), held, t=when)


def _finite(value: Any) -> float | None:
    return float(value) if isfinite(value) else None
