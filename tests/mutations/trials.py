"""Tries edits in copies of the package, each in a process of its own.

A reference file that never runs an edit's line cannot be changed by it. So only the others are
verified, cheapest first, up to the first that fails.
"""

import compileall
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from py_compile import PycInvalidationMode
from queue import SimpleQueue
from typing import NamedTuple

from tests.mutations import child
from tests.mutations.edits import FOLDERS, digest, edited

# A file has hung when it takes this many times its usual CPU time, and these seconds more.
SLOWER, SPARE_SECONDS = 20, 5.0
LONGEST_WAIT = 600  # seconds on the clock, for a process that no limit on CPU time ends

if os.name == "posix":
    PROCESSES = multiprocessing.get_context("forkserver")
    PROCESSES.set_forkserver_preload(
        [
            *("numpy", "pandas", "pyarrow.compute", "pyarrow.csv", "pyarrow.parquet"),
            *("pydantic.main", "pydantic.fields", "pydantic.functional_validators"),
            *("pydantic._internal._generate_schema", "pydantic.type_adapter", "tomli"),
            *("importlib.metadata", "pyarrow.pandas_compat", "charset_normalizer", child.__name__),
        ]
    )
else:
    PROCESSES = multiprocessing.get_context("spawn")


class Trial(NamedTuple):
    how: str  # survived; or caught by a difference, refusal, crash or timeout
    detail: str = ""


class Bench:
    """A copy of the package for each job, in the folder `scratch`, and the reference files."""

    def __init__(self, package, replays, scratch, jobs=1):
        self.replays, self.jobs, self._copies = replays, jobs, SimpleQueue()
        for job in range(jobs):
            copy = Path(scratch, str(job), package.name).resolve()
            shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__"))
            # Checked by hash: an edit often leaves a file's size, and its time in seconds, alike.
            compileall.compile_dir(
                copy, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH
            )
            self._copies.put(copy)
        # The lines that a file runs are kept until these change. If a change elsewhere makes it run
        # more, an edit there is not tried on it, which can only lower the score.
        files = sorted(path for folder in FOLDERS for path in (copy / folder).rglob("*.py"))
        self._code = digest(sys.version, *(path.read_bytes() for path in files))
        self.costs, self.lines = {}, {}

    def survey(self, cache):
        """See that the unedited package passes, and which lines each reference file runs."""
        costs = self._unedited(child.costs, self.replays)
        if failing := [str(path) for path, seconds in costs.items() if seconds is None]:
            sys.exit(f"These fail without any edit: {', '.join(failing)}")
        self.costs = dict(sorted(costs.items(), key=lambda item: item[1]))
        known = json.loads(cache.read_text()) if cache.exists() else {}

        def lines_run(path):
            beside = sorted(path.parent.glob(f"{path.stem}.*"))
            key = digest(self._code, *(each.read_bytes() for each in beside))
            return key, known.get(key) or self._unedited(child.lines_run, path)

        found = list(self.map(lines_run, self.costs))
        cache.write_text(json.dumps(dict(found)))
        self.lines = {path: lines for path, (_, lines) in zip(self.costs, found, strict=True)}

    def map(self, function, items):
        pool = ThreadPoolExecutor(self.jobs)
        try:
            yield from pool.map(function, items)
        finally:
            pool.shutdown(cancel_futures=True)

    def reaching(self, edit):
        """Return the reference files that run an edit's statement, cheapest first."""
        statement = set(edit.statement)
        return [
            p for p, run in self.lines.items() if statement.intersection(run.get(edit.file, ()))
        ]

    def trial(self, edit):
        limits = [(p, SLOWER * self.costs[p] + SPARE_SECONDS) for p in self.reaching(edit)]
        if not limits:
            return Trial("survived", "no reference file runs it")
        with self._copy(edit) as copy:
            answer, status = in_process(copy, child.first_failure, limits)
        if answer:
            return Trial(*answer)
        hung = status is None or (os.name == "posix" and status == -signal.SIGPROF)
        return Trial("timeout") if hung else Trial("crash", f"exit status {status}")

    def plain_trial(self, edit):
        """Run the command itself on every reference file, to check the shortcuts of `trial`."""
        command = [sys.executable, "-m", "lander_cli", "verify", self.replays, "--jobs", "1"]
        seconds = SLOWER * sum(self.costs.values()) + 10 * SPARE_SECONDS
        with self._copy(edit) as copy:
            options = {"cwd": copy.parent, "env": os.environ | {"LANDER_JIT": "0"}}
            try:
                done = subprocess.run(command, capture_output=True, timeout=seconds, **options)
            except subprocess.TimeoutExpired:
                return Trial("timeout")
        if done.returncode == 0:
            return Trial("survived")
        return Trial("difference" if done.stdout else "crash", f"exit status {done.returncode}")

    def _unedited(self, job, *arguments):
        with self._copy() as copy:
            answer, status = in_process(copy, job, *arguments)
        if answer is None:
            sys.exit(f"Without any edit, verifying {arguments[0]} ended with status {status}.")
        return answer

    @contextmanager
    def _copy(self, edit=None):
        copy = self._copies.get()
        file = copy / (edit.file if edit else "__init__.py")
        source = file.read_bytes()
        try:
            if edit:
                file.write_bytes(edited(source, edit))
            yield copy
        finally:
            file.write_bytes(source)
            self._copies.put(copy)


def in_process(package, job, *arguments):
    """Return the job's answer, or None; and the exit status, or None if it had to be ended."""
    ours, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=child.main, args=(theirs, package.parent, job, *arguments))
    process.start()
    theirs.close()
    with ours:
        if not ours.poll(LONGEST_WAIT):
            process.kill()
            process.join()
            return None, None
        try:
            answer = ours.recv()
        except EOFError:
            answer = None
    process.join()
    return answer, process.exitcode
