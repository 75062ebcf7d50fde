"""`lander fit`."""

from pathlib import Path
from typing import Annotated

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

    It needs SciPy, which comes with lander's extra `fit`.
    """
    result = lander.fit(
        paths, free=free, output=output, overrides=overrides, config=config, only=only
    )
    if as_json:
        console.say_json(result.summary() | ({"path": str(output)} if output else {}))
        return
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
