"""pygame's sound channels. They follow the real time, which a replay outruns, so it asks none."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pygame

from lander_cli.hosts.python.session import Session


def replace(session: Session) -> None:
    mixer: Any = pygame.mixer
    real_channel, real_find, asked = mixer.Channel, mixer.find_channel, Counter[str]()
    session.on_frame.append(asked.clear)

    def heard(name: str, ask: Callable[[], Any], in_silence: Any) -> Any:
        """Each question of a frame has its own answer, since a game plays sounds between them."""
        asked[name] += 1
        return session.answer(
            f"pygame.mixer.{name}.{asked[name]}", ask if session.recording else lambda: in_silence
        )

    class Channel:
        def __init__(self, id: int) -> None:
            self._real = real_channel(id)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._real, name)

        def get_busy(self) -> Any:
            return heard("busy", self._real.get_busy, False)

    def if_free(find: Callable[[], Any]) -> Channel | None:
        found = find() if session.recording else real_channel(0)
        if not heard("free", lambda: found is not None, True):
            return None
        channel = Channel.__new__(Channel)
        channel._real = found
        return channel

    class Sound(mixer.Sound):  # type: ignore[misc]
        def play(self, *args: Any, **keywords: Any) -> Channel | None:
            play = super().play
            return if_free(lambda: play(*args, **keywords))

        def get_num_channels(self) -> Any:
            return heard("playing", super().get_num_channels, 0)

    mixer.find_channel = lambda force=False: if_free(lambda: real_find(force))
    for module in (pygame, mixer):
        for kind in (Channel, Sound):
            if hasattr(module, kind.__name__):
                setattr(module, kind.__name__, kind)
