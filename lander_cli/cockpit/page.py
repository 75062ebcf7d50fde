"""The one page, with its style and script inside it."""

from pathlib import Path

from lander_cli.hosts.loopback import policy_for

_SOURCE = Path(__file__)


def page() -> tuple[str, str]:
    """Return the page's HTML, and a content security policy that allows only its own style and
    script.
    """
    html, css, js = (_SOURCE.with_suffix(s).read_text("utf-8") for s in (".html", ".css", ".js"))
    html = html.replace("<style></style>", f"<style>{css}</style>")
    html = html.replace('<script type="module"></script>', f'<script type="module">{js}</script>')
    return html, policy_for(css, js)
