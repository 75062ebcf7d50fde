"""A whole `lander run` against merely importing the libraries that it cannot do without."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.figures import Figure, best_seconds
from tests.support import ROOT


def measure():
    # Installing does this for the libraries. A clone may run where Python writes no bytecode.
    compileall.compile_dir(ROOT / "lander_cli", quiet=1)
    with tempfile.TemporaryDirectory() as folder:

        def command(*words):
            return lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)

        run, imports = best_seconds(
            command(Path(sys.executable).with_name("lander"), "run", "apollo11"),
            command(sys.executable, "-c", "import numpy, pyarrow.parquet, typer"),
            rounds=15,
        )
    detail = f"{run * 1000:.0f} ms against {imports * 1000:.0f} ms"
    yield Figure("`lander run apollo11` over the imports", run / imports, detail, at_most=1.8)
