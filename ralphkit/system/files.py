"""Writes and removes files safely, even in folders that an agent has changed."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(text.encode(errors="replace"))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as stream:
        stream.write(line + "\n")


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, even a read-only one. A missing path is not an error."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Go, for one, makes the folders of its cache read-only.
        path.chmod(0o700)
        for entry in path.iterdir():
            remove(entry)
        path.rmdir()


def remove_many(folder: Path) -> None:
    """Remove a large folder. Most of the time goes to waiting for the disk, so its leaf folders go in parallel."""
    with ThreadPoolExecutor(8) as threads:
        threads.map(remove, [Path(parent) for parent, folders, _ in os.walk(folder) if not folders])
    remove(folder)


def leads_out(root: Path, path: Path) -> bool:
    """Say whether a path is outside `root` once its symbolic links are followed."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def without_links_out(root: Path, name: str | Path) -> Path:
    """Return `root / name`, after deleting any symbolic link along that path that leads out of `root`.

    The runner is not sandboxed, so a link that a command has left must not send it anywhere else.
    """
    path = root
    for part in Path(name).parts:
        if (path := path / part).is_symlink() and leads_out(root, path):
            path.unlink()
    return path


def open_through_no_link(root: Path, path: Path, flags: int) -> int:
    """Open a path inside `root`, and raise OSError if any part of it is a symbolic link at that moment.

    With O_CREAT among the `flags`, missing folders are made too.
    """
    *folders, name = path.relative_to(root).parts or (".",)
    parent = os.open(root, os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for folder in folders:
            if flags & os.O_CREAT:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=parent)
            outer, parent = parent, os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(outer)
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=parent)
    finally:
        os.close(parent)


def lock_folder(descriptor: int, operation: int) -> bool:
    """Lock or unlock a folder without waiting, and return False only if another holder is in the way.

    Some network file systems cannot lock a folder at all.
    """
    try:
        fcntl.flock(descriptor, operation | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def clock_of(folder: Path) -> int:
    """Return the current time on a folder's file system, in nanoseconds. It can lag behind the system clock."""
    with TemporaryFile(dir=folder) as file:
        return os.fstat(file.fileno()).st_ctime_ns


def tree(path: Path) -> Iterator[Path]:
    """Yield a path and everything below it, without following symbolic links."""
    yield path
    for parent, folders, files in () if path.is_symlink() else os.walk(path):
        yield from (Path(parent, name) for name in (*folders, *files))


def has_changed_since(path: Path, moment: int) -> bool:
    """Say whether a path, or anything below it, has changed after `moment`, which is a time from `clock_of`."""
    return any(each.lstat().st_ctime_ns > moment for each in tree(path))
