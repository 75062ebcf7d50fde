"""`lander fit`."""

from pathlib import Path
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.text import counted, number

EXAMPLE = "lander fit log.parquet --free physics.gravity --free physics.max_accel -o fitted.toml"


def command(
    paths: options.Paths,
    free: Annotated[list[str], option("KEY", "Fit this mission key. Repeatable.", "--free")],
    output: Annotated[
        Path | None, option("CONFIG.toml", "Write the keys, for --config.", "-o", "--output")
    ] = None,
    overrides: options.Set = None,
    config: options.Config = None,
    only: options.Only = None,
    as_json: options.Json = False,
) -> None:
    """Find the mission keys that best reproduce recorded flights.

    Exits 1, and writes nothing, if no values reproduce them.
    It needs SciPy, which comes with lander's extra `fit`.
    """
    result = lander.fit(
        paths, free=free, output=output, overrides=overrides, config=config, only=only
    )
    if as_json:
        written = {"path": str(output)} if output and result.passed else {}
        console.say_json(result.summary() | written)
    elif result.passed:
        _say_values(result, output)
    elif result.missing:
        _say_missing(result)
    else:
        _say_misfits(result, free)
    raise typer.Exit(0 if result.passed else 1)


def _say_missing(result: "lander.Fit") -> None:
    said = "the values would be making up for something that the mission leaves out:"
    console.say(console.Tinted("No fit: ", "red"), said)
    console.say_table((k, f"{e.value:.3g}", f"± {e.error:.2g}") for k, e in result.missing.items())
    more = " ".join(f"--free {key}" for key in result.missing)
    console.say(f"Add {more}, or give what you know with --set.")


def _say_misfits(result: "lander.Fit", free: list[str]) -> None:
    flights = counted(result.flights, "flight")
    found = f"no values of {', '.join(free)} were found that reproduce {flights}."
    console.say(console.Tinted("No fit: ", "red"), found, " The closest leave:")
    console.say_table(
        (
            name,
            f"{number(misfit.rms, result.residuals[name].unit)} rms",
            f"{number(misfit.allowed, result.residuals[name].unit)} allowed",
            misfit.flight,
        )
        for name, misfit in result.misfits.items()
    )
    console.say("Free more keys, or check the controls and the mission, with its sim.integrator.")


def _say_values(result: "lander.Fit", output: Path | None) -> None:
    console.say(f"Fitted to {counted(result.flights, 'flight')}:")
    console.say_table(
        (key, f"{e.value:.9g}", "undetermined" if e.error is None else f"± {e.error:.2g}")
        for key, e in result.fitted.items()
    )
    if result.undetermined:
        keys = ", ".join(result.undetermined)
        console.say(console.Tinted("These flights cannot separate or measure: ", "yellow"), keys)
        console.say("  Other values would fit as well. Add other flights, or free fewer keys.")
    console.say("Error left:")
    console.say_table(
        (name, f"{number(left.rms, left.unit)} rms", f"{number(left.largest, left.unit)} at most")
        for name, left in result.residuals.items()
    )
    if output:
        console.say(f"wrote {output}")
