"""Chooses a package's manager, in the version that the project has pinned, and installs from its lock file."""

import posixpath
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace

from ralphkit.languages.dating import dated_install
from ralphkit.languages.monorepo import members
from ralphkit.languages.node.scripts import MANAGERS
from ralphkit.languages.preset import PRIVATE_FOLDER, Toolchain
from ralphkit.languages.survey import Survey, strings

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


def members_of(survey: Survey) -> list[str]:
    """Return the folders of the packages in a workspace of npm, yarn, bun or pnpm."""
    lists = (
        survey.data("package.json").get("workspaces"),
        survey.data("package.json", "workspaces").get("packages"),
        survey.data("pnpm-workspace.yaml").get("packages"),
    )
    return members(survey, "package.json", [glob for each in lists for glob in strings(each)])


def manager_of(survey: Survey) -> str:
    survey = _installed_from(survey)
    named = _pinned(survey)[0] or str(survey.data("lerna.json").get("npmClient"))
    locked = (manager for name, manager in LOCK_FILES.items() if survey.find(name))
    return named if named in MANAGERS else next(locked, "pnpm" if survey.find("pnpm-workspace.yaml") else "npm")


def installation(package: Survey) -> Toolchain:
    manager, survey = manager_of(package), _installed_from(package)
    frozen, updating = _INSTALL[manager]
    if survey.find(*(name for name, owner in LOCK_FILES.items() if owner == manager)):
        chain = Toolchain(setup=[f"{frozen} || {updating}"])
    elif manager == "npm" and not survey.is_new:
        chain = dated_install(f"{updating} --no-package-lock", "--before", survey.idle_since)
    else:
        chain = Toolchain(setup=[updating])
    needs_own = manager != "npm" and (_pinned(survey)[1] or not shutil.which(manager))
    own = f"npm install --global --prefix {PRIVATE_FOLDER} --no-audit --no-fund {_package_of(manager, survey)}"
    if survey is not package:
        chain.setup = [f"cd {posixpath.relpath('.', package.folder)} && {{ {each}; }}" for each in chain.setup]
    return replace(chain, bootstrap=[own] if needs_own else [], notes=list(_version_notes(survey)))


def _installed_from(survey: Survey) -> Survey:
    """Return the survey of the folder in which a package is installed, which for a member is its workspace's."""
    return survey.outer if survey.outer and survey.folder in members_of(survey.outer) else survey


def _version_notes(survey: Survey) -> Iterator[str]:
    """Yield a note if the project pins a version of Node. Commands get whichever is on the user's PATH."""
    for name in survey.find(".node-version", ".nvmrc")[:1]:
        if version := re.match(r"v?(\d+)", survey.text(name).strip()):
            yield f"{name} asks for Node {version[1]}. Have that first on your PATH when you run ralphkit."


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
