"""`lander fly`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.summary import say_flight

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight

EXAMPLE = "lander fly apollo11 -o mine.parquet --ghost apollo11.parquet"


def command(
    mission: options.Mission,
    output: Annotated[
        Path | None, option("F.parquet", "The first attempt; then F-2, F-3...", "--output", "-o")
    ] = None,
    ghost: Annotated[list[Path] | None, option("FLIGHT", "Race this flight. Repeatable.")] = None,
    size: Annotated[str | None, option("WxH", "Default: 960x540.")] = None,
    zoom: Annotated[float, option("N", "Magnify N times.")] = 1.0,
    no_open: options.NoOpen = False,
    port: Annotated[int, option("N", "Serve the page on this port. Default: any.")] = 0,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    as_json: options.Json = False,
) -> None:
    """Fly by hand, in a browser on this machine. Each attempt is saved under a new name.

    It needs websockets, which comes with lander's extra `fly`.
    """
    results: list[dict[str, Any]] = []
    configs: list[str] = []

    def on_ready(address: str) -> None:
        console.say(address, aside=as_json)
        console.say("Fly at that address. Ctrl-C, or Finish on the page, ends this.", aside=True)

    def on_saved(flight: "Flight", path: Path) -> None:
        results.append(flight.summary() | {"path": str(path)})
        if not as_json:
            say_flight(flight, path=path)

    def on_config(path: Path) -> None:
        configs.append(str(path))
        console.say("wrote ", str(path), aside=as_json)

    def conclude() -> None:
        if as_json:
            console.say_json({"results": results, "configs": configs})

    try:
        lander.fly(
            mission,
            output,
            overrides=overrides,
            config=config,
            seed=seed,
            **Project().engine(engine, engine_protocol, engine_timeout),
            ghost=ghost or (),
            size=options.pair(size, "--size", "960x540"),
            zoom=zoom,
            open_browser=not no_open,
            port=port,
            on_ready=on_ready,
            on_saved=on_saved,
            on_config=on_config,
        )
    except (KeyboardInterrupt, SystemExit):  # Ctrl-C or SIGTERM, once all is saved
        conclude()
        raise
    conclude()
