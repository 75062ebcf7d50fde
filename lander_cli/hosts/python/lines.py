"""Which lines of a pygame game have run, from coverage.py."""

import ast
import json
from collections.abc import Callable
from pathlib import Path

import coverage


def measure(folder: Path, output: str) -> Callable[[], None]:
    """Begin to measure. Return what writes the lines."""
    meter = coverage.Coverage(data_file=None, config_file=False, source=[str(folder)])
    meter.clear_exclude()
    meter.set_option("run:disable_warnings", ["no-data-collected", "module-not-measured"])
    meter.start()

    def write() -> None:
        meter.stop()
        data, files = meter.get_data(), {}
        for file in filter(data.lines, data.measured_files()):
            _, statements, _, missing, _ = meter.analysis2(file)
            ends = _ends_in(Path(file))
            code = {first: range(first, ends.get(first, first) + 1) for first in statements}
            files[Path(file).relative_to(folder).as_posix()] = {
                "code": [line for lines in code.values() for line in lines],
                "run": [line for first in code.keys() - set(missing) for line in code[first]],
            }
        Path(output).write_text(json.dumps(files))

    return write


def _ends_in(file: Path) -> dict[int, int]:
    """Return the last line of each statement, or of its head if it has a body."""
    ends = {}
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.stmt):
            heads = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
            last = max((each.end_lineno or 0 for each in heads), default=node.lineno)
            ends[node.lineno] = (
                last if hasattr(node, "body") or hasattr(node, "cases") else node.end_lineno or last
            )
    return ends
