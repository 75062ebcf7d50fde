"""What the shell offers at Tab. With no offer, it falls back on the names of files."""

import os


def missions(incomplete: str) -> list[str]:
    from lander_cli.missions.catalogue import builtin_missions

    names = [name for name in builtin_missions() if name.startswith(incomplete)]
    if not names:
        return []
    with os.scandir() as entries:
        return names + [e.name for e in entries if e.name.endswith(".toml") or e.is_dir()]


def keys(incomplete: str) -> list[str]:
    """Return the keys of every kind, since finding a flight's own kind would mean opening it."""
    from lander_cli.missions.schema import all_keys
    from lander_cli.physics import KINDS, kind_named

    found = {key for name in KINDS for key, _ in all_keys(kind_named(name).settings)}
    return sorted(found - {key.rpartition(".")[0] for key in found})
