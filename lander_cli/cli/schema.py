"""`lander schema`."""

import json
from pathlib import Path
from typing import Annotated

from lander_cli.cli import console, options
from lander_cli.cli.options import option

EXAMPLE = "lander schema -o mission.schema.json"


def command(
    output: Annotated[
        Path | None, option("FILE.json", "Default: print it.", "--output", "-o")
    ] = None,
    kind: Annotated[str | None, option("KIND", "Only lander, bodies or rover.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a JSON Schema, so that your editor completes mission files."""
    from lander_cli.files import suffix_of, write_bytes
    from lander_cli.missions.json_schema import mission_schema

    schema = mission_schema(kind)
    if output is None:
        console.say_json(schema)
        return
    suffix_of(output, [".json"])
    write_bytes(output, f"{json.dumps(schema, indent=2)}\n".encode())
    console.say_written(output, as_json)
    if not as_json:
        console.say(f"Begin a mission beside it with the line: #:schema ./{output.name}")
