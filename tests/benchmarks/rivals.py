"""What benchmarks compare with: Gymnasium's own LunarLander, and EnvPool's.

Each is installed on first use, into `.nox/gymnasium` and `.nox/envpool`. To use another
environment, name its interpreter in LANDER_GYMNASIUM_PYTHON or LANDER_ENVPOOL_PYTHON.
"""

import os
import subprocess
import venv

from tests.support import ROOT


def gymnasium_python():
    return _python_with("gymnasium", "gymnasium[box2d]>=1.2", "moviepy")


def envpool_python():
    return _python_with("envpool", "envpool")


def _python_with(name, *packages):
    if given := os.environ.get(f"LANDER_{name.upper()}_PYTHON"):
        return given
    home = ROOT / ".nox" / name
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (home / "ready").exists():
        venv.create(home, clear=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", *packages]
        subprocess.run(install, check=True)
        (home / "ready").touch()
    return python


def last_number(*command):
    quiet = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=quiet)
    return float(result.stdout.split()[-1])
