"""The same three rows, in every form that a file may take."""

import codecs
import gzip
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lander_cli import LanderError
from lander_cli.tables.reader import read_table
from tests.support import write
from tests.tables.sheets import read, sheet

ROWS = ([0.0, 1.5, 62.3], [0.333, None, 1.0])
CLEAN = "t,throttle\n0,0.333\n1.5,\n62.3,1\n"
ACCENTED = "Flüge – März\nt,throttle,Höhe °\n0,0.333,é\n1.5,,\n62.3,1,\n"

DELIMITED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends, none at the end": "t,throttle\r\n0,0.333\r1.5,\n62.3,1",
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": "  t (s)   throttle\n  0   0.333\n  1.5\n 62.3  1\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 't,throttle\n0,"0,333"\n"1,5",\n"62,3",1\n',
    "utf-8 mark": codecs.BOM_UTF8 + ACCENTED.encode(),
    "utf-16": ACCENTED.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + ACCENTED.encode("utf-16-be"),
    "utf-32": ACCENTED.encode("utf-32"),
    "windows-1252": ACCENTED.encode("cp1252"),
    "quoted": '"t","throttle"\n"0","0.333"\n"1.5",""\n"62.3","1"\n',
    "padded": "  t , throttle \n 0 , 0.333\n1.5,   \n\xa062.3\xa0,\t1 \n",
    "padded and quoted": 't, "throttle", note\n0, "0.333" , "a, b"\n1.5, "",\n62.3, "1",\n',
    "capitals": CLEAN.upper(),
    "title": "Landing 3, by Ann, at home\n\n" + CLEAN,
    "title that names a column": "Time, and what I did with it\n" + CLEAN,
    "details": "Exported,2024-03-05\nRate,60\n,\n" + CLEAN,
    "title with a number, padded": "Flight 3\nt, turn, throttle\n0, , 0.333\n1.5, 1, \n62.3, , 1\n",
    "details with commas, semicolons": "Rate,60\nt;throttle\n0,0;0,333\n1,5;\n62,3;1,0\n",
    "html": '<a href="x"><img src="y" /></a>\n\n<br />\n' + CLEAN,
    "excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# t, throttle\n// 1,2\nt,throttle\n0,0.333\n # 1,0.9\n1.5,\n62.3,1\n# end",
    "header in a comment": "# made by savetxt\n# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": 't,throttle\n\n0,0.333\n,\n   \n1.5,\n"",""\n62.3,1\n,\n\n',
    "short row": CLEAN.replace("1.5,", "1.5"),
    "trailing delimiters": "t,throttle\n0,0.333,\n1.5,,\n62.3,1,\n",
    "empty first column": ",,\n,t,throttle\n,0,0.333\n,1.5,\n,62.3,1\n",
    "other order": "note,throttle,t\ngo; now,0.333,0\nwait; see,,1.5\nstop; go,1,62.3\n",
    "note of two lines": 't,throttle,note\n0,0.333,"one\ntwo"\n1.5,,\n62.3,1,\n',
    "row of units": "time,throttle\nms,%\n0,33.3\n1500,\n62300,100\n",
    "units twice": "time (ms),throttle\nms,-\n0,0.333\n1500,\n62300,1\n",
    "groups above the names": "When,Engine\n" + CLEAN,
    "per cent": "t,throttle\n0,33.3%\n1.5,\n62.3,100 %\n",
    "per cent and fractions": "t,throttle\n0,33.3%\n1.5,\n62.3,1\n",
    "units in headers": "Time (ms),Throttle [%]\n0,33.3\n1500,\n6.23e4,100\n",
    "units as endings": "time_ms,throttlePct\n0,33.3\n1500,\n62300,100\n",
    "units in cells": "t,throttle\n0 s,0.333\n1500ms,\n62.3 s,TRUE\n",
    "thousands": 'ms,throttle\n0,0.333\n"1,500",\n62 300.0,1\n',
    "mm:ss": "t,throttle\n00:00,0.333\n00:01.5,\n01:02.3,1\n",
    "hh:mm:ss": "t;throttle\n0:00:00;0,333\n0:00:01,5;\n0:01:02,3;1\n",
    "seconds and mm:ss": "t,throttle\n0,0.333\n1.5,\n1:02.3,1\n",
    "iso": "t,throttle\n2024-12-31T23:59:00Z,0.333\n2025-01-01 05:29:01.5+05:30,\n"
    "2025-01-01T00:00:02.3Z,1\n",
    "iso with a comma": "t;throttle\n2024-01-01 10:00:00;0,333\n2024-01-01 10:00:01,5;\n"
    "2024-01-01 10:01:02,3;1\n",
}
RECORDS = '{"t": 0, "throttle": 0.333}\n{"t": 1.5}\n{"throttle": 1, "t": 62.3}\n'
ARRAY = "[" + RECORDS.strip().replace("\n", ",\n") + "]"
JSON = {
    "lines": RECORDS,
    "lines with a later key": RECORDS.replace("1.5}", '1.5, "tags": ["a"], "throttle": null}'),
    "indented values": RECORDS.replace(", ", ",\n  "),
    "array": ARRAY,
    "utf-16 array": ARRAY.encode("utf-16"),
    "wrapped": f'// saved\n{{"version": 2, "size": [1, 2], "rows": {ARRAY}}}',
    "columns": '{"t": [0, 1.5, 62.3], "throttle": [0.333, null, 1]}',
    "columns by label": '{"t": {"0": 0, "1": 1.5, "2": 62.3}, "throttle": {"0": 0.333, "2": 1}}',
    "split": '{"columns": ["t", "throttle"], "data": [[0, 0.333], [1.5, null], [62.3, 1]]}',
    "rows": '[["t", "throttle"], [0, 0.333], [1.5], [62.3, true]]',
    "text": '[{"T": "0:00", "throttle": "33.3%"}, {"T": "0:01.5"}, {"T": "1:02.3", "throttle": 1}]',
}
START = datetime(2024, 3, 5, tzinfo=UTC)
PARQUET = {
    "float64": {"t": ROWS[0], "throttle": ROWS[1]},
    "float32": {"t": pa.array(ROWS[0], pa.float32()), "throttle": pa.array(ROWS[1], pa.float32())},
    "whole": {"ms": [0, 1500, 62300], "throttle": [Decimal("0.333"), None, Decimal(1)]},
    "text": {
        "t": ["0", "1.5", "1:02.3"],
        "throttle": pa.array(["33.3%", None, "1"]).dictionary_encode(),
    },
    "stamps": {"t": [START + timedelta(seconds=t) for t in ROWS[0]], "throttle": ROWS[1]},
    "durations": {"t": [timedelta(seconds=t) for t in ROWS[0]], "throttle": ROWS[1]},
    "unused list": {"t": ROWS[0], "throttle": ROWS[1], "tags": [[1], [], [2]]},
}


