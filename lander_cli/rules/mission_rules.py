"""A mission's rules and its score, parsed for a given list of columns."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lander_cli.errors import LanderError, quoted
from lander_cli.model.schema import Column
from lander_cli.model.settings import Mission, SettingError, setting
from lander_cli.rules.interpreter import COLUMN, MISS, Postfix
from lander_cli.rules.language import UnknownName, numeric_params, parse_condition

MAX_RULES = 32
SCORE, MISS_DISTANCE = "score", "miss_distance"
NOT_JUDGED = " not judged"  # follows a rule's name among the reasons in a sweep's table
_TOUCHDOWN = ("t", "x", "vx", "vy", "angle", "fuel")
_TAKEN = (
    "hull",
    "obstacle",
    "tipped",
    "bottomed",
    "reported",
    "overturn",
    "stroke",
    "airborne",
    "pilot",
    "engine",
)


class Rule(NamedTuple):
    key: str  # limits.always.NAME, limits.at_end.NAME or score
    text: str

    @property
    def name(self) -> str:
        return self.key.split(".", 2)[-1]

    @property
    def always(self) -> bool:
        return self.key.startswith("limits.always.")


def rules_of(mission: Mission) -> list[Rule]:
    """Return the rules, and then the score if there is one."""
    rules = [
        Rule(f"limits.{table}.{name}", text)
        for table in ("always", "at_end")
        for name, text in (setting(mission, f"limits.{table}") or {}).items()
    ]
    return rules if mission.score is None else [*rules, Rule(SCORE, mission.score)]


def check_names(mission: Mission) -> None:
    """Raise SettingError for too many rules, or for a name that another check has."""
    rules = [rule for rule in rules_of(mission) if rule.key != SCORE]
    taken = {*_TAKEN, *type(setting(mission, "limits")).model_fields}
    for count, rule in enumerate(rules):
        if count == MAX_RULES:
            raise SettingError(
                rule.key, f"is over the limit of {MAX_RULES} rules", "Join some with and."
            )
        if not re.fullmatch(r"[\w-]{1,60}", rule.name) or rule.name in taken:
            remedy = "Use up to 60 letters, digits, - and _, and no other rule's or limit's name."
            raise SettingError(rule.key, f"cannot be named {quoted(rule.name)}", remedy)
        taken.add(rule.name)


def params_in_conditions(mission: Mission) -> set[str]:
    """Return the names of the `params` that a script, a rule or the score reads."""
    texts = [
        *(str(step.get("when")) for step in mission.script or ()),
        *(r.text for r in rules_of(mission)),
    ]
    return set(re.findall(r"params\s*\.\s*(\w+)", " ".join(texts)))


def touchdown_columns(mission: Mission) -> list[Column]:
    """Return what `at_end` rules and the score can read of the touchdown, if the kind has one."""
    names = (*(f"touchdown_{name}" for name in _TOUCHDOWN), MISS_DISTANCE)
    return list(map(Column, names)) if hasattr(mission, "pads") else []


def pad_centres(mission: Any) -> list[Any]:
    return [(left + right) / 2.0 for left, right in getattr(mission, "target_pads", ())]


def placed(error: SettingError, mission: Mission) -> LanderError:
    """Return the error that users see for a rule that only a flight has shown to be faulty."""
    kind = UnknownName if isinstance(error.__cause__, UnknownName) else LanderError
    return kind(error.cause, f"mission {mission.name}: {error.key}", error.remedy)


def parse_rule(rule: Rule, mission: Mission, columns: Sequence[Column | None]) -> Postfix:
    """Parse a rule for a table of these columns. Raises SettingError.

    In an `always` rule, `miss_distance` is each row's own, unless a column has that name.
    """
    names = [column and column.name for column in columns]
    per_row = rule.always and hasattr(mission, "pads") and MISS_DISTANCE not in names
    known = [*columns, Column(MISS_DISTANCE)] if per_row else columns
    try:
        program = parse_condition(
            rule.text, known, numeric_params(mission.params), rule.key == SCORE
        )
    except LanderError as error:
        raise SettingError(rule.key, error.cause, error.remedy) from error
    miss = (COLUMN, float(len(columns)))
    return [(MISS, float(names.index("x"))) if step == miss else step for step in program]
