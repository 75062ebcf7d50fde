"""Workbooks, NumPy's files, arrays in cells, and columns that are aligned by their delimiters."""

import io
import zipfile
from datetime import datetime, time, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lander_cli import LanderError, LanderWarning
from lander_cli.tables import workbook
from tests.tables.sheets import read, sheet

TIMES, THROTTLES = [0, 1.5, 62], [0.25, 0.5, 1]
ROWS = [["t", "throttle"], *zip(TIMES, THROTTLES, strict=True)]


def saved(save, *arguments, **keywords):
    save(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def book(formats=(), **sheets):
    file = openpyxl.Workbook()
    file.remove(file.active)
    for title, rows in sheets.items():
        page = file.create_sheet(title)
        for row in rows:
            page.append(row)
        for cell in formats:
            page[cell].number_format = "0%"
    return saved(file.save)


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        ["0", "1,5", "62"],
        [timedelta(seconds=t) for t in TIMES],
        [time(0, 0), time(0, 0, 1, 500_000), time(0, 1, 2)],
        [datetime(2025, 3, 4, 23, 59) + timedelta(seconds=t) for t in TIMES],
    ],
)
def test_a_workbook_with_a_title_and_a_sheet_of_notes(times):
    rows = [['The "third" try'], [], [None, "t", "throttle"]]
    rows += [[None, *row] for row in zip(times, THROTTLES, strict=True)]
    assert read(book(notes=[["mass", 5]], data=rows), "log.xlsx") == (TIMES, THROTTLES)


@pytest.mark.parametrize("header", ["throttle", "Throttle (%)"])
def test_cells_that_are_shown_as_per_cent(header):
    content = book(["B2", "B3", "B4"], data=[["t", header], *ROWS[1:]])
    assert read(content, "log.xlsx") == (TIMES, THROTTLES)


def test_a_sheet_is_chosen_by_name_and_errors_name_its_row():
    content = book(one=ROWS, two=[*ROWS, [], [70, "full"]])
    with pytest.raises(LanderError, match=r"several sheets.*<sheet one>"):
        read(content)
    assert read(content, sheet="One") == (TIMES, THROTTLES)
    with pytest.raises(LanderError, match="sheet 'two', row 6: throttle is 'full'"):
        read(content, sheet="two")
    with pytest.raises(LanderError, match="Did you mean two"):
        read(content, sheet="twoo")


def test_a_workbook_that_is_damaged_or_too_large(monkeypatch):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<")
    for content in (file.getvalue(), book(data=ROWS)[:-40]):
        with pytest.raises(LanderError, match="damaged"):
            read(content)
    monkeypatch.setattr(workbook, "MAX_MEGABYTES", 0)
    with pytest.raises(LanderError, match=r"limit of .* once unpacked"):
        read(book(data=ROWS))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (saved(np.savez, t=TIMES, throttle=np.float32(THROTTLES), dt=0.1), {}),
        (saved(np.savez_compressed, t=np.array(TIMES, ">f8"), throttle=np.c_[THROTTLES]), {}),
        (saved(np.savez, t=TIMES, act=np.c_[TIMES, THROTTLES]), {"throttle": "act.1"}),
        (saved(np.savez, t=np.array([0, 1500, 62000], "m8[ms]"), throttle=THROTTLES), {}),
        (saved(np.savez, log=np.rec.fromarrays([TIMES, THROTTLES], names="t,throttle")), {}),
        (saved(np.save, np.c_[TIMES, THROTTLES]), {"t": 1, "throttle": 2}),
    ],
    ids=range(6),
)
def test_numpy_files(content, columns):
    assert read(content, "log.npz", map=columns) == (TIMES, THROTTLES)


def test_numpy_arrays_that_are_no_columns_are_named_and_pickles_are_never_read():
    content = saved(np.savez, t=[*TIMES, 70], throttle=THROTTLES, size=[1], info=np.array([{}] * 4))
    with pytest.warns(LanderWarning, match="ignoring 'info', 'size'"):
        assert read(content) == ([*TIMES, 70], [*THROTTLES, None])


PAIRS = [[9, throttle] for throttle in THROTTLES]


@pytest.mark.parametrize("source", ["u.1", "u[1]"])
@pytest.mark.parametrize(
    "content",
    [
        '[{"t": 0, "u": [9, 0.25]}, {"t": 1.5, "u": [9, 0.5]}, {"t": 62, "u": [9, 1]}]',
        f'{{"t": {TIMES}, "u": {PAIRS}}}',
        't,u\n0,"(9, 0.25)"\n1.5,"(9, 0.5)"\n62,"(9, 1)"\n',
        "t,u\n0,[9.   0.25]\n1.5,[9.  0.5]\n62,[ 9. 1.]\n",
        saved(lambda file: pq.write_table(pa.table({"t": TIMES, "u": PAIRS}), file)),
    ],
    ids=range(5),
)
def test_one_element_of_an_array(content, source):
    assert read(content, map={"throttle": source}) == (TIMES, THROTTLES)
    with pytest.raises(LanderError, match="no arrays with an element 2"):
        read(content, map={"throttle": "u.2"})


@pytest.mark.parametrize(
    "content",
    [
        "t,vy,fuel\n0,-   1.5,7\n1,+  20,8\n",
        "t  vy  fuel\n0  -  1.5  7\n1    20  8\n",
        "t\t\tvy\t\tfuel\n0\t\t-1.5\t7\n1\t\t20\t\t8\n",
        "t\tvy\tfuel\n0\t\t-1.5\t7\n1\t\t\t20\t\t8\n",
        "t;;vy;;;fuel\n0;;-1.5;7\n1;;;20;;8\n",
    ],
)
def test_padding_for_alignment(content):
    found = sheet(content)
    assert [found.numbers(name).tolist() for name in ("vy", "fuel")] == [[-1.5, 20], [7, 8]]


def test_a_missing_cell_among_repeated_delimiters_is_not_guessed():
    with pytest.raises(LanderError, match="line 4: lacks a cell"):
        sheet("t\tvy\tfuel\n0\t\t1\t7\n1\t\t2\t8\n2\t\t\t9\n3\t\t4\t9\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_controls_that_lost_power_are_read_up_to_the_cut(encoding):
    with pytest.warns(LanderWarning, match=r"line 4: .*cut off"):
        assert read("t,throttle\n0,1\n1,0\n2,0.".encode(encoding) + bytes(33)) == ([0, 1], [1, 0])
