"""Pages that hold the player. Each is one file, whose policy lets it load nothing."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from lander_cli.flight.divergence import first_divergence
from lander_cli.flight.model import Flight
from lander_cli.hosts.loopback import policy_for
from lander_cli.playback.reels import Shelf

MAX_MEGABYTES = 20  # of the frames in a page for one flight
_HERE = Path(__file__).parent
_SCRIPTS = ("data.js", "diagram.js", "charts.js", "player.js")


def flight_page(flights: Mapping[str, Flight], title: str) -> bytes:
    """The flights are by their labels, and the last is the main one."""
    *others, main = flights.values()
    shelf = Shelf(MAX_MEGABYTES * 1e6)
    shelf.add("", flights, first_divergence(others[0], main) if len(others) == 1 else None)
    return page_from(_HERE / "flight.html", shelf, title=title)


def page_from(template: Path, shelf: Shelf, connects: bool = False, **values: Any) -> bytes:
    """Fill a template that extends base.html. A style and a script of its name are added."""
    css = _joined([_HERE / "player.css", template.with_suffix(".css")])
    js = _joined([*(_HERE / name for name in _SCRIPTS), template.with_suffix(".js")])
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, _HERE]),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["stem"] = lambda path: Path(path).stem
    templates.filters["parts"] = lambda path: re.split(r"(?<=[/\\])", path)
    templates.filters["arrows"] = lambda text: text.replace(" -> ", " → ")
    policy = policy_for(css, js) + "; connect-src 'self'" * connects
    data = Markup(json.dumps(shelf.contents()).replace("<", "\\u003c"))
    own = {"policy": policy, "css": Markup(css), "js": Markup(js), "data": data}
    return templates.get_template(template.name).render(own | values).encode(errors="replace")


def _joined(paths: Sequence[Path]) -> str:
    return "\n".join(path.read_text("utf-8") for path in paths if path.exists())
