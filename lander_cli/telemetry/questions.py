"""Puts a question about a log to the user, with each answer tried first."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight
from lander_cli.tables.options import typed
from lander_cli.telemetry.reading import Question
from lander_cli.text import number

Keywords = Mapping[str, Any]
_MOST_ANSWERS, _DEEPEST = 4, 3


def with_tried_answers(question: Question, attempt: Callable[[Keywords], Flight]) -> LanderError:
    """Return the error that lists the answers which give a flight, and what each gives."""
    lines: list[str] = []
    with suppress_warnings():
        for answer, flight in _tried(question, {}, attempt, _DEEPEST):
            lines.append(f"({len(lines) + 1}) {_spelt(answer)} gives {_described(flight)}.")
            if len(lines) == _MOST_ANSWERS:
                break
    remedy = "Name the columns, their units and the ground with --map, --scale and --offset."
    return LanderError(
        question.cause, question.where, f"Add one of these: {' '.join(lines)}" if lines else remedy
    )


def joined(keywords: Keywords, answer: Keywords) -> dict[str, Any]:
    return {**keywords, **{k: {**(keywords.get(k) or {}), **v} for k, v in answer.items()}}


def _tried(
    question: Question, earlier: Keywords, attempt: Callable[[Keywords], Flight], depth: int
) -> Iterator[tuple[Keywords, Flight]]:
    for answer in (joined(earlier, each) for each in question.answers):
        try:
            yield answer, attempt(answer)
        except Question as further:
            yield from _tried(further, answer, attempt, depth - 1) if depth > 1 else ()
        except LanderError:
            continue


def _spelt(answer: Keywords) -> str:
    return " ".join(
        f"--{option} {typed(f'{name}={value:.10g}' if option != 'map' else f'{name}={value}')}"
        for option, values in answer.items()
        for name, value in values.items()
    )


def _described(flight: Flight) -> str:
    if not flight.touchdown:
        return f"{flight.outcome}, with no touchdown"
    t, vy = (number(flight.touchdown[name], unit) for name, unit in (("t", "s"), ("vy", "m/s")))
    return f"{flight.outcome} at {t}, with vy {vy}"
