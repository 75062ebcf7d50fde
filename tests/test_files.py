import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.errors import LanderError
from lander_cli.files import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@given(st.text("Луна月éßñ°€ ,;\n0123456789", max_size=40), st.sampled_from(UNICODE))
def test_unicode_is_read_however_short(text, encoding):
    assert decode(f"t,{text}".encode(encoding), "f") == f"t,{text}"


@given(st.lists(st.sampled_from(["Höhe", "°", "é", "µs", "€", "m/s²", "1,5", "Møn"]), max_size=6))
def test_windows_1252_is_read_however_short(words):
    text = ";".join(["t", *words])
    assert decode(text.encode("cp1252"), "f") == text


def test_bytes_that_are_in_none_of_them_are_refused():
    with pytest.raises(LanderError, match=r"moon\.toml: is not text in a known encoding"):
        decode('name = "月。"'.encode("shift_jis"), "moon.toml")
