"""`python -m tests.same_bits`: does this interpreter give the same bits as the one that flew first?

It is stricter than `lander verify`, which also passes a flight that is merely close. Set LANDER_JIT
to 0 or 1. It needs only lander's own dependencies; the sessions in noxfile.py run it elsewhere.
"""

import argparse
import json
import os
import platform
import sys
from pathlib import Path

import lander_cli as lander
from lander_cli.physics import KINDS

REPLAYS = Path(__file__).parent.parent / "replays"
# What no stored flight goes through: the distributions, and flights stepped side by side.
SWEEPS = {
    "starts": ("apollo11", 70, ["start.vx=normal(0,8)", "start.x=uniform(60,340)"]),
    "terrains": ("apollo11", 8, ["seed=uniform(0,1000000)"]),
    "laps": ("racer", 3, ["weather.wetness=uniform(0,1)"]),
    "legs": ("arcade", 6, ["physics.gust_seed=uniform(0,1000000)", "legs.friction=uniform(0.1,1)"]),
}


def flight_faults(folder):
    """`verify` replays the controls, and also makes the terrain and flies the autopilots anew."""
    results = lander.verify(folder).results
    for result in results:
        if result.status != "identical":
            detail = result.error or result.first_divergence or result.changed_keys
            yield f"{result.path} is {result.status}: {detail}"
    kinds = {lander.load(r.path).mission.kind for r in results if r.stored_outcome}
    yield from (f"no flight is of the kind {kind}" for kind in KINDS if kind not in kinds)
    print(f"{sum(r.status == 'identical' for r in results)} of {len(results)} flights identical")


def sweep_hashes():
    return {
        name: lander.sweep(mission, cases, vary=vary).hash
        for name, (mission, cases, vary) in SWEEPS.items()
    }


def sweep_faults(expected):
    differing = [name for name, digest in sweep_hashes().items() if digest != expected[name]]
    yield from (f"the sweep of {name} differs" for name in differing)
    print(f"{len(SWEEPS) - len(differing)} of {len(SWEEPS)} sweeps identical")


def compiled_for():
    """The processor that numba made code for, with any added features; None if it never loaded."""
    if "numba" not in sys.modules:
        return None
    from numba.core.registry import cpu_target

    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return f"{name} with {features.count('+')} extensions" if features else name


def setting_faults(machine, cpu):
    """Identical bits prove nothing if they were not made the way that was asked for."""
    target = compiled_for()
    how = f"compiled for {target}" if target else "interpreted"
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {how}")
    if os.environ.get("LANDER_JIT") != ("1" if target else "0") or cpu not in (None, target):
        yield f"the physics was {how}, with LANDER_JIT={os.environ.get('LANDER_JIT', '')}"
    if machine not in (None, platform.machine()):
        yield f"this machine is {platform.machine()}, not {machine}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=Path, help="only write the sweeps' hashes to this file")
    parser.add_argument("--sweeps", type=Path, help="also hold the sweeps against such a file")
    parser.add_argument("--machine", help="the architecture that this must be")
    parser.add_argument("--cpu", help="the processor that numba must compile for")
    options = parser.parse_args()
    if options.record:
        options.record.write_text(json.dumps(sweep_hashes()))
        return
    faults = list(flight_faults(REPLAYS))
    if options.sweeps:
        faults += sweep_faults(json.loads(options.sweeps.read_text()))
    faults += setting_faults(options.machine, options.cpu)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
