"""`python -m tests.benchmarks [NAME...]` runs `measure()` in each `bench_NAME.py`."""

import sys
from importlib import import_module
from pathlib import Path

from tests.support import hear_ctrl_c

hear_ctrl_c()
names = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*"))]
missed = 0
for name in sys.argv[1:] or names:
    print(f"{name}:", flush=True)
    for figure in import_module(f"tests.benchmarks.bench_{name}").measure():
        print(f"  {figure}", flush=True)
        missed += not figure.met
sys.exit(1 if missed else 0)
