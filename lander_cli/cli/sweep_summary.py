"""A sweep's findings, as `sweep` prints them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from lander_cli.cli.console import Tinted, good_or_bad, say, say_table
from lander_cli.text import counted, number, percent

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Against, Band, Case, Sweep

_SHOWN = ("min", "p1", "p5", "p50", "p95", "p99", "max")


def say_sweep(found: "Sweep", files: Iterable[str]) -> None:
    speed = found.steps / max(found.seconds, 1e-9) / 1e6
    pace = f"in {found.seconds:.2f} s, {speed:.3g} M steps a second"
    if found.rows and found.vary:
        pace = (
            f"({counted(found.rows, 'row')} on {counted(found.cases // found.rows, 'draw')}) {pace}"
        )
    say(f"{found.name}: {counted(found.cases, 'case')} {pace}")
    if found.success_rate is not None and found.interval:
        low, high = map(percent, found.interval)
        rows = [("success", f"{percent(found.success_rate)} (95% interval {low} to {high})")]
        rows += [("outcomes", _counts(found.outcomes)), ("reasons", _counts(found.reasons))]
        rows += [(name.replace("_", " "), percent(share)) for name, share in found.shares.items()]
        say_table(row for row in rows if row[1])
    if found.pilot_error:
        say("  ", Tinted("pilot", "yellow"), f" {found.pilot_error}")
    for invalid in found.invalid_cases:
        first = ", ".join(map(str, invalid.first)) + ", ..." * (invalid.cases > len(invalid.first))
        say(
            "  ",
            Tinted("invalid", "yellow"),
            f" and not in the rate: {counted(invalid.cases, 'case')} ({first})",
        )
        say(f"    case {invalid.first[0]}: {invalid.error}")
    if found.against:
        _say_against(found.against)
    if found.percentiles:
        say()
        spreads = (
            [name, *(number(values[p]) for p in _SHOWN)]
            for name, values in found.percentiles.items()
        )
        say_table([["", *_SHOWN], *spreads])
    if found.drivers:
        say()
        say("What drives failure:")
        say_table(
            [
                d.key,
                f"explains {100 * d.explains:.1f}%",
                _band(bands[-1]),
                f"against {_band(bands[0])}",
            ]
            for d in found.drivers
            for bands in [sorted(d.bands, key=lambda band: band.failure_rate)]
        )
    closest = bool(found.worst) and found.worst[0].passed
    _say_cases("The closest calls:" if closest else "The worst cases:", found.worst)
    _say_cases("The best cases:", found.best)
    say()
    say("hash ", found.hash)
    for path in files:
        say("wrote ", path)
    for words, met in found.verdicts.items():
        say(good_or_bad("passed" if met else "FAILED", met), f": {words}")


def _say_against(against: "Against") -> None:
    say()
    if against.success_rate is None or against.difference is None or not against.interval:
        say("Against: no case is valid under both.")
        return
    low, high = (f"{100 * end:+.2f}" for end in against.interval)
    say(f"Against, on {counted(against.pairs, 'pair')}:")
    say_table(
        [
            ("success", percent(against.success_rate)),
            (
                "difference",
                f"{100 * against.difference:+.2f} points (95% interval {low} to {high})",
            ),
            ("cases", f"{against.gained:,} gained, {against.lost:,} lost"),
            ("outcomes", _counts(against.outcomes)),
        ]
    )


def _say_cases(heading: str, cases: "Sequence[Case]") -> None:
    if cases:
        say()
        say(heading)
    for case in cases:
        settings = " ".join(f"{key}={number(value)}" for key, value in case.settings.items())
        reasons = f" ({case.reasons})" if case.reasons else ""
        reasons += "" if case.score is None else f", score {number(case.score)}"
        place = "" if case.row is None else f" (row {case.row}, draw {case.draw})"
        say(
            f"  case {case.case}{place}: ",
            good_or_bad(case.outcome, case.passed),
            f"{reasons}  {settings}",
        )
        say("    ", f"kept as {case.path}" if case.path else case.command or "")


def _band(band: "Band") -> str:
    values = number(band.low) + (f" to {number(band.high)}" if band.high > band.low else "")
    return f"{percent(band.failure_rate)} fail at {values}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
