"""The speed of a batch of environments. As a script it prints EnvPool's, on one thread."""

import sys
import time

import numpy as np


def speed(envs, lanes, seconds=2.0):
    """Steps a second of processor time under random actions, once the episodes have spread out."""
    actions = list(np.random.default_rng(0).integers(4, size=(2003, lanes)))
    envs.reset()
    for each in actions[:300]:
        envs.step(each)
    start, steps = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        for _ in range(20):
            envs.step(actions[(steps := steps + 1) % len(actions)])
    return lanes * steps / spent


if __name__ == "__main__":
    import envpool

    count = int(sys.argv[1])
    print(speed(envpool.make_gymnasium("LunarLander-v3", num_envs=count, num_threads=1), count))
