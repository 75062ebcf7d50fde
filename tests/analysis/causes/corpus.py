"""Flights of the toy engine, and the causes that lander finds between two builds of it."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

import lander_cli as lander
from lander_cli.analysis.causes.api import diagnose
from lander_cli.analysis.causes.inquiry import compared_clue
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import key_changes
from lander_cli.flight.origin import EngineRun, FromTable
from lander_cli.flight.tolerance import Tolerance
from lander_cli.physics import kind_named
from tests.analysis.causes.toy_engine import play
from tests.support import mission

FRAMES = 150
ROCKET = {"dry_mass": 900, "max_thrust": 6000, "exhaust_speed": 2500}


def plan(seed, /, **keys):
    """A mission with a random start, and controls that change every half second or so."""
    draw = random.Random(seed)
    start = {"y": (8, 100), "vx": (-8, 8), "vy": (-5, 1), "angle": (-25, 25)}
    keys = {f"start__{name}": draw.uniform(*span) for name, span in start.items()} | keys
    keys = {"name": f"f{seed}", "sim__rate": 30, "sim__max_time": FRAMES / 30} | keys
    throttle, turn = [], []
    while len(turn) < FRAMES:
        hold = draw.randint(5, 25)
        throttle += [draw.choice([0.0, draw.uniform(0, 0.2)])] * hold
        turn += [draw.choice([0.0, draw.uniform(-0.6, 0.6)])] * hold
    flown = mission(**keys)
    return flown, flown.model_dump(), {"throttle": throttle, "turn": turn}


@cache
def twelve():
    return [plan(seed) for seed in range(12)]


def flight_of(planned, without=(), **edits):
    flown, document, controls = planned
    rows, kind = list(play(document, controls, FRAMES, **edits)), kind_named("lander")
    frames = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    frames["state"] = np.where(frames["state"] == "LANDED", 3, 1).astype(np.int8)
    frames["frame"] = np.arange(len(rows))
    frames |= {name: np.array([*values, 0.0][: len(rows)]) for name, values in controls.items()}
    verdict = kind.judge(flown, frames, events := kind.find_events(frames))
    if edits.get("soft") and rows[-1]["state"] == "LANDED":
        good = -rows[-1]["vy"] < edits["soft"]
        verdict = replace(verdict, outcome="LANDED" if good else "CRASHED")
    frames = {name: values for name, values in frames.items() if name not in without}
    return lander.Flight(flown, frames, verdict, FromTable(engine=EngineRun()), events=events)


def causes_between(before, after):
    """What `diff` finds, without the files."""
    examined = []
    for old, new in zip(before, after, strict=True):
        result = compare_flights(old.name, old, new, Tolerance())
        result = result.plus(*key_changes(old.mission, new.mission))
        clue = None if result.passed else compared_clue(result, old, new, Tolerance())
        examined.append((result, clue))
    return diagnose(examined)[2]


def causes_of(edits, stock=None, plans=None, without=()):
    """The causes between a stock build and one with further edits, by term."""
    plans, stock = plans or twelve(), stock or {}
    builds = ([flight_of(p, without, **knobs) for p in plans] for knobs in (stock, stock | edits))
    return {cause.term: cause for cause in causes_between(*builds)}
