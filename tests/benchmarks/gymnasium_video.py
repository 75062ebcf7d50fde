"""Prints the pictures a second of Gymnasium's RecordVideo. `bench_video` runs this file in an
environment of its own, since moviepy holds Pillow back."""

import tempfile
import time

import gymnasium
from gymnasium.envs.box2d.lunar_lander import heuristic


def pictures_a_second(folder, episodes):
    """Times all but flying: drawing each 600×400 picture, and writing each episode's MP4."""
    plain = gymnasium.make("LunarLander-v3")
    drawn = gymnasium.make("LunarLander-v3", render_mode="rgb_array")
    filmed = gymnasium.wrappers.RecordVideo(drawn, folder, lambda _: True, disable_logger=True)
    seconds = []
    for env in (plain, filmed):
        pictures, start = 0, time.perf_counter()
        for seed in range(episodes):
            (state, _), over = env.reset(seed=seed), False
            pictures += 1
            while not over:
                state, _, ended, cut, _ = env.step(heuristic(env, state))
                pictures, over = pictures + 1, ended or cut
        env.close()
        seconds.append(time.perf_counter() - start)
    return pictures / (seconds[1] - seconds[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pictures_a_second(f"{scratch}/warm-up", 1)
        print(pictures_a_second(f"{scratch}/timed", 4))
