"""Writes a commented mission for a user to edit."""

import os
from contextlib import suppress
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, as_text, display_path, suffix_of, write_bytes
from lander_cli.missions.catalogue import find_mission, is_builtin
from lander_cli.missions.loader import load_mission

_TEMPLATE = Path(__file__).with_suffix(".toml")


def new_mission(path: PathLike, source: PathLike | None = None) -> None:
    """Write a commented mission to edit. An existing file is never replaced.

    Args:
        path: The `.toml` file to write.
        source: A mission to copy, in place of the template.
    """
    suffix_of(path, [".toml"])
    if os.path.lexists(path):
        raise LanderError(
            "already exists", display_path(path), "Choose another name, or remove it."
        )
    original = _TEMPLATE if source is None else find_mission(source)
    load_mission(original)
    folder = Path(path).resolve().parent
    if source is None or is_builtin(original) or original.resolve().parent == folder:
        write_bytes(path, original.read_bytes())
    else:  # the paths in a copy would point elsewhere, so refer to the original
        base = original.resolve().as_posix()
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            base = Path(os.path.relpath(base, folder)).as_posix()
        if "\ufffd" in (base := as_text(base)) or not base.isprintable():
            remedy = "Rename it, or write the new mission beside it."
            raise LanderError("has a name that TOML cannot hold", display_path(original), remedy)
        quoted = base.replace("\\", "\\\\").replace('"', '\\"')
        write_bytes(path, f'# Keys written here replace the base\'s.\nbase = "{quoted}"\n'.encode())
