import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.machine import cores
from lander_cli.numerics.jit import Job
from lander_cli.numerics.jit.cache import processor
from tests.support import ROOT, python, write

KERNEL = """
from lander_cli.numerics.jit import Entry

@Entry
def twice(x):
    return 2.0 * x

print(twice(1.5))
"""


def test_numbas_own_switch_turns_compiling_off():
    script = "import lander_cli as lander; print(lander.run('hop').hash)"
    done = python("-c", script, NUMBA_DISABLE_JIT="1", LANDER_JIT="1")
    assert (done.stdout.strip(), done.stderr) == (lander.run("hop").hash, "")


def test_a_folder_named_coverage_beside_the_users_code_does_not_stop_compiling():
    write("coverage/index.html", "")
    done = python(write("kernel.py", KERNEL), LANDER_JIT="1")
    assert (done.stdout, done.stderr) == ("3.0\n", "")


def slow_entry(rounds=2000, factor="2.0", comment=""):
    """Write a module whose entry point takes about 0.1 ms to interpret, and calls a helper."""
    write(
        "slow.py",
        f"""
from lander_cli.numerics.jit import Entry, inlined
FACTOR = {factor}  # {comment}
def unused(): return {comment!r}

@inlined
def helper(x):
    return FACTOR * x

@Entry
def work(x):
    total = 0.0
    for _ in range({rounds}):
        total += helper(x)
    return total
""",
    )


def run(script, **settings):
    """Run a script beside that module, with a cache of its own. Return what it prints."""
    head = "import os, sys, time\nfrom lander_cli.numerics.jit import *\nfrom slow import work\n"
    path = os.pathsep.join([str(Path.cwd()), str(ROOT)])
    own = {"LANDER_CACHE_DIR": "cache", "LANDER_JIT": "", "PYTHONPATH": path}
    done = python("-B", "-c", head + script, **own | settings)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def cached():
    return {path: path.stat().st_mtime_ns for path in Path("cache").rglob("*.gz")}


def test_the_cache_goes_by_what_an_entry_point_uses_and_by_its_types():
    slow_entry()
    assert run("print(work(1))", LANDER_JIT="1") == "4000.0"
    first = cached()
    slow_entry(comment="a remark, and a function that it does not call")
    assert (run("print(work(1))", LANDER_JIT="1"), cached()) == ("4000.0", first)
    assert run("print(work(1.25))", LANDER_JIT="1") == "5000.0"
    slow_entry(factor="3.0")
    assert (run("print(work(1))", LANDER_JIT="1"), len(cached())) == ("6000.0", 3)


def test_a_damaged_cache_is_repaired_and_an_unwritable_one_does_no_harm():
    slow_entry()
    run("work(1.0)", LANDER_JIT="1")
    (path,) = cached()
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert run("print(work(1.0))", LANDER_JIT="1") == "4000.0"
    assert gzip.decompress(path.read_bytes())
    assert run("print(work(1.0))", LANDER_JIT="1", LANDER_CACHE_DIR="slow.py/cache") == "4000.0"


def test_a_middling_job_loads_cached_code_but_never_compiles_and_ignores_another_processors():
    def uses_numba(steps, **settings):
        script = f"work.expect({steps}); work(1.0); print('numba' in sys.modules)"
        return run(script, **settings) == "True"

    slow_entry()
    assert not uses_numba(30_000)
    assert uses_numba(10**7)
    assert uses_numba(30_000)
    assert not uses_numba(3000)
    assert not uses_numba(10**7, LANDER_JIT="0")
    (path,) = cached()
    path.rename(path.with_name(path.name.replace(processor(), "another")))
    assert not uses_numba(30_000)


@pytest.mark.skipif(cores() < 2, reason="needs a spare core")
def test_endless_work_goes_on_while_another_process_compiles():
    slow_entry()
    script = """
from lander_cli.numerics.jit import compiler
compiler.compile_entry, results = None, set()
while not work.is_loaded: results.add(work(0.1))
print(results == {work(0.1)})
"""
    assert run(script) == "True"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["sys.exit()", "os.kill(os.getpid(), 9)"])
def test_the_compiling_process_ends_with_its_parent(ending):
    write("stuck.py", "import time; time.sleep(600)")
    # The pipe's reader sees its end only once no process holds it.
    script = f"""
import os, subprocess, sys
from lander_cli.numerics.jit import background
subprocess.DEVNULL = None
def work(): pass
work.__module__ = "stuck"
background.start([(work, ())])
print(background.is_busy(), flush=True)
{ending}
"""
    settings = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path.cwd()), str(ROOT)])}
    done = subprocess.run(
        [sys.executable, "-c", script], env=settings, capture_output=True, timeout=60
    )
    assert (done.stdout, done.stderr) == (b"True\n", b"")


def test_while_one_process_compiles_another_interprets():
    slow_entry()
    script = """
from lander_cli.numerics.jit.cache import Stored
with Job(workers=999).item(0):
    with Stored(work.__wrapped__, (1.0,)).lock(0):
        work.expect(300_000)
        print(work(1.0), work.is_loaded)
    work.expect(300_000)
    print(work(1.0), work.is_loaded)
"""
    assert run(script).split() == ["4000.0", "False", "4000.0", "True"]


def test_a_process_that_keeps_the_lock_holds_up_no_other_for_ever():
    slow_entry()
    script = """
from lander_cli.numerics.jit.cache import Stored
work._compiles_in = 0.01
with Stored(work.__wrapped__, (1.0,)).lock(0), force_mode(True):
    print(work(1.0), work.is_loaded)
"""
    assert run(script) == "4000.0 True"


def test_an_interrupt_in_a_call_back_from_llvm_is_not_lost():
    slow_entry()
    script = """
from numba.core.codegen import JITCodeLibrary
def interrupt(*_): raise KeyboardInterrupt
JITCodeLibrary._object_compiled_hook = interrupt
try: work(1.0)
except KeyboardInterrupt: print("interrupted")
"""
    assert run(script, LANDER_JIT="1") == "interrupted"


def test_numba_that_was_switched_off_from_python_is_not_used():
    slow_entry()
    script = "import numba; numba.config.DISABLE_JIT = True; print(work(1.0), work.is_loaded)"
    assert run(script, LANDER_JIT="1") == "4000.0 False"


def test_the_work_ahead_is_judged_from_the_items_done():
    def ahead(**keywords):
        job = Job(**keywords)
        for left in (101, 100):
            with job.item(left):
                job.charge("entry", 0.5)
        with job.item(99):
            return job.ahead("entry", 0.0), job.ahead("another", 0.0)

    assert ahead(alike=True) == (33.0, 0.0)
    assert ahead(alike=True, workers=3) == (11.0, 0.0)
    assert ahead() == (4.0, 0.0)


def test_a_small_sweep_on_a_new_machine_compiles_nothing_and_has_the_same_bits(monkeypatch):
    sweep = "lander.sweep('apollo11', 40, vary=['start.vx=uniform(-5,5)']).hash"
    script = f"import sys, lander_cli as lander; print({sweep}, 'numba' in sys.modules)"
    done = python("-c", script, LANDER_JIT="", LANDER_CACHE_DIR="cache")
    monkeypatch.setenv("LANDER_JIT", "1")
    assert done.stdout.split() == [eval(sweep), "False"]
