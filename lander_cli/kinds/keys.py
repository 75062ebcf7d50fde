"""The keys that every kind answers to, by their `code`."""

from collections.abc import Iterable

UP, DOWN = ("ArrowUp", "KeyW"), ("ArrowDown", "KeyS")
LEFT, RIGHT = ("ArrowLeft", "KeyA"), ("ArrowRight", "KeyD")


def holding(codes: Iterable[str], **controls: float) -> dict[str, dict[str, float]]:
    """Each of these keys, bound to the same controls."""
    return {code: dict(controls) for code in codes}


def left_and_right(control: str) -> dict[str, dict[str, float]]:
    return holding(LEFT, **{control: -1.0}) | holding(RIGHT, **{control: 1.0})
