"""The program's version, which every flight records, and a digest of its code."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.1.0"


@cache
def code_digest() -> str:
    """Hash every source and built-in mission, so that two installations can be told apart."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    names = (path.relative_to(package) for path in package.rglob("[!.]*"))
    for name in sorted(name.as_posix() for name in names if name.suffix in (".py", ".toml")):
        digest.update(f"{name}\0".encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
