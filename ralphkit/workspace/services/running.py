"""Keeps the folders of a workspace's services, so that whatever a killed run has left of them can be ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from ralphkit.sandbox.container import end_containers_in
from ralphkit.system.files import remove
from ralphkit.system.process.strays import end_processes_of

PID_FILE = "service.pid"
_LINK_TO_PUBLIC_FOLDER = "public"


class RunningServices:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._templates: dict[object, Path] = {}

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Yield an empty folder for one service, and remove it afterwards. The service itself sees only its parts."""
        folder = self._new_folder()
        try:
            yield folder
        finally:
            _remove(folder)

    def public_folder(self, scratch: Path) -> Path:
        """Make a folder that lasts as long as `scratch`, and that can be handed to another user."""
        (link := scratch / _LINK_TO_PUBLIC_FOLDER).symlink_to(mkdtemp(prefix="ralphkit-", dir="/tmp"))
        return link.resolve()

    def template(self, key: object) -> Path:
        """Return the place to keep a copy of a server's first data. It does not exist until the caller makes it."""
        if key not in self._templates:
            self._templates[key] = self._new_folder() / "data"
        return self._templates[key]

    def stop(self) -> int:
        """End whatever is left of any service, remove all of their data, and return the number of processes."""
        ended = sum(map(end_processes_of, self._folder.glob(f"*/{PID_FILE}")))
        end_containers_in(self._folder)
        for folder in self._folder.glob("*"):
            _remove(folder)
        self._templates.clear()
        return ended

    def _new_folder(self) -> Path:
        if self._folder.is_file():
            self._folder.unlink()
        self._folder.mkdir(parents=True, exist_ok=True)
        return Path(mkdtemp(prefix="", dir=self._folder))


def _remove(scratch: Path) -> None:
    if (link := scratch / _LINK_TO_PUBLIC_FOLDER).is_symlink():
        remove(link.readlink())
    remove(scratch)
