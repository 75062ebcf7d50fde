"""Times packed as digits: `201740` for 20:17:40, and `690720201740` with its date in front."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.tables.arrays import TEXT, matching, text_array, to_numpy

_DATE = r"((?:19|20)?\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)"
# Each form of the digits, and how to spell it out.
_DATED = (
    (rf"^{_DATE}[T_ -]?{_TIME}(?:[.,](\d+))?Z?$", r"\1-\2-\3 \4:\5:\6.\70"),
    (rf"^{_DATE}{_TIME}(\d{{3}})$", r"\1-\2-\3 \4:\5:\6.\7"),
    (r"^(\d{4}-\d\d-\d\d)[T_ -](\d\d)[-.](\d\d)[-.](\d\d)(?:[.,](\d+))?Z?$", r"\1 \2:\3:\4.\50"),
)
_UNDATED = rf"^0*{_TIME}(?:[.,](\d+))?$", r"\1:\2:\3.\40"

Packing = tuple[str, str]


def packing_of(text: pa.Array, named: bool) -> Packing | None:
    """Return the form in which all these times are packed, if they are.

    Six digits are a time of day if the header has `named` it, or if the numbers leap at a minute.
    """
    for form in _DATED:
        if matching(text[:1], form[0]).all() and matching(text, form[0]).all():
            return form
    if not named and not matching(text[:1], r"^\d{5,6}([.,]\d+)?$").all():
        return None
    if named or (matching(_padded(text), _UNDATED[0]).all() and _leaps_at_minutes(text)):
        return _UNDATED
    return None


def unpacked(text: pa.Array, packing: Packing) -> pa.Array:
    """Spell out the times with colons. Any other cell stays as it is."""
    if packing != _UNDATED:
        return pc.replace_substring_regex(text, *packing)
    spelt = pc.replace_substring_regex(_padded(text), *packing)
    return pc.if_else(matching(_padded(text), packing[0]), spelt, text)


def as_digits(numbers: pa.Array) -> pa.Array:
    """Return a column of floats as text without exponents, if it is large enough to be packed."""
    if not 1e10 <= (numbers[0].as_py() or 0.0) < 1e14:
        return numbers.cast(TEXT)
    return text_array([np.format_float_positional(n, trim="-") for n in to_numpy(numbers)])


def _padded(text: pa.Array) -> pa.Array:
    """Restore the zeros that a number loses in front."""
    return pc.binary_replace_slice(text, 0, 0, "00000")


def _leaps_at_minutes(text: pa.Array) -> bool:
    numbers = to_numpy(pc.replace_substring(text, ",", "."))
    seconds = numbers // 10_000 * 3600 + numbers // 100 % 100 * 60 + numbers % 100
    steps, crossing = np.abs(np.diff(numbers)), np.diff(numbers // 100) != 0
    if crossing.all():
        return False
    longest = 2.0 * max(float(np.median(steps[~crossing])), 1.0)
    return bool(((steps > longest) & (np.diff(seconds) % 86_400 <= longest)).any())
