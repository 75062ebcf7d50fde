"""Where attempts and tunings are saved. Nothing there is ever replaced."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from lander_cli.files import check_writable, reserved_path, unused_path, write_bytes
from lander_cli.flight.model import Flight

OnSaved = Callable[[Flight, Path], None]
OnConfig = Callable[[Path], None]


class Logbook:
    def __init__(
        self, output: Path, on_saved: OnSaved | None = None, on_config: OnConfig | None = None
    ) -> None:
        check_writable(unused_path(output))
        self._output, self._on_saved, self._on_config = output, on_saved, on_config
        self._waiting: deque[Flight] = deque()
        self.saved: list[Path] = []

    def save(self, *flights: Flight) -> None:
        """Save these flights.

        One that cannot be written is kept, and the next call tries it again.
        """
        self._waiting += flights
        while self._waiting:
            with reserved_path(self._output) as path:
                self._waiting[0].save(path)
            flight = self._waiting.popleft()
            self.saved.append(path)
            if self._on_saved:
                self._on_saved(flight, path)

    def save_tuning(self, config: str) -> Path:
        """Save a config, and return its path.

        Its name starts with an underscore, so `verify` expects no flight for it.
        """
        with reserved_path(self._output.with_name(f"_{self._output.stem}-tuning.toml")) as path:
            write_bytes(path, config.encode())
        if self._on_config:
            self._on_config(path)
        return path
