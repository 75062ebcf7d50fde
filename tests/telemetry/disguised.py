"""Simulated flights, logged under other names, units and axes, and with misleading company."""

from typing import NamedTuple

import numpy as np

from tests.telemetry.degraded import FLIGHTS, flown

LENGTHS = {"m": 1.0, "ft": 0.3048, "km": 1000.0, "cm": 0.01}
SPEEDS = {"m/s": 1.0, "ft/s": 0.3048, "km/h": 1 / 3.6, "cm/s": 0.01}
HEIGHTS = "altitude", "Alt", "height", "baro_alt", "AGL", "rel_alt", "h", "GPS altitude"
CLIMBS = {"vy": 1, "climb rate": 1, "VS": -1, "sink rate": -1, "vel_d": -1, "velocity": -1}
TROUBLES = "none", "none", "drift", "swing", "low hover", "ends in a hover", "other ground"


class Disguise(NamedTuple):
    columns: dict[str, np.ndarray]
    vy: float | None  # the true speed at touchdown; None if the craft never comes down
    how: str


def path_of(flight, trouble, random):
    """Return the times, heights and speeds, with a rest after the landing, and the true vy."""
    times, heights, speeds = (flight.arrays[name] for name in ("t", "altitude", "vy"))
    step, vy = 1 / random.choice([10, 20, 30]), flight.touchdown["vy"]
    if "hover" in trouble:
        # A smooth descent from 40 m to a hover. From a low one, it then sinks or drops.
        level = random.uniform(0.6, 2) if trouble == "low hover" else random.uniform(2, 15)
        times = np.arange(0, 30, 0.01)
        heights = level + (40 - level) * (1 + np.cos(np.pi * np.minimum(times / 20, 1))) / 2
        vy = None
        if trouble == "low hover":
            push = random.choice([0.3, 0.6, 4, 8])
            fall = np.linspace(0, (2 * level / push) ** 0.5, 200)
            times, heights = (
                np.append(times, 30 + fall),
                np.append(heights, level - push * fall**2 / 2),
            )
            vy = -((2 * level * push) ** 0.5)
        speeds = np.gradient(heights, times, edge_order=2)
    pad = random.uniform(1, 4) if heights[0] == 0 else 0.0
    t = np.arange(-pad, times[-1] + (0 if vy is None else random.uniform(2, 6)), step)
    flying = (t >= 0) & (t <= times[-1])
    return t + pad, np.interp(t, times, heights), np.interp(t, times, speeds) * flying, vy


def disguised(seed):
    random = np.random.default_rng([3, seed])
    trouble = random.choice(TROUBLES)
    t, true, speeds, vy = path_of(flown(seed % FLIGHTS), trouble, random)
    noise = random.choice([0, 0, 0.02, 0.1])
    heights = true + random.normal(0, noise, len(t))
    if trouble == "drift":
        heights += random.uniform(-0.02, 0.02) * true.max() * t / t[-1]
    elif trouble == "swing":
        heights += random.uniform(0.3, 2) * np.sin(random.uniform(2, 8) * t) * np.minimum(true, 1)
    elif trouble == "other ground":
        heights += random.choice([-1, 1, 20]) * random.uniform(5, 40)

    def named(name, values, units, stated):
        unit = random.choice(list(units)) if random.random() < 0.5 else next(iter(units))
        return {f"{name} ({unit})" if stated else name: values / units[unit]}

    def plain(name, values, units):
        return named(name, values, units, True) if random.random() < 0.5 else {name: values}

    columns = {"time (ms)": t * 1000} if random.random() < 0.3 else {"t": t}
    frame, has_speed = (
        random.choice(["named", "named", "named", "y", "z", "ned"]),
        random.random() < 0.6,
    )
    drift = {name: random.uniform(-30, 30) + random.uniform(-0.3, 0.3) * t for name in "ab"}
    if frame == "named":
        name = random.choice(list(CLIMBS))
        height, speed, sign, turn = random.choice(HEIGHTS), name, 1, CLIMBS[name]
        columns |= (
            {"x": drift["a"], "y": drift["b"]} if random.random() < 0.4 and name != "vy" else {}
        )
    else:
        height, sign = ("y", 1) if frame == "y" else ("z", 1 if frame == "z" else -1)
        speed, turn = f"v{height}", sign
        columns |= {"x": drift["a"], "z" if frame == "y" else "y": drift["b"]}
    if has_speed and random.random() < 0.25:  # only the speed's header gives the height's unit away
        columns |= named(height, sign * heights, LENGTHS, False)
        columns |= named(speed, turn * speeds, SPEEDS, True)
    else:
        columns |= plain(height, sign * heights, LENGTHS)
        columns |= plain(speed, turn * speeds, SPEEDS) if has_speed else {}
    decoys = {
        "altitude_msl (m)": true + 840 + random.normal(0, 0.5, len(t)),
        "target_altitude": np.maximum(true.max() - 3 * t, 0),
        "max_height": np.maximum.accumulate(true),
        "battery": 12.6 - 0.01 * t,
        "airspeed": np.hypot(speeds, 4),
    }
    columns |= {name: values for name, values in decoys.items() if random.random() < 0.3}
    if random.random() < 0.3:  # a land detector, which waits for a second
        columns["landed"] = 1 * (np.interp(t - 1, t, true) + true < 1e-9)
    order = random.permutation(list(columns))
    how = f"seed {seed}: {trouble}, noise {noise}, {', '.join(columns)}"
    return Disguise({str(name): columns[name] for name in order}, vy, how)
