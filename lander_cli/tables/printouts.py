"""A program's printout, which names each value: `t=0.1 alt=40 m`, or a line such as `Alt: 40`.

Lines that differ only in their numbers have one form, which is parsed once.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.errors import LanderError, quoted
from lander_cli.numerics.jit import Integers
from lander_cli.tables.arrays import TEXT, distinct, first, text_array
from lander_cli.tables.headers import is_among
from lander_cli.tables.layout import COMMENT
from lander_cli.tables.table import Table, check_width
from lander_cli.tables.units import is_unit

_DIGITS = r"[-+−]?\.?\d++(?:(?:[.,:/-]|[eE][-+]?|T)\d++|(?<=[-/.]\d\d) \d\d?:\d++)*+"
# A number, a time, or several numbers in a row. The digits in a name such as `pos[1]` are none.
_VALUE = re.compile(
    rf"((?<![\w.])(?!(?<=\w[\[(])\d[\])] ?[=:]|(?<=\^))"
    rf"{_DIGITS}(?:(?:, ?|; | ){_DIGITS}(?=[,;)\]>\s]|$))*+)"
)
_CALLER = r"[A-Z][\w./<>`]*+:[A-Za-z_.<][\w<>]*+ ?\([^=\n]*+$"  # as Unity prints below each line
_SLOT = "\0"  # stands for a value in a line's form
_LABEL = re.compile(
    r"([^\W\d](?:[\w./'-]| (?=\S)){0,60}?(?: ?[(\[][^()\[\]=:\0]{1,20}[)\]])?) *+[=:]"
    r"(?:[ \t]*+([a-zA-Z]\w{0,9}\(|[(\[<])?[ \t]*+(\0)[)\]>]?+| ?(\w++)(?! *[=:]))"
)
_WORD = re.compile(r"( ?)([^\s,;|=:\0()\[\]{}]{1,20})(?= ?[,;|}]| {2}| ?\t| ?$|( )(?![=:]))")
_SYMBOL = re.compile(r"[a-zA-Z]{1,3}|.*[/°*%].*")  # a unit that we do not know
_OPENING = re.compile(r"[^\0=]*\0(?![,;\t\"])( ?[mµun]?s\b)?")
_PREFIX = re.compile(rf"(?:\[[^\[\]]{{0,80}}\]|{_DIGITS}|[\W\d])*+")
_TAGS = re.compile(r"(?:[^\[,;=\t]{0,30}\[[^\[\]=]{0,80}\])++")
_STAMP = "line stamp"  # the column of a value that opens a line with no name
_MESSAGE = "event"  # the column of all text that is no name, value or unit
_SELDOM = 0.02  # of the commonest line's count
_SAMPLED, _MOST_FORMS = 4000, 100_000  # characters, and forms of line


class _Cell(NamedTuple):
    name: str
    slot: int | None  # which of the line's values it holds
    before: str = ""
    after: str = ""  # its unit, or the word that is its value


class _Form(NamedTuple):
    cells: list[_Cell]
    message: str


def read_printout(text: str, path: str, names: Collection[str]) -> Table | None:
    """Return the table, or None if the text is no printout."""
    if not _is_printout(text, names):
        return None
    body = re.sub(rf"(?m)^[ \t]*+(?:{COMMENT}|{_CALLER}).*", "", text)
    parts = _VALUE.split(body)
    values = text_array(parts[1::2])
    spelt, kinds = distinct(text_array(_SLOT.join(parts[::2]).split("\n")))
    if len(spelt) > _MOST_FORMS:
        cause = f"is over the limit of {_MOST_FORMS:,} forms of line"
        raise LanderError(cause, path, "Print the same names for each moment.")
    counts = np.array([each.count(_SLOT) for each in spelt])[kinds]
    forms, opener = _regular_forms(spelt, kinds)
    opens = np.array([bool(f.cells) and f.cells[0].name == opener for f in forms])[kinds]
    filled = np.array([bool(form.cells) for form in forms])[kinds]
    start = int(opens.argmax())
    told = np.array([bool(form.message) for form in forms])[kinds] & ~filled
    told[:start] = filled[:start] = False
    # A message is a row of its own, which follows the row that it may interrupt.
    places = np.flatnonzero(opens | told)
    rows = np.cumsum(opens | told) - 1
    rows = np.where(told, rows, np.maximum.accumulate(rows * opens))

    columns: dict[str, dict[int, _Cell]] = defaultdict(dict)
    for kind, (cells, message) in enumerate(forms):
        for cell in cells:
            if kind in columns[cell.name]:
                raise _twice(cell.name, path, int((kinds == kind).argmax()))
            columns[cell.name][kind] = cell
        if message:
            own = columns[_MESSAGE].get(kind, _Cell(_MESSAGE, None))
            columns[_MESSAGE][kind] = own._replace(after=f"{own.after} {message}".strip())
    check_width(len(headers := list(columns)), path)

    def lines_of(name: str) -> Integers:
        return np.flatnonzero(np.isin(kinds, list(columns[name])) & (filled | told))

    for name in (each for each in headers if each not in (_MESSAGE, _STAMP)):
        if (again := first(np.diff(rows[lines := lines_of(name)]) == 0)) is not None:
            raise _twice(name, path, int(lines[again + 1]))

    @cache
    def column(index: int) -> pa.Array:
        cells, lines = columns[headers[index]], lines_of(headers[index])
        own = np.searchsorted(list(cells), kinds[lines])
        _, slots, before, after = zip(*cells.values(), strict=True)
        slot = np.array([-1 if each is None else each for each in slots])[own]
        taken = values.take(pa.array((np.cumsum(counts) - counts)[lines] + slot, mask=slot < 0))
        pieces = text_array(before).take(own), taken.fill_null(""), text_array(after).take(own)
        sources = np.full(len(places), -1)
        sources[rows[lines][::-1]] = np.arange(len(lines))[::-1]  # the first of a row's lines
        joined = pc.binary_join_element_wise(*pieces, pa.scalar("", TEXT))
        if (numbered := told[lines] & (counts[lines] > 0)).any():  # a message keeps its numbers
            written = body.split("\n")
            messages = text_array([_words_of(written[line]) for line in lines[numbered]])
            joined = pc.replace_with_mask(joined, pa.array(numbered), messages)
        return joined.take(pa.array(sources, mask=sources < 0)).fill_null("")

    # A bare number may count frames as well as seconds, so only a time gets a time's name.
    stamp = str(column(headers.index(_STAMP))[0]) if _STAMP in headers else ""
    titles = ["ts" if each == _STAMP and re.search("[:s]", stamp) else each for each in headers]
    remarks = text.split("\n", start)[:start] + re.findall(rf"\n[ \t]*+({COMMENT}.*)", text)
    return Table(
        path,
        titles,
        column,
        places + 1,
        asides=(np.flatnonzero(told) + 1).tolist(),
        remarks="\n".join(remarks),
        open_ended=bool(filled[-1]),
    )


def _twice(name: str, path: str, line: int) -> LanderError:
    remedy = "Print each name once for each moment, or delete this line if it is torn."
    return LanderError(f"names {quoted(name)} twice", f"{path}, line {line + 1}", remedy)


def _is_printout(text: str, names: Collection[str]) -> bool:
    """Whether most lines in the middle name all their numbers, with no table's header above."""
    start = max((len(text) - _SAMPLED) // 2, 0)
    if not re.search(r"[^\W\d][^=:\n]{0,30}[=:]", text[start : start + _SAMPLED]):
        return False
    lines = text[text.rfind("\n", 0, start) + 1 : start + _SAMPLED].split("\n")
    forms = [
        _VALUE.sub(_SLOT, line[:_SAMPLED])
        for line in lines
        if not re.match(f"{COMMENT}|{_CALLER}", line)
    ]
    found = [(form, _parsed(form).cells) for form in forms if _SLOT in form]
    named = [cells for form, cells in found if _names_all(form, cells)]
    if len(named) < 2 or 2 * len(named) <= len(found):
        return False
    if len({cell.name for cells in named for cell in cells}) == 1 and "," in lines[len(lines) // 2]:
        return False  # a table's rows, each with a tag such as `DATA:`
    titles = (line for line in text[:_SAMPLED].split("\n") if not _VALUE.search(line))
    row = lines[len(lines) // 2]
    headers = (t.split(m) for t in titles for m in ",;\t|" if t.count(m) == row.count(m) > 0)
    return not any(is_among(cell, names) for cells in headers for cell in cells)


def _names_all(form: str, cells: Sequence[_Cell]) -> bool:
    """Whether each value has a name, except those in a logger's opening tags, as in `[12][ 3]`."""
    tags = _TAGS.match(form)
    tagged = tags[0].count(_SLOT) if tags and cells else 0
    return {cell.slot for cell in cells} >= {*range(tagged, form.count(_SLOT))}


def _parsed(form: str) -> _Form:
    cells: list[_Cell] = []
    rest, place = [], 0
    while label := _LABEL.search(form, place):
        name, opening, value, word = label.groups()
        between, place = form[place : label.start()], label.end()
        name = name.removesuffix("'" * between.endswith("'"))  # as Python prints a dictionary
        # In `Accel X: 1 Y: 2`, and in `Accel: x=1 y=2`, both are parts of `Accel`.
        if name in ("x", "X") and (owner := re.search(r"([^\W\d]\w*)[:=]? *[({]?$", between)):
            name = f"{owner[1]} {name}"
        elif name.lower() in ("y", "z", "w") and cells and cells[-1].name[-1] in "xyzXYZ":
            name = cells[-1].name[:-1] * (len(cells[-1].name) > 2) + name
        rest.append(between)
        if not value:
            cells.append(_Cell(name, None, after=word))
            continue
        after = ""
        if unit := _WORD.match(form, place):
            spaced, text, goes_on = unit.groups()
            if not spaced or is_unit(text) or (not goes_on and _SYMBOL.fullmatch(text)):
                after, place = f" {text}", unit.end()
        slot = form.count(_SLOT, 0, label.start(3))
        cells.append(_Cell(name, slot, "(", ")") if opening else _Cell(name, slot, after=after))
    if cells and (stamp := _OPENING.match(rest[0])):
        cells.append(_Cell(_STAMP, 0, after=stamp[1] or ""))
        rest[0] = rest[0][: stamp.start(1)] + rest[0][stamp.end(1) :] if stamp[1] else rest[0]
    return _Form(cells, _words_of(" ".join([*rest, form[place:]])))


def _words_of(text: str) -> str:
    """Return a line's words, from after any stamp or tag such as `[INFO]`."""
    return _PREFIX.sub("", text, count=1).replace(_SLOT, "").strip()


def _regular_forms(spelt: Sequence[str], kinds: Integers) -> tuple[list[_Form], str]:
    """Return each form, and the name that opens a row. A line that is no usual one is a message."""
    forms, sizes = list(map(_parsed, spelt)), np.bincount(kinds).tolist()
    leads = [form.cells[0].name if form.cells else "" for form in forms]
    counts: Counter[str] = Counter()
    led: dict[str, set[str]] = defaultdict(set)  # the names on the lines that begin with each
    for lead, form, size in zip(leads, forms, sizes, strict=True):
        counts[lead] += size
        led[lead].update(cell.name for cell in form.cells)
    most = max(count for lead, count in counts.items() if lead)
    # A capture may begin amid a moment's lines. A rule or an empty line between them shows that.
    bare = np.array([not lead for lead in leads])[kinds]
    follows = kinds[1:][bare[:-1] & ~bare[1:]]
    openers = Counter(leads[kind] for kind in follows).most_common(int(2 * len(follows) > most))
    opener = next(n for n in (*dict(openers), *counts) if n and 2 * counts[n] >= most)

    def regular(form: _Form, lead: str, text: str) -> _Form:
        names = {cell.name for cell in form.cells} - {_STAMP}
        seldom = counts[lead] < (max(most * _SELDOM, 2) if _SLOT in text else most / 2)
        if lead != opener and (seldom or names & led[opener]):
            return _Form([], _words_of(text))
        cells, words = form.cells[:1], [form.message]
        for cell in form.cells[1:]:  # in `alt=0 CRASHED vy=0`, the name is `vy` as ever
            word, _, name = cell.name.rpartition(" ")
            usual = word and name in led[lead] - names
            cells.append(cell._replace(name=name) if usual else cell)
            words += [word] * bool(usual)
        return _Form(cells, " ".join(words).strip())

    return list(map(regular, forms, leads, spelt)), opener
