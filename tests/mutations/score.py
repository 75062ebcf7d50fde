"""The share of edits that the references catch."""

from collections import Counter


def share(trials):
    caught = sum(trial.how != "survived" for trial in trials)
    return f"{caught} of {len(trials)} ({100 * caught / len(trials):.1f}%)"


def summary(edits, trials):
    """Every survivor counts as a miss, even an edit that can change no result."""
    counts = Counter(trials[edit.id].how for edit in edits)
    yield f"caught {share([trials[edit.id] for edit in edits])}"
    yield "  " + ", ".join(f"{how} {count}" for how, count in counts.most_common())
    for part_of in (lambda edit: edit.group, lambda edit: edit.file.rpartition("/")[0]):
        for part in sorted(set(map(part_of, edits))):
            yield f"  {part}: {share([trials[edit.id] for edit in edits if part_of(edit) == part])}"
