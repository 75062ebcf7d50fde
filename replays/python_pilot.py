"""Sinks ever more slowly as the ground nears."""


def guide(mission):
    hover = mission.physics.gravity / mission.physics.max_accel

    def step(state):
        wanted = -0.6 - 0.5 * state.altitude
        throttle = hover + mission.params["gain"] * (wanted - state.vy)
        return {"throttle": min(max(throttle, 0.0), 1.0), "attitude": 0.0}

    return step
