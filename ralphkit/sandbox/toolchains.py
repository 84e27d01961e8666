"""The programs that a user has installed for themselves, which a sandbox shows without the rest of their home."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ralphkit.languages import ALL_LANGUAGES

# A read-only root would show more: other homes, disks, and the sockets under /run.
SYSTEM = tuple(map(Path, "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /nix /snap".split()))  # noqa: SIM905
_SIGNS_OF_AN_INSTALLATION = ("lib", "libexec", "pyvenv.cfg")
_SIGNS_OF_A_PROJECT = (".git", ".env")
_MOST_LINKS = 10


def is_of_the_system(path: Path) -> bool:
    return any(map(path.is_relative_to, SYSTEM))


@cache
def toolchains(path: str, checkout: Path) -> tuple[Path, ...]:
    """For that value of PATH."""
    homes = [Path(os.environ[name]) for name in ALL_LANGUAGES.toolchain_variables if os.environ.get(name)]
    homes += [Path.home() / name for name in ALL_LANGUAGES.toolchain_folders]
    folders = [Path(entry) for entry in path.split(os.pathsep)]
    folders = [folder for folder in folders if folder.is_absolute() and _may_be_shown(folder, checkout)]
    own = [folder for folder in folders if folder.is_relative_to(Path.home()) or not is_of_the_system(folder)]
    links = [entry for folder in {*own, Path("/usr/local/bin")} for entry in _entries(folder) if entry.is_symlink()]
    found = {*homes, *(part for folder in own for part in _installation(folder)), *needs_of(links, checkout)}
    return tuple(sorted(each for each in found if _may_be_shown(each, checkout)))


def needs_of(programs: Iterable[Path], checkout: Path) -> set[Path]:
    """Each program with what it was installed with, and the same for each link on the way to it."""
    found = set()
    for program in programs:
        for step in _steps(program):
            is_installed = step.parent.name in ("bin", "shims") or "node_modules" in step.parts
            found |= {*_installation(step.parent)} if is_installed else {step}
            # The Python of a virtual environment, as pipx and uv make one, lives elsewhere.
            if os.access(step.parent.parent / "pyvenv.cfg", os.F_OK) and step.name != "python":
                found |= {part for each in _steps(step.with_name("python")) for part in _installation(each.parent)}
    outside = (each for each in found if each.is_relative_to(Path.home()) or not is_of_the_system(each))
    return {each for each in outside if _may_be_shown(each, checkout)}


def _installation(folder: Path) -> Iterator[Path]:
    """A folder of programs, or all that is around it where that looks like their installation."""
    prefix = folder.parent
    if packages := [each for each in (folder, *folder.parents) if each.name == "node_modules"]:
        yield packages[-1]
    elif folder.name == "shims":
        yield from (folder, prefix)
    elif folder.name != "bin" or not _has_any(prefix, _SIGNS_OF_AN_INSTALLATION):
        yield folder
    elif prefix == Path.home() / ".local" or _has_any(prefix, _SIGNS_OF_A_PROJECT):  # The rest of it is private.
        yield from (folder, prefix / "lib", prefix / "libexec")
    else:
        yield from (folder, prefix)


def _has_any(folder: Path, names: Iterable[str]) -> bool:
    return any(os.access(folder / name, os.F_OK) for name in names)


def _steps(program: Path) -> Iterator[Path]:
    with suppress(OSError):  # The last is no link.
        for _ in range(_MOST_LINKS):
            yield program
            program = Path(os.path.normpath(program.parent / program.readlink()))


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _may_be_shown(path: Path, checkout: Path) -> bool:
    return os.access(path, os.F_OK) and not any(each.is_relative_to(path) for each in (Path.home(), checkout))
