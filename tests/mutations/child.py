"""What runs in a fresh process, on a copy of the package. Only here is lander imported."""

import gc
import os
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path

from tests.mutations.edits import FOLDERS

MOST_BYTES = 4 * 2**30  # so that an edit that allocates without end fails alone


def main(pipe, copy, job, *arguments):
    """Send back what `job` returns, with the package in the folder `copy`."""
    gc.freeze()  # or collections would visit, and so copy, all that the parent had imported
    os.environ.update(LANDER_JIT="0", PYDANTIC_DISABLE_PLUGINS="1")
    sys.path.insert(0, str(copy))
    if os.name == "posix":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    import lander_cli

    assert Path(lander_cli.__file__).is_relative_to(copy), "the wrong package was imported"
    _interpret_lanes_too()
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 (an edit may warn without end)
    pipe.send(job(*arguments))


def _interpret_lanes_too():
    """Only compiled sweeps use vector lanes, and compiling each edit would take too long."""
    from lander_cli.numerics.jit import Entry

    is_ready = Entry.is_ready

    def with_lanes(entry, *args):
        if entry.__wrapped__.__name__.startswith("finish_"):
            entry._compiled = entry.interpreted
            return True
        return is_ready(entry, *args)

    Entry.is_ready = with_lanes


def first_failure(limits):
    """Verify each path in turn, within its seconds of CPU. Returns how one failed, and which."""
    for path, seconds in limits:
        if os.name == "posix":
            signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        try:
            failed = [result for result in verify(path).results if not result.passed]
        except Exception as error:
            return "crash", f"{Path(path).name}: {type(error).__name__}"
        if failed:
            how = "refusal" if failed[0].status == "error" else "difference"
            return how, f"{Path(failed[0].path).name}: {failed[0].status}"
    return "survived", ""


def costs(folder):
    """Return the seconds of CPU that each reference file takes, or None for one that fails."""
    from lander_cli.flight.discovery import find_flights

    seconds = {}
    for path in find_flights(folder, missions=True):
        start, passed = time.process_time(), verify(path).passed
        seconds[path] = time.process_time() - start if passed else None
    return seconds


def lines_run(path):
    """Return the lines of each file that run, imports included, when this alone is verified."""
    import lander_cli

    package, unseen, seen = Path(lander_cli.__file__).parent, {}, defaultdict(list)
    folders = tuple(str(package / folder) for folder in FOLDERS)

    def on_line(frame, event, argument):
        _, left = unseen[id(frame.f_code)]
        if frame.f_lineno in left:
            left.remove(frame.f_lineno)
            seen[frame.f_code.co_filename].append(frame.f_lineno)
        return on_line if left else None

    def on_call(frame, event, argument):
        code = frame.f_code
        if not code.co_filename.startswith(folders):
            return None
        if id(code) not in unseen:  # the code is kept too, so that its id is never used again
            unseen[id(code)] = code, {line for *_, line in code.co_lines() if line}
        return on_line(frame, event, argument)

    sys.settrace(on_call)
    verify(path)
    sys.settrace(None)
    return {Path(file).relative_to(package).as_posix(): lines for file, lines in seen.items()}


def verify(path):
    import lander_cli

    return lander_cli.verify(path)
