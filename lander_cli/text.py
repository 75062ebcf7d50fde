"""Users' text and numbers, made fit to show."""

import os
import re
import shlex

WINDOWS = os.name == "nt"

# Control characters, line separators, direction overrides, and what no encoding can carry.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Escape text into one line that cannot steer a terminal or break a document."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def number(value: object, unit: str = "") -> str:
    """Format a value to about four significant digits, with its unit."""
    if value is None or isinstance(value, bool):
        return {None: "no data", True: "yes", False: "no"}[value]
    if not isinstance(value, float):
        text = str(value)
    elif value and not 1e-3 <= abs(value) < 1e9:
        text = f"{value:.3g}"
    else:
        text = f"{value + 0.0:.{3 if abs(value) < 10 else 2}f}".rstrip("0").rstrip(".")
    return f"{text}{unit}" if unit in ("", "°") else f"{text} {unit}"


def apart(before: object, after: object, least: int = 3) -> tuple[str, str]:
    """Format two values with enough digits to show how they differ, and no more."""
    if not (isinstance(before, float) and isinstance(after, float)):
        old, new = ("no data" if value is None else str(value) or '""' for value in (before, after))
        return old, new
    alike = (n for n in range(1, 18) if f"{before:.{n}g}" == f"{after:.{n}g}")
    digits = 0 if before == after else min(max(alike, default=0) + 1, 17)
    # One digit more, so that two values which only round apart do not look far apart.
    old, new = (repr(float(f"{v:.{max(least, digits + 1)}g}")) for v in (before, after))
    return old.removesuffix(".0"), new.removesuffix(".0")


def from_to(before: object, after: object) -> str:
    """Return "1.62 -> 1.63", with "none" for a side that has no such value."""
    old, new = ("none" if value is None else value for value in (before, after))
    return " -> ".join(apart(old, new))


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def command_line(*words: object) -> str:
    """Return a `lander` command that can be pasted into this system's shell."""
    line = ["lander", *map(str, words)]
    return " ".join(map(_quoted_for_windows, line)) if WINDOWS else shlex.join(line)


def _quoted_for_windows(word: str) -> str:
    """Quote for both PowerShell and cmd. Where no quoting suits both, choose PowerShell's."""
    if re.fullmatch(r"[\w./\\:=+]+|--?[A-Za-z][\w-]*|[\w.][\w./\\:=+-]*|-\d+", word):
        return word
    if re.search(r"[$`\"“”„]|\\$", word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


def split_command(command: str) -> list[str]:
    """Split a command line into words. Raises ValueError for a quote that is never closed.

    On Windows a backslash is an ordinary character, and so is an apostrophe unless a pair of them
    encloses a whole word.
    """
    if not WINDOWS:
        return shlex.split(command)
    if command.count('"') % 2:
        raise ValueError("no closing quotation")
    words = re.findall(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""", command)
    return [enclosed or word.replace('"', "") for enclosed, word in words]


def percent(share: float) -> str:
    """Format a share with enough digits that a rare failure never rounds away."""
    digits = 2
    while 0.0 < share < 1.0 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{100 * share:.{digits}f}".rstrip("0").rstrip(".") + "%"
