"""`lander run`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.summary import say_flight

EXAMPLE = "lander run apollo11 --set start.vx=5 --video landing.mp4"


def command(
    mission: options.Mission,
    output: Annotated[
        Path | None,
        option(
            "F.parquet",
            "Default: NAME.parquet; if that exists, NAME-2, NAME-3...",
            "--output",
            "-o",
        ),
    ] = None,
    inputs: options.Inputs = None,
    pilot: options.Pilot = None,
    video: Annotated[Path | None, option("FILE", "Also render a video, such as an .mp4.")] = None,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    pilot_timeout: options.PilotTimeout = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fly a mission and store every frame. A crash is a result, and exits 0."""
    from lander_cli.files import check_outputs, check_parquet_name, plain_name, reserved_path
    from lander_cli.flight.writer import check_replaceable
    from lander_cli.missions.loader import Recipe
    from lander_cli.missions.overrides import Overrides

    changes = Overrides(overrides, config, seed, inputs, pilot)
    recipe = Recipe.of(mission).changed(changes)
    check_outputs([output, video], recipe.files())
    check_parquet_name(output)
    check_replaceable(output, force)
    if video:
        from lander_cli.video.renderer import check_format
        from lander_cli.video.theme_file import theme_in

        check_format(video)
        theme = theme_in(recipe)
    with console.stdout_kept_clean():
        flight = lander.run(
            mission,
            inputs=inputs,
            pilot=pilot,
            pilot_timeout=pilot_timeout,
            overrides=overrides,
            config=config,
            seed=seed,
            **Project().engine(engine, engine_protocol, engine_timeout),
        )
    default = plain_name(flight.name, ".parquet")
    with nullcontext(output) if output else reserved_path(default) as output:
        flight.save(output, force=force)
    if video:
        with console.progress("Rendering") as advance:
            lander.render(flight, video, theme=theme, progress=advance)
    say_flight(flight, as_json, path=output, video=video)
