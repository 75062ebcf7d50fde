"""Finds the theme that was asked for, and reads a user's own from its TOML file."""

import os
import re
import warnings
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image, ImageFont, ImageOps
from pydantic import Field, ValidationError

from lander_cli.errors import LanderError, quoted, suggest, warn
from lander_cli.files import PathLike, as_name, decode, display_path, read_bytes
from lander_cli.flight.model import Flight
from lander_cli.missions.layers import Layer
from lander_cli.missions.loader import Recipe
from lander_cli.missions.schema import explained
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import Flag, KeyTable
from lander_cli.video.theme import MOON, THEMES, Colour, Shape, Style, Theme

MAX_MEGABYTES, MAX_ASSET_MEGABYTES = 1, 50
MAX_SIDE = {"sprite": 4096, "background": 8192}  # pixels
Instrument = Literal[
    "time", "altitude", "vertical", "horizontal", "tilt", "throttle", "fuel",
    "speed", "waypoints", "slip", "brake", "bodies", "fastest", "energy", "score",
]  # fmt: skip


class _Colours(KeyTable):
    panel: str | None = None
    rule: str | None = None
    muted: str | None = None
    ink: str | None = None
    good: str | None = None
    caution: str | None = None
    bad: str | None = None
    accent: str | None = None
    debug: str | None = None
    sky: str | None = None
    horizon: str | None = None
    ground: str | None = None
    hills: str | None = None
    dust: str | None = None
    ghosts: Annotated[list[str], Field(min_length=1, max_length=8)] | None = None


class _File(KeyTable):
    base: str = "moon"
    sprite: str | None = None
    background: str | None = None
    font: str | None = None
    instruments: Annotated[list[Instrument], Field(max_length=15)] | None = None
    shape: Shape | None = None
    style: Style | None = None
    stars: Flag | None = None
    earth: Flag | None = None
    mountains: Flag | None = None
    colours: _Colours = _Colours.model_construct()


def load_theme(source: PathLike) -> Theme:
    """Return a built-in theme by its name, or read a theme file."""
    name = os.fspath(source)
    if name in THEMES:
        return THEMES[name]
    if not (name.lower().endswith(".toml") or os.path.isfile(name)):
        remedy = f"{suggest(name, THEMES)} A theme of your own is a .toml file."
        raise LanderError(f"there is no theme {quoted(name)}", remedy=remedy)
    return _read(Path(name))


def theme_of(flight: Flight) -> Theme:
    """Return the built-in theme that a flight's mission names. A file that it names is not read."""
    name = flight.mission.theme or "moon"
    if name not in THEMES:
        warn(
            f"flight {flight.name} is drawn in the moon theme, since {quoted(Path(name).name)} is "
            "not built in, and files that a flight names are never read. Give it with --theme."
        )
    return THEMES.get(name, MOON)


def theme_in(recipe: Recipe) -> str | None:
    """Return the theme that a mission's files or overrides name, after checking that it loads."""
    for layer in reversed((*recipe.own, *recipe.changes)):
        if layer.has("theme"):
            if layer.resolved or not isinstance(name := layer.values["theme"], str):
                return None
            load_theme(name)
            return name
    return None


def _read(path: Path) -> Theme:
    source = display_path(path)
    text = re.sub(r"\r\n?", "\n", decode(read_bytes(path, MAX_MEGABYTES), source))
    values = parse_toml(text, source)
    layer = Layer(values, source, text)
    spelling = "colors" if "colors" in values and "colours" not in values else "colours"
    try:
        file = _File.model_validate(
            {"colours" if k == spelling else k: v for k, v in values.items()}
        )
    except ValidationError as error:
        fault = explained(_File, error)
        where = layer.where(fault.key.replace("colours", spelling, 1))
        raise LanderError(fault.cause, where, fault.remedy) from None
    if file.base not in THEMES:
        raise LanderError(
            f"cannot be {quoted(file.base)}", layer.where("base"), suggest(file.base, THEMES)
        )
    changes: dict[str, Any] = file.model_dump(exclude_none=True, exclude={"base", "colours"})
    for key, value in file.colours.model_dump(exclude_none=True).items():
        where = layer.where(f"{spelling}.{key}")
        many = isinstance(value, list)
        changes[key] = tuple(_colour(v, where) for v in value) if many else _colour(value, where)
    if "sky" in changes:
        changes.setdefault("horizon", changes["sky"])
    if file.instruments is not None:
        changes["instruments"] = tuple(dict.fromkeys(file.instruments))
    for key in ("sprite", "background", "font"):
        if key in changes:
            asset = path.parent / as_name(changes[key])
            try:
                data = read_bytes(asset, MAX_ASSET_MEGABYTES)
                changes[key] = _font(data) if key == "font" else _picture(data, key)
            except LanderError as error:
                where = f"{layer.where(key)} {display_path(asset)}"
                raise LanderError(error.cause, where, error.remedy) from None
    return _on_its_sky(replace(THEMES[file.base], **changes))


def _colour(text: str, where: str) -> Colour:
    """As in a browser, a colour of a wider space than sRGB is clipped to one that it has."""
    from coloraide import Color

    try:
        colour = Color(text.strip())
        if colour.space() == "srgb" and not colour.in_gamut():  # a slip, such as 300 for 200
            raise ValueError(text)
        *shares, opacity = colour.convert("srgb").clip().normalize(nans=False)
        red, green, blue = (int(255 * share + 0.500001) for share in shares)
    except (ValueError, ArithmeticError):
        opacity = 0.0
    if opacity < 1.0:
        remedy = 'Write an opaque colour as in CSS: "#ff8800", "rgb(255 136 0)" or "orange".'
        raise LanderError(f"cannot be {quoted(text)}", where, remedy)
    return red, green, blue


def _font(data: bytes) -> bytes:
    try:
        ImageFont.truetype(BytesIO(data), 23).getmask("A0")
    except (OSError, ValueError):
        remedy = "Give a .ttf or .otf file whose letters can take any size."
        raise LanderError("is not a font that can be read", remedy=remedy) from None
    return data


def _picture(data: bytes, key: str) -> Image.Image:
    most = MAX_SIDE[key]
    too_large = LanderError(f"is over the limit of {most}x{most} pixels", remedy="Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
        if max(opened.size) > most:
            raise too_large
        picture = ImageOps.exif_transpose(opened)
        if picture.mode == "I;16":  # which Pillow would clip to white
            picture = picture.point(lambda value: value / 257)
        picture = picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        remedy = "Save it again as a PNG, a JPEG or a WebP."
        raise LanderError("is not a picture that can be read", remedy=remedy) from None
    if (shown := picture.getbbox()) is None:
        raise LanderError("is wholly transparent", remedy="Choose a picture that shows something.")
    return picture.crop(shown) if key == "sprite" else picture


def _on_its_sky(theme: Theme) -> Theme:
    """Fill the clear parts of the background with the sky's colour."""
    if theme.background is None:
        return theme
    opaque = Image.new("RGB", theme.background.size, theme.sky)
    opaque.paste(theme.background, mask=theme.background)
    return replace(theme, background=opaque)
