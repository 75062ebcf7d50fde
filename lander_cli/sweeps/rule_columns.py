"""The columns that a mission's rules and score add to a sweep's table."""

from collections.abc import Mapping
from math import nan
from typing import Any

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.flight.rule_checks import margins_of
from lander_cli.model.schema import Column
from lander_cli.model.settings import Mission, SettingError
from lander_cli.physics import kind_named
from lander_cli.physics.fleet import Arrays, Tally
from lander_cli.rules.mission_rules import (
    NOT_JUDGED,
    SCORE,
    Rule,
    pad_centres,
    parse_rule,
    placed,
    rules_of,
    touchdown_columns,
)
from lander_cli.rules.watch import Watch, values_on, watch_over


def watched_rules(mission: Mission, count: int) -> Watch:
    """Return the `always` rules, for `count` flights to be held to as they are flown."""
    return _compiled(mission, [rule for rule in rules_of(mission) if rule.always], count)


def check_rules(mission: Mission) -> None:
    """Raise LanderError if a rule reads anything but the kind's columns and the touchdown."""
    _compiled(mission, rules_of(mission), 0)


def with_fleet_rules(
    tally: Tally, mission: Mission, watched: Watch, endings: Arrays, outcomes: tuple[str, ...]
) -> Tally:
    """Add the rules of flights flown together. `watched` has seen all but their last rows."""
    if not (rules := rules_of(mission)):
        return tally
    count, columns = len(tally.outcome), kind_named(mission.kind).columns
    last = [_judged(column, endings[column.name], tally.outcome, outcomes) for column in columns]
    touchdown = [tally.columns[column.name] for column in touchdown_columns(mission)]
    table, compiled = np.array([*last, *touchdown], np.float64), _compiled(mission, rules, 0)
    values = {rule: values_on(compiled, at, table) for at, rule in enumerate(rules)}
    for rule, least in zip(rules, watched.least.reshape(count, -1).T, strict=False):
        values[rule] = np.minimum(values[rule], least)
    margins = {rule: v if rule.key == SCORE else margins_of(v) for rule, v in values.items()}
    return _with_columns(tally, margins, {rule: v > 0.0 for rule, v in values.items()})


def with_flight_rules(tally: Tally, mission: Mission, flight: Flight | None) -> Tally:
    """Add the rules of one flight, or empty columns for a case that has none."""
    checks = {check.name: check for check in flight.checks} if flight else {}
    margins, held = {}, {}
    for rule in rules_of(mission):
        check = checks.get(rule.name)
        value = flight.score if flight and rule.key == SCORE else check.margin if check else None
        margins[rule], held[rule] = (
            np.array([value], np.float64),
            np.array([not check or bool(check.passed)]),
        )
    tally = _with_columns(tally, margins, held)
    unjudged = [rule.name for rule in held if (c := checks.get(rule.name)) and c.passed is None]
    broken = {k + NOT_JUDGED if k in unjudged else k: v for k, v in tally.broken.items()}
    return tally._replace(broken=broken)


def _with_columns(tally: Tally, margins: Mapping[Rule, Any], held: Mapping[Rule, Any]) -> Tally:
    columns, broken, slack, kept = dict(tally.columns), dict(tally.broken), tally.slack, tally.kept
    for rule, values in margins.items():
        if rule.key == SCORE:
            columns[SCORE] = np.where(np.isfinite(values), values, nan)
            continue
        columns[f"margin_{rule.name}"], broken[rule.name] = values, ~held[rule]
        slack, kept = np.where(held[rule], slack, np.fmin(slack, values)), kept & held[rule]
    return Tally(tally.outcome, broken, columns, slack, kept)


def _judged(column: Column, values: Any, outcome: Any, outcomes: tuple[str, ...]) -> Any:
    """Put the outcome in a text column that has ended, as the last row of a flight does."""
    if not column.labels:
        return values
    codes = np.array([column.labels.index(o) if o in column.labels else -1 for o in outcomes])
    return np.where(np.isin(values, codes) & (codes[outcome] >= 0), codes[outcome], values)


def _compiled(mission: Mission, rules: list[Rule], count: int) -> Watch:
    kind = kind_named(mission.kind)
    used = kind.columns_for(mission)
    slots = [column if column in used else None for column in kind.columns]
    try:
        programs = [
            parse_rule(
                rule, mission, slots if rule.always else [*slots, *touchdown_columns(mission)]
            )
            for rule in rules
        ]
    except SettingError as error:
        raise placed(error, mission) from None
    return watch_over(programs, pad_centres(mission), count)
