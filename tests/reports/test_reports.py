import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from PIL import Image

import lander_cli as lander
from lander_cli.cli.verdicts import _say_overview
from lander_cli.comparison.differences import EngineWarned, NotCompared
from lander_cli.reports.github import annotations
from lander_cli.reports.overview import overview_of
from tests.support import fly, write

HEAVY = ("--set", "physics.gravity=2.5")
FILES = ("--junit", "j.xml", "--markdown", "s.md", "--html", "p.html")
HOSTILE = "</script><b>=1+1 [red]|`*_$a$ [x](y) \x1b[2J\n::error::%0A"
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\n", "\\n")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def rendered(markdown):
    return Page(
        MarkdownIt().enable(["table", "strikethrough"]).render(Path(markdown).read_text("utf-8"))
    )


@pytest.fixture
def flights():
    fly(start__y=2.5).save("r/a/same.parquet")
    fly(start__y=2.5, name=HOSTILE).save("r/b/same.parquet")
    fly(start__y=1.5).save("r/still.parquet")


def test_every_format_from_verify_keeps_a_name_as_text(cli, flights):
    write("r/junk.parquet", "junk")
    assert cli("verify", "r", *HEAVY, *FILES).status == 2

    suite = ElementTree.parse("j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "3", "1"]
    assert len({case.get("name") for case in suite}) == 4
    failure = suite.findall("testcase/failure")[1]
    assert "LANDED -> CRASHED" in failure.get("message")
    assert "frame 1 " in failure.get("message")
    assert SHOWN in failure.text

    summary = rendered("s.md")
    assert SHOWN in summary.text
    assert (summary.tags.count("td"), {"a", "b", "em", "script"} & set(summary.tags)) == (16, set())

    page = Page(Path("p.html").read_text("utf-8"))
    assert SHOWN in page.text
    assert (page.tags.count("script"), "b" in page.tags, page.sources) == (2, False, ["data:,"])
    assert page.tags.count("option") == 3 + 7  # the flights, and the speeds


def test_a_name_stays_text_in_the_terminal_and_out_of_exports(cli, flights):
    for line in ("show", "replay"):
        assert cli(line, "r/b/same.parquet").out.startswith(f"{SHOWN}: LANDED")
    assert "\x1b" not in cli("diff", "r/a/same.parquet", "r/b/same.parquet").out
    cli("export", "r/b/same.parquet", "-o", "f.csv")
    assert "=" not in Path("f.csv").read_text()
    assert cli("show", "r/b/same.parquet", "--json").json["name"] == HOSTILE


def test_check_diff_and_report_write_the_same_formats(cli, flights):
    fly(start__y=9).save("other.parquet")
    write("v.json", cli("verify", "r/a", *HEAVY, "--json").out)
    for line in (
        ("check", "other.parquet"),
        ("diff", "r/still.parquet", "other.parquet"),
        ("report", "v.json"),
    ):
        assert cli(*line, *FILES).status == 1
        assert "CRASHED" in ElementTree.parse("j.xml").find(".//failure").get("message")
        assert "CRASHED" in rendered("s.md").text
        assert "canvas" in Page(Path("p.html").read_text("utf-8")).tags
    fly(start__y=2.4).save("r/a/same.parquet")
    cli("report", "v.json", "--html", "p.html")
    assert "cannot be played" in Path("p.html").read_text("utf-8")


def test_annotations_appear_only_in_github_actions_and_spare_json(cli, flights, monkeypatch):
    assert "::error" not in cli("verify", "r", *HEAVY).out
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert len(re.findall(r"(?m)^::error file=r", cli("verify", "r", *HEAVY).out)) == 3
    result = cli("verify", "r", *HEAVY, "--json")
    assert (result.json["passed"], result.err.count("::error file=")) == (False, 3)


def copied(result, path, *differences):
    return replace(result, comparison=replace(result.comparison, path=path).plus(*differences))


def many(count, path="flight-{}.parquet"):
    report = lander.verify(fly(start__y=2.5), overrides={"physics.gravity": 2.5})
    results = (copied(report.results[0], path.format(k)) for k in range(count))
    return replace(report, results=tuple(results))


def test_annotations_are_escaped_and_never_more_than_ten():
    lines = annotations(overview_of(many(30, "a,b:100%{}")))
    assert len(lines) == 10
    assert lines[0].startswith("::error file=a%2Cb%3A100%250,title=")
    assert ("%0A" in lines[0], "\n" in lines[0]) == (True, False)
    assert "21 more flights failed" in lines[-1]


def test_equal_paths_get_distinct_test_names():
    lander.write_report(many(2, "twin\x00"), junit="j.xml")
    names = [case.get("name") for case in ElementTree.parse("j.xml").iter("testcase")]
    assert names == ["twin\\x00", "twin\\x00 (2)"]


def test_ten_thousand_failures_stay_readable_and_within_what_ci_takes(capsys):
    report = many(10_000, "é" * 200 + "{}")
    lander.write_report(report, junit="j.xml", markdown="s.md")
    assert Path("s.md").stat().st_size < 2**20
    assert Path("j.xml").stat().st_size < 30e6
    assert len(ElementTree.parse("j.xml").findall(".//failure")) == 10_000
    assert "9,900 more" in rendered("s.md").text
    _say_overview(overview_of(report), everything=False)
    out = capsys.readouterr().out
    assert len(out.splitlines()) < 70
    assert "LANDED -> CRASHED (10,000)" in out


def test_plot_overlays_flights_and_marks_the_limits(cli, flights):
    assert cli("plot", "r", "-o", "p.svg").status == cli("plot", "r", "-o", "again.svg").status == 0
    svg = Path("p.svg").read_text("utf-8")
    assert svg == Path("again.svg").read_text("utf-8")
    ElementTree.fromstring(svg)
    for text in (
        "Altitude (m)",
        "Vertical speed",
        "Tilt",
        "Throttle",
        "Fuel",
        "limit 2",
        "limit 10",
    ):
        assert f"<!-- {text}" in svg
    assert svg.count(".parquet: LANDED") == 3

    lander.plot(lander.load("r/b/same.parquet"), "p.png")
    colours = {colour for _, colour in Image.open("p.png").convert("RGB").getcolors(2**20)}
    assert {(0x00, 0x72, 0xB2), (0x1B, 0x8A, 0x3F)} <= colours  # the path, and the pad
    assert cli("plot", "r", "-o", "p.jpg").status == 2


def test_the_step_summary_is_added_to_and_other_files_are_replaced(cli, flights, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(write("step.md", "Built in 3 s").absolute()))
    write("other.md", "Built in 3 s")
    for name in ("step.md", "other.md"):
        cli("verify", "r", "--markdown", name)
        cli("check", "r", "--markdown", name)
    step, other = rendered("step.md"), rendered("other.md")
    assert step.text.startswith("Built in 3 s\n")
    assert (step.tags.count("h3"), other.tags.count("h3"), "Built" in other.text) == (2, 1, False)


def test_a_step_summary_that_is_nearly_full_stays_within_its_limit(monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(write("step.md", "x" * 890_000)))
    lander.write_report(many(100, "é" * 1500 + "{}"), markdown="step.md")
    assert 890_000 < Path("step.md").stat().st_size < 2**20


@pytest.mark.parametrize("has_git", [True, False])
def test_annotations_give_paths_from_the_repositorys_root(cli, monkeypatch, has_git):
    fly(start__y=2.5).save(flight := Path("repo/game/r/a.parquet").absolute())
    if has_git:
        Path("repo/.git").mkdir()
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path("." if has_git else "repo").absolute()))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.chdir("repo/game")
    for path in ("r", "../game/r", flight):
        assert "::error file=game/r/a.parquet," in cli("verify", path, *HEAVY).out


def test_every_format_counts_what_was_skipped_in_flights_that_passed(capsys):
    report = lander.verify(fly(start__y=2.5))
    results = [copied(report.results[0], f"f{k}") for k in range(3000)]
    results[-40:] = [
        copied(r, r.path, NotCompared("no data", ("fuel", "angle"))) for r in results[-40:]
    ]
    results[-3:] = [copied(r, r.path, EngineWarned(("its clock is off",))) for r in results[-3:]]
    report = replace(report, results=tuple(results))
    lander.write_report(report, junit="j.xml", markdown="s.md", html="p.html")
    _say_overview(overview_of(report), everything=False)
    for text in (
        capsys.readouterr().out,
        ElementTree.parse("j.xml").findtext("testsuite/system-out"),
        rendered("s.md").text,
        Page(Path("p.html").read_text("utf-8")).text,
        "\n".join(annotations(overview_of(report))),
    ):
        assert "40 flights (f2960, f2961 and 38 more): not compared, for lack of data: fuel" in text
        assert "3 flights (f2997, f2998 and f2999): its clock is off" in text
