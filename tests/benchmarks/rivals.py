"""What benchmarks compare with: Gymnasium's own LunarLander.

Gymnasium is installed on first use, with Box2D and moviepy, into `.nox/gymnasium`. To use another
environment, name its interpreter in LANDER_GYMNASIUM_PYTHON.
"""

import os
import subprocess
import venv

from tests.support import ROOT


def gymnasium_python():
    if given := os.environ.get("LANDER_GYMNASIUM_PYTHON"):
        return given
    home = ROOT / ".nox" / "gymnasium"
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (home / "ready").exists():
        venv.create(home, clear=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "gymnasium[box2d]>=1.2", "moviepy"]
        subprocess.run(install, check=True)
        (home / "ready").touch()
    return python


def last_number(*command):
    quiet = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=quiet)
    return float(result.stdout.split()[-1])
