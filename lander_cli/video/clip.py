"""A video, a picture or a page in memory, which a notebook displays."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape

from lander_cli.files import PathLike, suffix_of, write_bytes

MAX_MEGABYTES = 50  # a notebook stores it in its own file, a third larger


@dataclass(frozen=True)
class Clip:
    """What `render` returns when it is given no output: the bytes of an `.mp4` or a `.png`.

    From `player`, it is an `.html` page.
    """

    data: bytes
    suffix: str

    def save(self, path: PathLike) -> None:
        """Write it to a file.

        Args:
            path: A name that ends in this clip's `suffix`.
        """
        suffix_of(path, (self.suffix,))
        write_bytes(path, self.data)

    def __repr__(self) -> str:
        return f"<Clip: {self.suffix}, {len(self.data):,} bytes>"

    def _repr_png_(self) -> bytes | None:
        return self.data if self.suffix == ".png" else None

    def _repr_html_(self) -> str | None:
        if self.suffix == ".png":
            return None
        if self.suffix == ".html":
            return (
                '<iframe sandbox="allow-scripts" style="width: 100%; height: 820px; border: 0" '
                f'srcdoc="{escape(self.data.decode())}"></iframe>'
            )
        return (
            '<video controls autoplay loop muted playsinline style="max-width: 100%" '
            f'src="data:video/mp4;base64,{b64encode(self.data).decode()}"></video>'
        )
