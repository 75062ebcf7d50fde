import pytest
from hypothesis import given
from hypothesis import strategies as st

from lander_cli.errors import LanderWarning, suppress_warnings
from lander_cli.files import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@given(st.text("Луна月éßñ°€ ,;\n0123456789", max_size=40), st.sampled_from(UNICODE))
def test_unicode_is_read_however_short(text, encoding):
    assert decode(f"t,{text}".encode(encoding), "f") == f"t,{text}"


@given(st.lists(st.sampled_from(["Höhe", "°", "é", "µs", "€", "m/s²", "1,5", "Møn"]), max_size=6))
def test_windows_1252_is_read_however_short(words):
    text = ";".join(["t", *words])
    with suppress_warnings():
        assert decode(text.encode("cp1252"), "f") == text


def test_another_code_page_is_not_misread_in_silence():
    with pytest.warns(LanderWarning, match="'Ëóíà'. If that is wrong, save it as UTF-8"):
        decode('name = "Луна"'.encode("cp1251"), "moon.toml")
