"""Chooses a package's manager, in the version that the project has pinned, and installs from its lock file."""

import re
import shutil

from ralphkit.languages.node.scripts import MANAGERS
from ralphkit.languages.preset import PRIVATE_FOLDER, Toolchain
from ralphkit.languages.survey import Survey

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
# The first command keeps to the lock file. It refuses a manifest that an agent has edited, and then the second runs.
_INSTALL = {
    "npm": ("npm ci --no-audit --no-fund", "npm install --no-audit --no-fund"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install"),
    "bun": ("bun install --frozen-lockfile", "bun install"),
}
_PNPM_BY_LOCK_VERSION = {"5": "7", "6": "8"}


def manager_of(survey: Survey) -> str:
    named = _pinned(survey)[0]
    locked = (manager for name, manager in LOCK_FILES.items() if survey.find(name))
    return named if named in MANAGERS else next(locked, "pnpm" if survey.find("pnpm-workspace.yaml") else "npm")


def installation(survey: Survey) -> Toolchain:
    manager = manager_of(survey)
    frozen, updating = _INSTALL[manager]
    if survey.find(*(name for name, owner in LOCK_FILES.items() if owner == manager)):
        install = f"{frozen} || {updating}"
    else:
        install = updating + " --no-package-lock" * (manager == "npm" and not survey.is_new)
    needs_own = manager != "npm" and (_pinned(survey)[1] or not shutil.which(manager))
    own = f"npm install --global --prefix {PRIVATE_FOLDER} --no-audit --no-fund {_package_of(manager, survey)}"
    return Toolchain(bootstrap=[own] if needs_own else [], setup=[install])


def _pinned(survey: Survey) -> tuple[str, str]:
    found = re.match(r"(\w+)@(\d[\w.-]*)", str(survey.data("package.json").get("packageManager")))
    return (found[1], found[2]) if found else ("", "")


def _package_of(manager: str, survey: Survey) -> str:
    version = _pinned(survey)[1]
    if manager == "pnpm" and not version:
        lock = re.search(r"lockfileVersion: '?(\d+)", survey.text("pnpm-lock.yaml"))
        version = _PNPM_BY_LOCK_VERSION.get(lock[1] if lock else "", "10")
    # From version 2 on, yarn is published under another name.
    name = "@yarnpkg/cli-dist" if manager == "yarn" and version[:2] not in ("", "1.") else manager
    return f"{name}@{version}" if version else name
