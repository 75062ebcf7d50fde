"""`lander engine-check`."""

from dataclasses import asdict
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option

EXAMPLE = 'lander engine-check "node engine.js" --mission level1.toml'


def command(
    engine: Annotated[str, typer.Argument(metavar="COMMAND", help="What starts the engine.")],
    mission: Annotated[
        str | None, option("MISSION", "What to fly. Default: a mission with no keys set.")
    ] = None,
    overrides: options.Set = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: Annotated[float, option("SECONDS", "For each flight.")] = 10.0,
    as_json: options.Json = False,
) -> None:
    """Try an engine against the protocol, and say what to fix."""
    findings = lander.check_engine(
        engine,
        mission=mission,
        overrides=overrides,
        engine_protocol=engine_protocol,
        engine_timeout=engine_timeout,
    )
    passed = all(finding.passed is not False for finding in findings)
    if as_json:
        console.say_json({"passed": passed, "checks": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            word = {True: "ok     ", False: "FAILED ", None: "warning"}[finding.passed]
            console.say(
                console.good_or_bad(word, finding.passed), f" {finding.name}: {finding.detail}"
            )
        console.say(console.good_or_bad("passed" if passed else "FAILED", passed))
    raise typer.Exit(0 if passed else 1)