def parquet(columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("form", DELIMITED)
def test_delimited_text(form):
    assert read(DELIMITED[form]) == ROWS


@pytest.mark.parametrize("spelling", ["33.3", "3.33e1", "7", "0.1234567890123456789", "null"])
@pytest.mark.parametrize("joined", ["%s\n%s\n", "[%s,\n %s]"])
def test_both_json_parsers_give_the_same_numbers(spelling, joined):
    flat = ['{"t": 0.1, "throttle (%)": 1}', f'{{"t": 1e3, "throttle (%)": {spelling}}}']
    nested = [row.replace("}", ', "other": [1]}') for row in flat]
    assert sheet(joined % tuple(flat)).cells("t").type == "float64"
    assert read(joined % tuple(flat)) == read(joined % tuple(nested))


@pytest.mark.parametrize("form", JSON)
def test_json(form):
    assert read(JSON[form], "table.JSON") == ROWS


@pytest.mark.parametrize("form", PARQUET)
def test_parquet(form):
    assert read(parquet(PARQUET[form]), "table.parquet") == ROWS


@pytest.mark.parametrize("content", [ARRAY, RECORDS, parquet(PARQUET["float64"])])
def test_the_content_tells_the_format_whatever_the_name(content):
    assert read(content, "table.txt") == ROWS


def test_nested_objects_give_dotted_columns():
    content = '[{"t": 0, "in": {"power": 0.5}}, {"t": 1, "in": {"power": 1}}]'
    assert read(content, map={"throttle": "in.power"}) == ([0, 1], [0.5, 1])


def test_columns_by_number_keep_the_first_row_of_a_file_without_a_header():
    assert read("0,5;9;0,25\n1,5;9;1\n", map={"t": 1, "throttle": "3"}) == ([0.5, 1.5], [0.25, 1])


def test_rows_are_chosen_by_line_and_the_others_need_not_be_readable():
    content = "title\nt,throttle\n0,x\n\n1,0.5\n2,1\ntotal,1,5\n"
    assert read(content, rows="4-6") == ([1, 2], [0.5, 1])


def test_a_single_column_keeps_the_spaces_in_its_header():
    assert read("Flight 3\nThrottle in pct\n50\n25\n", rate=1) == ([0, 1], [0.5, 0.25])


def test_a_rate_stands_in_for_times():
    assert read("throttle\n0.5\n1\n0\n", rate=4) == ([0, 0.25, 0.5], [0.5, 1, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ("t,throttle\n\n", "has no rows"),
        ("0,0.5\n1,1\n", "line 1: has no header.*<map t=N>"),
        (
            "title\n\nt,throttle\n0,0\n\n# note\n1,full\n",
            "line 7: throttle is 'full', not a number",
        ),
        ('t,throttle,note\n0,0,"a\nb"\n1,full\n', "line 4: throttle is 'full'"),
        ("t,throttle\nsoon,full\n1,0\n", "line 2: t is 'soon'.*<rows 3->"),
        ("t,throttle\n0,0\n#N/A,1\n2,0\n", "line 3: t is '#N/A'"),
        ("t,throttle\n0,0\n1,1\nTotal,1\n", "line 4: t is 'Total'.*<rows 2-3>"),
        ("t,throttle\n0,0\n1,0,5\n", "line 3: has more cells.*in quotes"),
        ("t,throttle\n0,0,5\n1,0,5\n", "line 2: has more cells"),
        ('t,throttle,note\n0,0,"oops\n1,1,x\n', "line 2: has a quote that is not closed"),
        ('t,throttle,note\n0,0,"\n1,1,"\n2,0,\n', "line 2: has a quote that is not closed"),
        ("t,throttle,Throttle\n0,0,1\n", "line 1: columns 2 and 3.*<map throttle=2>"),
        ("timestamp,throttle\n5,1\n", "seconds or in milliseconds.*<scale t=0.001>"),
        ("frame,throttle\n5,1\n", "counts frames.*<rate N>"),
        ('{"t": 0}\n\n{"t": 1,}\n', "line 3: is not valid JSON"),
        ('{"t": 0, "throttle": 0}\n\n{"t": 1, "throttle": NaN}\n', "line 3: .*not a finite"),
        ('[{"t": 0, "throttle": 0}, {"t": 1, "throttle": [1]}]', "record 2: throttle is"),
        ('[{"t": 0, "t": 1}]', "the key 't' twice"),
        ('[{"t": 0}, 5]', "record 2: is not a row"),
        ('{"a": [{"t": 0}], "b": [{"t": 0}]}', "several tables"),
        ('{"t": [0, 1], "throttle": [1]}', "different lengths"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("t," * 10_001 + "\n0,1\n", "limit of 10,000 columns", id="wide"),
        (b"PK\x03\x04....", "workbook.*Save it as CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0), "gzip"),
        (bytes(range(9)) * 50, "neither text nor Parquet"),
        pytest.param(parquet(PARQUET["float64"])[:-9], r"damaged \(cut off", id="cut"),
        pytest.param(parquet({"t": [0], "throttle": [[1]]}), "'throttle' holds list", id="list"),
    ],
)
def test_refusals_name_the_place_the_cause_and_the_remedy(content, message):
    with pytest.raises(LanderError, match=message) as caught:
        read(content)
    assert caught.value.where.startswith("table.csv") and caught.value.remedy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": {"throtle": 2}}, "Did you mean throttle"),
        ({"map": {"throttle": 3}}, "no column 3.*from 1 to 2"),
        ({"map": {"t": "throttl"}}, "Did you mean throttle"),
        ({"scale": {"t": -1}}, "reverse it"),
        ({"offset": {"t": float("inf")}}, "not finite"),
        ({"decimal": ";"}, "not a decimal mark"),
        ({"rows": "5"}, "not FIRST-LAST"),
        ({"rows": "9-"}, "selects nothing.*lines 2 to 4"),
        ({"rate": 50}, "cannot take effect: 't' gives the times"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(LanderError, match=message):
        read(CLEAN, **options)


def test_a_table_over_a_gigabyte_is_refused_unread():
    with write("huge.csv", CLEAN).open("r+b") as file:
        file.truncate(1_000_000_001)
    with pytest.raises(LanderError, match="over the limit of 1 GB"):
        read_table("huge.csv")
