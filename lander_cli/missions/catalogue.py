"""The built-in missions, and finding a mission by path or by name."""

import os
from pathlib import Path

from lander_cli.errors import LanderError, nearest
from lander_cli.files import PathLike, display_path
from lander_cli.missions.toml_text import parse_toml

_FOLDER = Path(__file__).parent / "builtin"


def builtin_missions() -> dict[str, str]:
    """Return each built-in mission's name, and the first line of its comment."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for path in sorted(_FOLDER.glob("*.toml"), key=lambda path: path.stem)
    }


def builtin_path(name: str) -> Path:
    return _FOLDER / f"{name}.toml"


def builtin_kind(name: str) -> str:
    text = builtin_path(name).read_text(encoding="utf-8")
    return str(parse_toml(text, name).get("kind", "lander"))


def is_builtin(path: Path) -> bool:
    return path.parent == _FOLDER


def find_mission(source: PathLike, folder: Path | None = None) -> Path:
    """Return the file of a mission: a path (from `folder`, or the working one), else a built-in
    name.
    """
    name = os.fspath(source)
    path = (folder or Path.cwd()) / name
    builtin = {path.stem: path for path in _FOLDER.glob("*.toml")}
    # Unlike Path's, these two never raise, whatever the name.
    if name in builtin and not os.path.isfile(path):
        return builtin[name]
    if os.path.exists(path):
        return path
    if os.path.islink(path):
        cause = f"is a broken link, to {path.readlink()}"
        raise LanderError(cause, display_path(path), "Restore what it points to, or remove it.")
    if os.path.isfile(f"{path}.toml"):
        match: str | None = f"{name}.toml"
    else:
        match = nearest(Path(name).stem, builtin)
    raise LanderError(
        "no such mission file or built-in mission",
        display_path(path),
        f"Did you mean {match}?" if match else "`lander missions` lists the built-in ones.",
    )
