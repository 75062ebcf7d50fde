"""A pilot for the engine beside it: lean towards the pad, and sink more slowly near it."""

PAD_X, PAD_Y = 10.0, 3.9  # where the craft's centre is when it stands on the pad


def land(mission):
    def step(state):
        away, height = state.x - PAD_X, state.y - PAD_Y
        lean = max(-22.0, min(22.0, -3.0 * away - 11.0 * state.vx))
        sink = 0.45 + 0.45 * max(height - 0.6 * abs(away), 0.0)
        turn = 0.0 if state.legs else 0.17 * (lean - state.angle) - 0.09 * state.spin
        throttle = 0.0 if state.legs else -sink - state.vy
        return {"throttle": max(0.0, min(1.0, throttle)), "turn": max(-1.0, min(1.0, turn))}

    return step
