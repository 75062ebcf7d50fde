"""Puts a question about a log to the user, with each answer tried first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import islice
from typing import Any

from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight
from lander_cli.flight.uncertainty import is_only_likely
from lander_cli.tables.options import NO_COLUMN, Answer, Question, typed
from lander_cli.telemetry.reading import Doubt
from lander_cli.text import number

Attempt = Callable[[Answer], Sequence[Flight]]
_MOST_ANSWERS, _MOST_TRIES, _DEEPEST = 4, 12, 5


def with_tried_answers(question: Question, attempt: Attempt) -> LanderError:
    """Return the error that lists the answers which give a flight, and what each gives.

    If none does, it tells what stops the likeliest.
    """
    lines: list[str] = []
    failures: list[str] = []
    asides = [question.aside]

    def noting(answer: Answer) -> Sequence[Flight]:
        try:
            return attempt(answer)
        except Question as later:  # what it says of the likeliest answer holds too
            asides.extend([later.aside] * (not lines))
            raise

    with suppress_warnings():
        for answer, result in islice(_tried(question, noting), _MOST_TRIES):
            if isinstance(result, LanderError):
                failures.append(
                    f"{_spelt(answer)} meets another fault: {result.about(question.where)}"
                )
                continue
            lines.append(f"({len(lines) + 1}) {_spelt(answer)} gives {_described(result[0])}.")
            if len(lines) == _MOST_ANSWERS:
                break
    aside = " ".join(dict.fromkeys(filter(None, asides)))
    add = "Otherwise add" if aside else "Add"
    lead = f"{add} one of these:" if lines else "The likeliest answer is not enough:"
    error = LanderError(question.cause, question.where, f"{aside} {lead}".strip())
    error.choices = tuple(lines or failures[:1])
    return error


def check_doubt(doubt: Doubt, flights: Sequence[Flight], attempt: Attempt) -> None:
    """Raise a doubt if its other reading spoils a landing, finds a touchdown, or fails."""

    def count(some: Sequence[Flight], outcome: str) -> int:
        return sum(flight.outcome == outcome for flight in some)

    others, outcomes = flights, ("LANDED", "STOPPED")
    if any(count(flights, outcome) for outcome in outcomes):
        first = Question(doubt.question.cause, doubt.question.where, answers=[doubt.other])
        with suppress_warnings():
            _, other = next(_tried(first, attempt))
        spoilt = [flight for flight in flights if flight.outcome != "LANDED"]
        others = spoilt if isinstance(other, LanderError) else other
    if any(count(others, outcome) < count(flights, outcome) for outcome in outcomes):
        raise doubt.question


def joined(keywords: Answer, answer: Answer) -> dict[str, Any]:
    merged = {
        option: {**(keywords.get(option) or {}), **value} if isinstance(value, Mapping) else value
        for option, value in answer.items()
    }
    return {**keywords, **merged}


def spelt_option(option: str, value: object, column: str) -> str:
    if option == "sort":
        return "--sort"
    return f"--{option.replace('_', '-')} " + typed(f"{column}{column and '='}{value}")


def _tried(
    question: Question, attempt: Attempt
) -> Iterator[tuple[Answer, Sequence[Flight] | LanderError]]:
    """Try the answers, and those to the questions that they meet: the fewest unlikely first."""
    waiting: list[tuple[int, tuple[int, ...], Answer]] = [
        (rank, (rank,), answer) for rank, answer in enumerate(question.answers)
    ]
    while waiting:
        _, ranks, answer = heappop(waiting)
        dropped = [name for name, source in answer.get("map", {}).items() if source == NO_COLUMN]
        if scale := answer.get("scale"):  # an earlier answer may have scaled such a column
            answer = {**answer, "scale": {n: f for n, f in scale.items() if n not in dropped}}
        try:
            yield answer, attempt(answer)
        except LanderError as error:
            if not (isinstance(error, Question) and len(ranks) < _DEEPEST):
                yield answer, error
                continue
            for rank, more in enumerate(error.answers):
                heappush(waiting, (sum(ranks) + rank, (*ranks, rank), joined(answer, more)))


def _spelt(answer: Answer) -> str:
    return " ".join(
        spelt_option(option, f"{value:.10g}" if isinstance(value, float) else value, column)
        for option, values in answer.items()
        for column, value in (values.items() if isinstance(values, Mapping) else [("", values)])
    )


def _described(flight: Flight) -> str:
    if not flight.touchdown:
        return f"{flight.outcome}, with no touchdown"
    t, vy = flight.touchdown["t"], flight.touchdown["vy"]
    speed = "" if vy is None else f", with vy {number(round(vy, 3) + 0.0, 'm/s')}"
    broken = [*flight.reasons] if flight.reasons != ("max_vertical_speed",) else []
    broken += ["uncertain"] * is_only_likely(flight.verdict)
    return f"{flight.outcome} at {number(t, 's')}{speed}" + (
        f" ({', '.join(broken)})" if broken else ""
    )
