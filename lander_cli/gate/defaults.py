"""`.lander.toml`: a project's defaults for the gate's options."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from lander_cli.backends.engines.program import UPGRADE
from lander_cli.errors import LanderError
from lander_cli.files import decode, display_path, read_bytes, repository_of
from lander_cli.flight.tolerance import OptionalColumn
from lander_cli.missions.layers import Layer
from lander_cli.missions.schema import explained
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import Flag, KeyTable, NotNegative

NAME = ".lander.toml"
MAX_MEGABYTES = 1


class Defaults(KeyTable):
    atol: dict[str, NotNegative] | None = None
    rtol: dict[str, NotNegative] | None = None
    ignore: list[str] | None = None
    refly: Flag | None = None
    jobs: Annotated[int, Field(strict=True, ge=1)] | None = None
    engine_protocol: Literal[2] | None = None
    engine_timeout: Annotated[float, Field(strict=True, gt=0, lt=1e6)] | None = None


def defaults_for(folder: Path) -> tuple[Path | None, Defaults]:
    """Return the nearest file in or above `folder`, within its repository, and what it sets."""
    folders = [folder, *folder.parents]
    # Without git on a runner, the checkout is a plain download into the workspace.
    root = repository_of(folder) or Path(os.environ.get("GITHUB_WORKSPACE", folder.anchor))
    files = (each / NAME for each in folders if root not in folders or each.is_relative_to(root))
    if (path := next(filter(os.path.lexists, files), None)) is None:
        return None, Defaults.model_construct()
    found = _read(path)
    optional = {
        key: {OptionalColumn(name): bound for name, bound in bounds.items()}
        for key, bounds in (("atol", found.atol), ("rtol", found.rtol))
        if bounds
    }
    ignore = found.ignore and list(map(OptionalColumn, found.ignore))
    return path, found.model_copy(update={**optional, "ignore": ignore})


def _read(path: Path) -> Defaults:
    source = display_path(path)
    text = decode(read_bytes(path, MAX_MEGABYTES), source).replace("\r\n", "\n").replace("\r", "\n")
    values = {key.replace("-", "_"): value for key, value in parse_toml(text, source).items()}
    layer = Layer(values, source, text)
    if "engine" in values:
        remedy = "Give the command with --engine, or in LANDER_ENGINE."
        raise LanderError(
            "cannot be set in a file, which could then run anything", layer.where("engine"), remedy
        )
    if values.get("engine_protocol") == 1:
        raise LanderError("cannot be 1", layer.where("engine_protocol"), f"Remove it. {UPGRADE}")
    for key in values.keys() & {"atol", "rtol"}:
        values[key] = _by_column(values[key])
    if isinstance(values.get("ignore"), str):
        values["ignore"] = [values["ignore"]]
    try:
        return Defaults.model_validate(values)
    except ValidationError as error:
        fault = explained(Defaults, error)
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
