"""The project's checks. `nox` runs what CI runs; `nox -s benchmarks` measures.

Sessions use the environment that nox itself runs in, which the README's test command fills from
`requirements.lock`. Those tagged `elsewhere` seek the same bits on other Pythons, libraries and
processors, and make what they need under `.nox`.
"""

import shutil
import sys
import sysconfig
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["ruff", "mypy", "imports", "tests", "replays"]

OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"  # the newest that every dependency has wheels for


def module(session: nox.Session, *arguments: str) -> None:
    session.run(sys.executable, "-m", *arguments)


@nox.session
def ruff(session: nox.Session) -> None:
    """Lint all code, and check its formatting."""
    module(session, "ruff", "check", ".")
    module(session, "ruff", "format", "--check", ".")


@nox.session
def mypy(session: nox.Session) -> None:
    """Check the source's types, strictly."""
    module(session, "mypy")


@nox.session
def imports(session: nox.Session) -> None:
    """Check that imports run one way."""
    name = "lint-imports.exe" if sys.platform == "win32" else "lint-imports"
    session.run(str(Path(sysconfig.get_path("scripts"), name)))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after `--` go to pytest."""
    module(session, "pytest", *(session.posargs or ["-q", "-n", "auto"]))


@nox.session
def replays(session: nox.Session) -> None:
    """Hold today's physics and limits against the reference flights."""
    session.env.update(LANDER_CACHE_DIR=str(Path(".nox/compiled").resolve()), LANDER_JIT="1")
    module(session, "lander_cli", "verify", "replays")  # compiled, or no sweep uses vector lanes
    module(session, "lander_cli", "check", "replays")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run every benchmark, or those named after `--`. Let nothing else run meanwhile."""
    module(session, "tests.benchmarks", *session.posargs)


@nox.session
def mutations(session: nox.Session) -> None:
    """Count the edits to the physics that `verify replays` catches. `-- --help` lists options."""
    module(session, "tests.mutations", *session.posargs)


@nox.session
def game_edits(session: nox.Session) -> None:
    """Measure `verify --since` and `--search` on the example games. `-- --help` lists options."""
    module(session, "tests.game_edits", *session.posargs)


@nox.session(venv_backend="venv")
def lock(session: nox.Session) -> None:
    """Write requirements.lock anew from pyproject.toml."""
    session.install("uv")
    session.run(
        *("uv", "pip", "compile", "pyproject.toml", "--all-extras"),
        *("--group", "dev", "--group", "benchmarks"),
        *("--universal", "--python-version", "3.11", "--no-annotate", "--quiet"),
        *("--custom-compile-command", "nox -s lock", "--output-file", "requirements.lock"),
        *session.posargs,
    )


# Each has a virtual environment only to hold uv, which fills the one that is put to the test.
elsewhere = nox.session(venv_backend="venv", tags=["elsewhere"])


@elsewhere
@nox.parametrize("version", [OLDEST_PYTHON, NEWEST_PYTHON], ids=[OLDEST_PYTHON, NEWEST_PYTHON])
def pythons(session: nox.Session, version: str) -> None:
    """Seek the same bits on this Python, with the locked libraries. `-- tests` also runs pytest."""
    python = new_environment(session, version)
    install(session, python, "-r", "requirements.lock", "-e", ".")
    examine(session, python)


@elsewhere
def oldest(session: nox.Session) -> None:
    """Seek the same bits with the oldest libraries allowed. `-- tests` also runs pytest."""
    examine(session, resolved_environment(session, OLDEST_PYTHON, "lowest-direct"))


@elsewhere
def newest(session: nox.Session) -> None:
    """Seek the same bits with the newest Python and libraries. `-- tests` also runs pytest."""
    examine(session, resolved_environment(session, NEWEST_PYTHON, "highest"))


@nox.session(tags=["elsewhere"])
def generic(session: nox.Session) -> None:
    """Seek the same bits from code compiled for a processor with no extensions."""
    bare = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    same_bits(session, [sys.executable], ["1"], "--cpu", "generic", **bare)


@elsewhere
def arm64(session: nox.Session) -> None:
    """Seek the same bits on an emulated ARM64. `-- compiled` also compiles there, slowly."""
    if session.posargs not in ([], ["compiled"]):
        session.error("The only argument that this session takes is `compiled`.")
    qemu = shutil.which("qemu-aarch64-static") or shutil.which("qemu-aarch64")
    if not (qemu and shutil.which("apt-get") and shutil.which("dpkg-deb")):
        session.error("This needs Debian 12 or later, with its package qemu-user-static.")
    root, libraries = arm64_root(session), emptied(session, "libraries")
    python = (root / "usr/bin/python3").resolve()
    session.install("uv")
    session.run(
        *("uv", "pip", "install", "--quiet", "--target", libraries, "--only-binary", ":all:"),
        *("--python-platform", "aarch64-manylinux_2_36"),
        *("--python-version", python.name.removeprefix("python")),
        *("-r", "pyproject.toml", "--constraints", "requirements.lock"),
    )
    command = [qemu, "-L", root, python, "-s"]
    modes = ["0", "1"] if session.posargs else ["0"]
    same_bits(session, command, modes, "--machine", "aarch64", PYTHONPATH=str(libraries))


def same_bits(
    session: nox.Session, python: list[str | Path], modes: list[str], *options: str, **env: str
) -> None:
    """Hold a Python against the reference flights, and against sweeps that nox's own one flies."""
    sweeps, check = emptied(session, "sweeps") / "hashes.json", ("-m", "tests.same_bits")
    session.run(sys.executable, *check, "--record", sweeps, env={"LANDER_JIT": "0"}, external=True)
    # An empty cache, so that no code that was compiled some other way can be found.
    env["LANDER_CACHE_DIR"] = str(emptied(session, "compiled"))
    for mode in modes:
        command = (*python, *check, "--sweeps", sweeps, *options)
        session.run(*command, env=env | {"LANDER_JIT": mode}, external=True)


