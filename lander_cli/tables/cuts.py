"""Files that a power loss or a kill cut off. They are read up to the cut, with a warning."""

import json
import re

from lander_cli.errors import warn

# Space that a file system had set aside, or flash memory that was erased and never written.
_UNWRITTEN = (b"\0", b"\xff")
_NO_TEXT = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_BRACKET = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]')  # strings are matched to be skipped


def warn_of_cut(path: str, line: int, sign: str) -> None:
    warn(f"{path}, line {line}: {sign}, as a log does that was cut off; it is read up to there")


def without_unwritten_end(data: bytes) -> tuple[bytes, bool]:
    """Remove the bytes that were never written from the end, and tell whether there were any."""
    encoding = json.detect_encoding(data)
    width = 4 if "32" in encoding else 2 if "16" in encoding else 1
    if width == 1 and (start := _start_of_leftovers(data)):
        return data[:start], True
    if not data.endswith(_UNWRITTEN):
        return data[: len(data) - len(data) % width], len(data) % width > 0
    kept = -(-len(data.rstrip(data[-1:])) // width) * width  # a wide character may end in zeros
    # A single 0xFF is a letter in Windows-1252.
    return (data[:kept], True) if 0 < kept < len(data) - (data[-1] == 0xFF) else (data, False)


def _start_of_leftovers(data: bytes) -> int:
    """Return where lines of text give way for good to whatever the disk held before, or else 0."""
    if len(_NO_TEXT.findall(data[-256:])) < 5 or not (found := _NO_TEXT.search(data)):
        return 0
    start = found.start()
    if data.count(b"\n", 0, start) < 3 or len(_NO_TEXT.findall(data[start : start + 256])) < 5:
        return 0
    return len(re.sub(rb"(?s)[\x7f-\xff].{0,64}\Z", b"", data[:start]))


def without_holes(text: str, path: str) -> str:
    """Remove each run of NULs along with the part of a line before it.

    A logger that starts again after a power loss writes on behind them.
    """
    *parts, last = re.split("\0{4,}", text)
    if not parts:
        return text
    warn(
        f"{path}, line {parts[0].count(chr(10)) + 1}: has NUL bytes, as a log does that lost "
        "power; "
        "the line that they cut short is left out"
    )
    return "".join(part[: part.rfind("\n") + 1] for part in parts) + last


def json_before_cut(text: str) -> str | None:
    """Return JSON that stops short as far as its last whole row, with its brackets closed.

    None if it does not stop short, or would be no better that way.
    """
    closers: list[str] = []
    ends: dict[int, tuple[int, str]] = {}  # by depth, the last row's end and what is open there
    for match in _BRACKET.finditer(text):
        if (mark := match[0]) in ("[", "{"):
            closers.append("]" if mark == "[" else "}")
        elif mark in ("]", "}"):
            if not closers or closers.pop() != mark:
                return None
            if closers[-1:] != ["}"] and len(closers) < 4:
                ends[len(closers)] = match.end(), "".join(reversed(closers))
    if not closers or not ends:
        return None
    end, still_open = ends[min(ends)]
    try:
        json.JSONDecoder().raw_decode(rest := text[end:].lstrip(", \t\n").rstrip())
    except json.JSONDecodeError as error:
        # A row that is broken before its last line is damage, not a cut.
        if "\n" in rest[error.pos :]:
            return None
    except (RecursionError, ValueError):
        return None
    return text[:end] + still_open
