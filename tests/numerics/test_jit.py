from pathlib import Path

import lander_cli as lander
from tests.support import python, write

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


def test_a_damaged_cache_is_repaired(tmp_path):
    def log():
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
        done = python(kernel, LANDER_JIT="1", **settings)
        assert done.stdout.endswith("3.0\n")
        return done.stdout

    kernel = write("kernel.py", KERNEL)
    assert "data saved" in log()
    for path in Path("cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:20])
    assert "data saved" in log()
    assert "data loaded" in log()


def test_a_middling_job_loads_cached_code_but_never_compiles():
    counting = "import sys; from lander_cli.numerics import jit; jit.count_steps(int(sys.argv[1]))"
    kernel = write("kernel.py", f"{counting}\n{KERNEL}\nprint('numba' in sys.modules)")

    def uses_numba(steps, **settings):
        done = python(kernel, str(steps), **{"LANDER_JIT": "", "NUMBA_CACHE_DIR": ""} | settings)
        value, used = done.stdout.split()
        assert value == "3.0"
        return used == "True"

    assert not uses_numba(299_999)
    assert uses_numba(300_000)
    assert uses_numba(30_000), "the name of numba's index changed: numerics/jit.py"
    assert not uses_numba(29_999)
    assert not uses_numba(30_000, LANDER_JIT="0")
    assert not uses_numba(30_000, NUMBA_CACHE_DIR="elsewhere")
