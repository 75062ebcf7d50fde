"""A small game for the tests: a ball that falls, bounces once, and has a score.

Its argument is a file of Python that is run first, to change or break it.
"""

import json
import os
import sys
import time  # noqa: F401 (for the argument)

GRAVITY, BOUNCE, POINTS, HARDEST = 2.0, 0.5, 1, 9.0
columns = {"vy": "m/s", "score": ""}
controls = {"throttle": [0, 1], "strafe": [-1, 1]}
flights = 0


def edit(row):
    return row


def say(row):
    print(json.dumps(row), flush=True)


with open(sys.argv[1]) as file:  # noqa: PTH123
    exec(file.read())
with open("pids", "a") as file:  # noqa: PTH123
    print(os.getpid(), file=file)
say({"protocol": 2, "columns": columns, "controls": controls})
for line in sys.stdin:
    message = json.loads(line)
    if mission := message.get("start"):
        dt, params, frame, bounced = 1 / mission["sim"]["rate"], mission["params"], 0, False
        now = {"t": 0, "x": 0.0, "y": params.get("height", 4.0), "vy": 0.0, "score": 0}
        flights += 1
        with open("mission.json", "w") as file:  # noqa: PTH123
            json.dump(mission, file)
        say(edit(dict(now)))
        continue
    for values in zip(*message["step"].values(), strict=True):
        given, frame, said = dict(zip(message["step"], values, strict=True)), frame + 1, {}
        now["vy"] += (4 * given["throttle"] - GRAVITY) * dt
        now["y"] += now["vy"] * dt
        now["x"] += (given["strafe"] + params.get("wind", 0)) * dt
        now["t"], now["score"] = frame * dt, now["score"] + POINTS
        if now["y"] <= 0:
            said = {"event": "contact"}
            if bounced or -now["vy"] > HARDEST:
                said |= (
                    {"outcome": "LANDED", "reason": "at rest"}
                    if bounced
                    else {"outcome": "CRASHED", "reason": "too hard"}
                )
        say(edit(now | said))
        if "outcome" in said:
            break
        if said:
            now["y"], now["vy"], bounced = 0.0, -BOUNCE * now["vy"], True
