"""What each key does while it is held, by its `code`, unless a mission's `[keys]` rebinds it."""

_UP, _DOWN = ("ArrowUp", "KeyW"), ("ArrowDown", "KeyS")
_LEFT, _RIGHT = ("ArrowLeft", "KeyA"), ("ArrowRight", "KeyD")


def _bind(*codes: str, **controls: float) -> dict[str, dict[str, float]]:
    return {code: dict(controls) for code in codes}


DEFAULT_KEYS = {
    "lander": _bind(*_UP, "Space", *_DOWN, throttle=1.0)
    | _bind(*_LEFT, turn=-1.0)
    | _bind(*_RIGHT, turn=1.0)
    | _bind("KeyE", throttle_step=0.5)
    | _bind("KeyQ", throttle_step=-0.5)
    | _bind("KeyZ", strafe=-1.0)
    | _bind("KeyX", strafe=1.0),
    "rover": _bind(*_UP, throttle=1.0)
    | _bind(*_DOWN, brake=1.0)
    | _bind(*_LEFT, steer=-1.0)
    | _bind(*_RIGHT, steer=1.0)
    | _bind("KeyR", throttle=-1.0)
    | _bind("Space", handbrake=1.0),
    "bodies": _bind(*_LEFT, move=-1.0) | _bind(*_RIGHT, move=1.0),
}
