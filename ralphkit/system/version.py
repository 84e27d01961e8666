"""Identifies the installed ralphkit exactly, since two installs from git can differ under one version number."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def exact_version() -> str:
    """Return the version number, followed by a hash of the package's source code."""
    package = Path(__file__).parent.parent
    files = sorted(file for file in package.rglob("*.py") if "templates" not in file.relative_to(package).parts)
    return f"{version('ralphkit')}+{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:8]}"
