"""`.lander.toml`: a project's defaults for the gate's options."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from lander_cli.errors import LanderError
from lander_cli.files import decode, display_path, read_bytes
from lander_cli.flight.tolerance import OptionalColumn
from lander_cli.missions.layers import Layer
from lander_cli.missions.schema import explained
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import Flag, NotNegative, Table

NAME = ".lander.toml"
MAX_MEGABYTES = 1


class _Defaults(Table):
    atol: dict[str, NotNegative] | None = None
    rtol: dict[str, NotNegative] | None = None
    ignore: list[str] | None = None
    refly: Flag | None = None
    jobs: Annotated[int, Field(strict=True, ge=1)] | None = None
    engine_protocol: Literal[1, 2] | None = None
    engine_timeout: Annotated[float, Field(strict=True, gt=0, lt=1e6)] | None = None


def defaults_for(options: Mapping[str, Any], folder: Path) -> tuple[Path | None, dict[str, Any]]:
    """Return the nearest file in or above `folder`, and its values for the options not given."""
    files = (each / NAME for each in (folder, *folder.parents))
    if (path := next(filter(os.path.lexists, files), None)) is None:
        return None, {}
    values = {key: v for key, v in _read(path).items() if key in options and options[key] is None}
    if not options.get("engine"):
        values = {key: v for key, v in values.items() if not key.startswith("engine_")}
    for key in values.keys() & {"atol", "rtol"}:
        values[key] = {OptionalColumn(name): bound for name, bound in values[key].items()}
    if "ignore" in values:
        values["ignore"] = list(map(OptionalColumn, values["ignore"]))
    return path, values


def _read(path: Path) -> dict[str, Any]:
    source = display_path(path)
    text = decode(read_bytes(path, MAX_MEGABYTES), source).replace("\r\n", "\n").replace("\r", "\n")
    values = {key.replace("-", "_"): value for key, value in parse_toml(text, source).items()}
    layer = Layer(values, source, text)
    if "engine" in values:
        remedy = "Give the command with --engine, or in LANDER_ENGINE."
        raise LanderError(
            "cannot be set in a file, which could then run anything", layer.where("engine"), remedy
        )
    for key in values.keys() & {"atol", "rtol"}:
        values[key] = _by_column(values[key])
    if isinstance(values.get("ignore"), str):
        values["ignore"] = [values["ignore"]]
    try:
        return _Defaults.model_validate(values).model_dump(exclude_none=True)
    except ValidationError as error:
        fault = explained(_Defaults, error)
        raise LanderError(
            fault.cause, layer.where(fault.key.removesuffix(".*")), fault.remedy
        ) from None


def _by_column(bounds: Any) -> Any:
    """Take a table of bounds, one number, or numbers and "COLUMN=N" texts as --atol does."""
    if isinstance(bounds, dict):
        return bounds
    table = {}
    for bound in bounds if isinstance(bounds, list) else [bounds]:
        column, _, number = bound.rpartition("=") if isinstance(bound, str) else ("", "", bound)
        try:
            table[column.strip() or "*"] = float(number) if isinstance(number, str) else number
        except ValueError:
            table[column.strip() or "*"] = number  # which validation refuses by name
    return table
