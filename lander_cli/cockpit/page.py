"""The one page, with its style and script inside it."""

import base64
import hashlib
from pathlib import Path

_SOURCE = Path(__file__)


def page() -> tuple[str, str]:
    """Return the page's HTML, and a content security policy that allows only its own style and
    script.
    """
    html, css, js = (_SOURCE.with_suffix(s).read_text("utf-8") for s in (".html", ".css", ".js"))
    html = html.replace("<style></style>", f"<style>{css}</style>")
    html = html.replace('<script type="module"></script>', f'<script type="module">{js}</script>')
    policy = (
        f"default-src 'none'; style-src {_digest(css)}; script-src {_digest(js)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return html, policy


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