def examine(session: nox.Session, python: Path) -> None:
    same_bits(session, [python], ["0", "1"])
    if session.posargs:
        session.run(python, "-m", "pytest", "-q", *session.posargs, external=True)


def resolved_environment(session: nox.Session, version: str, resolution: str) -> Path:
    """The project at one end of its bounds, with the newest test tools that suit that."""
    python, pins = new_environment(session, version), emptied(session, "pins") / "pins.txt"
    session.run(
        *("uv", "pip", "compile", "pyproject.toml", "--all-extras", "--quiet", "--no-annotate"),
        *("--python", python, "--resolution", resolution, "--output-file", pins),
    )
    session.log(" ".join(line for line in pins.read_text().splitlines() if line[0] != "#"))
    install(session, python, "-r", pins, "-e", ".", "--group", "dev")
    return python


def new_environment(session: nox.Session, version: str) -> Path:
    """The interpreter of an empty environment: from a Python that is installed, or conda-forge."""
    session.install("uv")
    find = ("uv", "python", "find", "--system", "--no-project", version)
    answer = session.run(*find, silent=True, stderr=None, success_codes=[0, 1, 2])
    if not (base := str(answer).strip()):
        if not shutil.which("micromamba"):
            session.error(f"This needs Python {version} on the PATH, or micromamba to fetch it.")
        prefix = folder(session, "python")
        shutil.rmtree(prefix, ignore_errors=True)
        session.run(
            *("micromamba", "create", "--quiet", "--yes", "--prefix", prefix),
            *("--override-channels", "--channel", "conda-forge", f"python={version}"),
            external=True,
        )
        base = str(prefix)
    home = emptied(session, "environment")
    session.run("uv", "venv", "--quiet", "--python", base, home)
    return home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def install(session: nox.Session, python: Path, *requirements: str | Path) -> None:
    session.run("uv", "pip", "install", "--quiet", "--python", python, *requirements)


def arm64_root(session: nox.Session) -> Path:
    """Debian's Python for ARM64, unpacked. The system's own packages and lists stay as they are."""
    apt, root = emptied(session, "apt"), emptied(session, "root")
    for name in ("lists/partial", "archives/partial"):
        (apt / name).mkdir(parents=True)
    (apt / "status").touch()
    (apt / "apt.conf").write_text(f"""
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "arm64";
APT::Architectures {{ "arm64"; }};
APT::Install-Recommends "false";
Dir::State "{apt}";
Dir::State::status "{apt}/status";
Dir::Cache "{apt}";
""")
    get = ("apt-get", "--config-file", apt / "apt.conf", "-qq")
    session.run(*get, "update", external=True)
    session.run(*get, "install", "--download-only", "python3", "libstdc++6", external=True)
    for package in sorted(apt.glob("archives/*.deb")):
        session.run("dpkg-deb", "--extract", package, root, external=True, log=False)
    if not (root / "lib").exists():  # since Debian 13, packages leave this link to the installer
        (root / "lib").symlink_to("usr/lib")
    return root


def folder(session: nox.Session, name: str) -> Path:
    return Path(session.create_tmp(), name).resolve()


def emptied(session: nox.Session, name: str) -> Path:
    path = folder(session, name)
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    return path
