"""The check that other interpreters are put to can fail."""

from dataclasses import replace

import numpy as np

from tests import same_bits
from tests.support import fly


def test_one_bit_or_a_missing_kind_is_a_fault():
    flight = fly(start__y=3)
    flight.save("r/same.parquet")
    for name, column, change in (
        ("last", "y", lambda y: np.nextafter(y, 9)),
        ("sign", "vx", np.negative),
    ):
        values = flight.arrays[column].copy()
        values[20] = change(values[20])
        replace(flight, arrays={**flight.arrays, column: values}).save(f"r/{name}.parquet")
    faults = "\n".join(same_bits.flight_faults("r"))
    assert [name in faults for name in ("same.", "last.", "sign.")] == [False, True, True]
    assert [f"kind {kind}" in faults for kind in ("lander", "rover")] == [False, True]


def test_a_sweep_that_differs_is_a_fault(monkeypatch):
    monkeypatch.setattr(same_bits, "SWEEPS", {"a": ("hop", 1, []), "b": ("scripted", 1, [])})
    expected = dict.fromkeys("ab", same_bits.sweep_hashes()["a"])
    assert list(same_bits.sweep_faults(expected)) == ["the sweep of b differs"]


def test_another_processor_or_mode_than_was_asked_for_is_a_fault(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")
    for target, machine, count in (("generic", None, 0), ("znver4", None, 1), (None, "vax", 2)):
        monkeypatch.setattr(same_bits, "compiled_for", lambda target=target: target)
        assert len(list(same_bits.setting_faults(machine, "generic"))) == count
