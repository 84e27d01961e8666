"""Writes templates into a project without overwriting anything."""

import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

import yaml

from ralphkit.system.packaged import TEMPLATES, packaged, render_packaged


class Written(StrEnum):
    """Tells what became of a file: it was created, was identical already, or differed and was kept."""

    CREATED = "created"
    IDENTICAL = "identical"
    KEPT = "kept"


def render_folder(folder: str, name: str = "") -> dict[str, str]:
    """Render a folder of templates to texts by path. `name` fills in NAME in a path, and `name` in a .jinja file."""
    top = TEMPLATES / folder
    files = (file for file in top.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {
        path.removesuffix(".jinja").replace("NAME", name): (
            render_packaged(f"{folder}/{path}", name=name) if path.endswith(".jinja") else packaged(f"{folder}/{path}")
        )
        for path in sorted(file.relative_to(top).as_posix() for file in files)
    }


def yaml_scalar(text: str) -> str:
    style = '"' if "\n" in text else None
    return (
        yaml.safe_dump([text], width=sys.maxsize, allow_unicode=True, default_style=style).removeprefix("- ").rstrip()
    )


def write_missing(root: Path, files: Mapping[str, str]) -> dict[str, Written]:
    return {path: _write_if_missing(root / path, text.encode()) for path, text in files.items()}


def _write_if_missing(file: Path, content: bytes) -> Written:
    if file.exists() or file.is_symlink():
        return Written.IDENTICAL if file.is_file() and file.read_bytes() == content else Written.KEPT
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return Written.CREATED
