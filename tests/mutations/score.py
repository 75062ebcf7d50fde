"""The share of edits caught, given what survivors.toml says of those that were not."""

import tomllib
from collections import Counter

TARGET = 0.95
# What a listed survivor can change. The head of survivors.toml explains each.
HARMLESS = ("nothing", "speed", "error", "message")
MISSES = ("result", "unreachable")
CATCHES = ("difference", "refusal", "crash", "timeout")


def read_survivors(path):
    """Return each entry by its edit's id."""
    tables = tomllib.loads(path.read_text("utf-8")).values()
    entries = {id: entry for table in tables for id, entry in table.items()}
    for id, entry in entries.items():
        if entry.get("changes") not in HARMLESS + MISSES or not entry.get("why"):
            raise ValueError(f"{path}: {id} needs `why`, and `changes` in {HARMLESS + MISSES}")
    return entries


def fate(edit, trials, listed):
    """A survivor that is not listed counts as a miss."""
    how = trials[edit.id].how
    return how if how != "survived" else listed.get(edit.id, {}).get("changes", "unlisted")


def caught_of(fates):
    """Return how many edits were caught, and how many can change a result."""
    return sum(f in CATCHES for f in fates), sum(f not in HARMLESS for f in fates)


def share(fates):
    caught, counted = caught_of(fates)
    return f"{caught} of {counted}" + (f" ({100 * caught / counted:.1f}%)" if counted else "")


def summary(edits, trials, listed):
    fates = [fate(edit, trials, listed) for edit in edits]
    counts = Counter(fates)
    yield f"{len(edits)} edits; of those that can change a result, caught {share(fates)}"
    for title, names in (
        ("caught by", CATCHES),
        ("missed", (*MISSES, "unlisted")),
        ("harmless", HARMLESS),
    ):
        yield f"  {title}: " + ", ".join(f"{name} {counts[name]}" for name in names)
    for part_of in (lambda edit: edit.group, lambda edit: edit.file.rpartition("/")[0]):
        for part in sorted(set(map(part_of, edits))):
            own = [f for edit, f in zip(edits, fates, strict=True) if part_of(edit) == part]
            yield f"  {part}: {share(own)}"


def stale_entries(every_edit, trials, listed):
    ids = {edit.id for edit in every_edit}
    for id, entry in listed.items():
        if id not in ids:
            yield f"stale entry {id}: the code no longer has {entry['edit']}"
        elif id in trials and trials[id].how != "survived":
            yield f"stale entry {id}: {entry['edit']} is now caught"


def shortfall(edits, trials, listed):
    caught, counted = caught_of([fate(edit, trials, listed) for edit in edits])
    if caught < TARGET * counted or not counted:
        yield f"caught {caught} of {counted}, which is below {TARGET:.0%}"
