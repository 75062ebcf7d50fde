"""The manual's examples run, and its links lead somewhere."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.video.options import DEFAULTS
from tests.support import ROOT, write

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def test_the_readmes_tour(cli):
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    tour = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("lander ")]
    assert len(tour) > 5
    assert [cli(*words).status for words in tour] == [0] * len(tour)


def test_the_tutorial_step_by_step(cli):
    """Its TOML blocks are written, its commands run, and its text is what they printed."""
    page, printed = (ROOT / "docs" / "tutorial.md").read_text("utf-8"), ""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language == "toml":
            path = Path(block.partition("\n")[0].split()[-1])
            write(path, (path.read_text("utf-8") if "# add to" in block else "") + block)
        elif language == "sh":
            printed = ""
            for line in block.splitlines():
                result = cli(*shlex.split(line, comments=True)[1:])
                assert (result.status, result.err) == (int(line.endswith("# exits 1")), "")
                printed += result.out.replace("\\", "/")
        else:
            assert [line for line in block.splitlines() if line not in printed] == []
    assert {".gif", ".mp4", ".png", ".html"} <= {path.suffix for path in Path().iterdir()}


@pytest.mark.parametrize("page", ["docs/missions.md", "docs/pilots.md"])
def test_a_pages_files_and_commands_work(cli, page):
    for block in (*blocks(page, "toml"), *blocks(page, "python")):
        write(block.partition("\n")[0].split()[-1], block)
    for line in "".join(blocks(page, "sh")).splitlines():
        result = cli(*shlex.split(line)[1:])
        assert (result.status, result.err) == (0, "")


SHORT = ("--set", "sim.max_time=3")
# For each page, the commands that make the files which its examples take for granted.
GIVEN = {
    "bodies": [],
    "gate": [
        ("new", "replays/mine.toml"),
        ("new", "drop.toml"),
        ("run", "hop", "-o", "flights/hop.parquet"),
    ],
    "legs": [],
    "reports": [],
    "rover": [],
    "sweeps": [],
    "themes": [("run", "apollo11", *SHORT)],
    "video": [
        ("run", "hop", *SHORT, "-o", "replays/hop.parquet"),
        ("run", "hop", *SHORT, "-o", "flights/hop.parquet"),
    ],
}


@pytest.mark.parametrize("page", GIVEN)
def test_a_pages_commands_run_as_they_are_written(cli, page, monkeypatch):
    for suffix in DEFAULTS:  # which only spares time
        monkeypatch.setitem(DEFAULTS, suffix, ((192, 120), 2.0))
    assert {cli(*words).status for words in GIVEN[page]} <= {0}
    lines = "".join(blocks(f"docs/{page}.md", "sh")).replace("\\\n", "").splitlines()
    assert lines
    for line in lines:
        result = cli(*shlex.split(line, comments=True)[1:])
        assert result.status == line.endswith("# exits 1"), result.err


def test_the_painters_example_fills_a_picture():
    (block,) = blocks("docs/development.md", "python")
    exec(block, names := {"flight": lander.run("apollo11")})
    assert names["rgb"].shape == (540, 960, 3) and names["rgb"].std() > 10


def test_ci_runs_the_readmes_test_command():
    command = (ROOT / ".ci" / "run").read_text().splitlines()[-1]
    assert f"{command}\n" in blocks("README.md", "sh")


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/sweeps.md", "docs/gymnasium.md"]
)
def test_python_examples_run_and_store_a_flight(page, tmp_path):
    for block in blocks(page, "python"):
        exec(block, {})
    assert list(tmp_path.glob("*.parquet"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_their_anchors_exist(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def public_functions():
    for name in lander.__all__:
        value = getattr(lander, name)
        if inspect.isfunction(value):
            yield value
        elif inspect.isclass(value) and name in ("Flight", "Mission", "Report", "Sweep"):
            members = inspect.getmembers(value, inspect.isfunction)
            yield from (f for n, f in members if n[0] != "_" and "lander_cli" in f.__module__)


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda f: f.__qualname__)
def test_a_public_function_describes_each_parameter(function):
    described = re.findall(r"(?m)^    (\w+): ", inspect.getdoc(function))
    assert set(described) == inspect.signature(function).parameters.keys() - {"self"}
