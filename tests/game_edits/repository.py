"""A git repository for a test or a measurement."""

import subprocess


def git(*words):
    who = "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"
    return subprocess.run(["git", *who, *words], check=True, capture_output=True).stdout


def commit(folder="."):
    for words in ("init", "-q"), ("add", "-A"), ("commit", "-qm", "first"):
        git("-C", folder, *words)
