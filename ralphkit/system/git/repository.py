"""Reads the user's repository, makes commits without touching its checkout, and moves its branch."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ralphkit.errors import RalphkitError
from ralphkit.system.git.command import Git, GitError, nul_joined
from ralphkit.system.git.subfolder import PROJECT_MARK, Subfolder, is_outside, project_around
from ralphkit.system.git.trees import Edit, Trees

# The prefix of the tags that ralphkit makes.
OWN_TAGS = "ralphkit-"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
# These override the user's git settings, which must change no result.
_SETTINGS = {
    # Hooks run as gates in the workspace, never in the user's checkout.
    "core.hooksPath": os.devnull,
    "core.safecrlf": "false",
    # In milliseconds. The user's `git gc` locks each ref for a moment.
    "core.filesRefLockTimeout": "1000",
    "reftable.lockTimeout": "1000",
    "diff.suppressBlankEmpty": "false",
    "grep.patternType": "basic",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "log.follow": "false",
    # With `diff3`, a union has a line twice if both sides have added it.
    "merge.conflictStyle": "merge",
    "trailer.separators": ":",
}
# These features tie an index to the user's checkout, or make git overlook a change.
_OFF_FOR_OWN_INDEX = (
    *("core.fsmonitor", "core.ignoreStat", "core.sparseCheckout", "core.splitIndex", "core.untrackedCache"),
    *("index.skipHash", "index.sparse", "submodule.recurse"),
)
_FIELDS_BEFORE_THE_PATH = {"1": 8, "u": 10}
_BLOBS_AT_ONCE = 4


@dataclass(frozen=True)
class Change:
    """Holds a git tree, and the commit that it was made from."""

    base: str
    tree: str

    @classmethod
    def at(cls, commit: str) -> "Change":
        """Return the empty change, whose tree is that of the commit itself."""
        return cls(commit, commit)


class Position(NamedTuple):
    # The current commit. It is empty before the first commit.
    head: str
    # The current branch. It is empty on a detached HEAD.
    branch: str


@dataclass(frozen=True)
class CheckoutStatus:
    """Holds what `git status` reports about the user's checkout."""

    # The current commit and branch. Either can be empty, as in `Position`.
    head: str
    branch: str
    # The files that are staged, modified, unmerged or untracked.
    uncommitted: list[str]
    # The paths that git ignores. A folder that is ignored as a whole is listed without its contents.
    ignored: list[str]
    # These two are among the uncommitted files.
    untracked: list[str]
    unmerged: list[str]


class Repository:
    """Stands for a repository as one project in it sees it: paths are from the project's folder.

    Trees and commits are those of the whole repository. So what lists changes has those outside the folder too, with
    paths that start with `../`. What lists files has only the project's own.
    """

    def __init__(self, root: Path, top: Path | None = None) -> None:
        # The project's folder, and the top of the work tree that it is in.
        self.root, self.top = root, top or root
        self.subfolder = Subfolder.of(root, self.top)
        self.git = Git(root, _SETTINGS)
        self._trees = Trees(Git(self.top, _SETTINGS), self.subfolder)

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """Return the repository of the project that a folder is in, or None if it is in no repository."""
        try:
            top = Path(Git(folder).text("rev-parse", "--show-toplevel"))
        except GitError as error:
            if "not a git repository" in str(error):
                return None
            raise
        return cls(project_around(folder.resolve(), top), top)

    @classmethod
    def root_around(cls, folder: Path) -> Path:
        """Return the root of the project that a folder is in, for commands that also work without git."""
        return repository.root if (repository := cls.around(folder)) else folder

    @classmethod
    def here(cls) -> "Repository":
        """Return the repository that the current folder is in, or raise an error if it is in none."""
        if not (repository := cls.around(Path.cwd())):
            raise RalphkitError(f"{Path.cwd()} is not in a git repository. Run `ralphkit init` to start one.")
        if (folder := repository.subfolder.path) and repository.whole.ignored_among([f"./{folder}"]):
            raise RalphkitError(
                f"Its {PROJECT_MARK} makes {folder}/ the project, but git ignores that folder, so nothing could land. "
                f"Take it out of .gitignore, or run `git init` in it, or run this in {repository.top}."
            )
        return repository

    @classmethod
    def create(cls, root: Path) -> "Repository":
        git = Git(root)
        git.run("init", "--quiet", f"--initial-branch={git.setting('init.defaultBranch') or 'main'}")
        return cls(root)

    @cached_property
    def whole(self) -> "Repository":
        """Return the repository as it is seen from the top, where paths are git's own."""
        return Repository(self.top) if self.subfolder.path else self

    @property
    def own_refs(self) -> str:
        """Return the prefix of the refs that hold this project's kept changes."""
        return f"refs/ralphkit{self.subfolder.suffix and '-of'}{self.subfolder.suffix}/"

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.git.text("rev-parse", "--absolute-git-dir"))

    @cached_property
    def object_format(self) -> str:
        return self.git.text("rev-parse", "--show-object-format")

    def git_path(self, name: str) -> Path:
        """Return the path at which git keeps `name`, such as `hooks`, under the user's own git settings."""
        return self.top / Git(self.top).text("rev-parse", "--git-path", name)

    @cached_property
    def hooks_folder(self) -> Path:
        return self.git_path("hooks")

    def position(self) -> Position:
        """Return the current commit and branch. Unlike `status`, this does not scan every file."""
        head, _, name = self.git.text("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", ok=(0, 128)).partition("\n")
        if head in ("", "HEAD"):  # There is no commit yet.
            head, name = "", self.git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        return Position(head, name.removeprefix("refs/heads/") if name != "HEAD" else "")

    def head(self) -> str:
        return self.position().head

    def operation_under_way(self) -> str | None:
        """Return the name of an unfinished merge, rebase, cherry-pick or revert, or None if there is none."""
        # In the reftable format, some of the markers are refs with no file of their own.
        has_reftable = (self.git_dir / "reftable").is_dir()
        for marker, name in _OPERATIONS.items():
            if (self.git_dir / marker).exists() or (has_reftable and marker.isupper() and self.has_object(marker)):
                return name
        return None

    def has_object(self, name: str) -> bool:
        return bool(
            self.git.text("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{}}", ok=(0, 1, 128))
        )

    def is_ancestor(self, commit: str, of: str) -> bool:
        """Say whether `commit` is in the history of `of`. One that git no longer has is not."""
        return self.git.text("merge-base", commit, of, ok=(0, 1, 128)) == commit

    def status(self) -> CheckoutStatus:
        flags = ("--branch", "--no-ahead-behind", "--untracked-files=all", "--ignored=matching", "--no-renames")
        found = defaultdict(list)
        for entry in self.git.paths("status", "--porcelain=v2", *flags):
            found[entry[0]].append(entry.split(" ", _FIELDS_BEFORE_THE_PATH.get(entry[0], 1))[-1])
        about = dict(entry.split(" ", 1) for entry in found["#"])
        head, branch = about["branch.oid"].removeprefix("(initial)"), about["branch.head"].removeprefix("(detached)")
        edited, ignored, untracked, unmerged = (list(map(self.subfolder.from_top, found[kind])) for kind in "1!?u")
        return CheckoutStatus(head, branch, sorted({*edited, *unmerged, *untracked}), ignored, untracked, unmerged)

    def files(self, *pathspecs: str) -> list[str]:
        """Return the tracked files, and the untracked ones that git does not ignore."""
        return self.git.paths("ls-files", "--cached", "--others", "--exclude-standard", "--", *pathspecs)

    def ignored_among(self, paths: Sequence[str]) -> list[str]:
        return self.git.paths("check-ignore", "--stdin", stdin=nul_joined(paths), ok=(0, 1)) if paths else []

    def possibly_untracked(self, paths: Iterable[str], status: CheckoutStatus) -> list[str]:
        """Return the paths that may be untracked: those that HEAD lacks or that have uncommitted changes.

        Git cannot be ignoring any other path.
        """
        tracked, edited = self.blobs(status.head), set(status.uncommitted)
        return [path for path in paths if path not in tracked or path in edited]

    def log(self, *args: str, form: str = "%h %s") -> list[str]:
        """Return an entry in the format `form` for each commit that `git log` lists, except merges."""
        return self.git.paths("log", "--no-show-signature", "--no-merges", f"--format={form}", *args)

    def changed_files(self, old: str, new: str) -> list[str]:
        return [edit.path for edit in self._trees.edits(old, new, renames=False)]

    def diff(self, change: Change, form: str = "-p") -> str:
        """Return a change as `git diff` shows it in any folder, with paths from the top."""
        git = self.whole.git.with_config({"core.quotePath": "false"})
        return git.run("diff-tree", "-r", form, change.base, change.tree).decode(errors="replace")

    def patch(self, old: str, new: str) -> str:
        """Return a patch for `git apply`. Bytes that are not UTF-8 are kept as surrogate escapes."""
        flags = ("-p", "--binary", "--full-index", "--ignore-submodules=none")
        return self.whole.git.run("diff-tree", *flags, old, new).decode(errors="surrogateescape")

    def patch_of_file(self, change: Change, edit: Edit, *flags: str) -> bytes:
        git, paths = self.git.with_env(GIT_LITERAL_PATHSPECS="1"), (edit.old_path, edit.path)
        return git.run("diff-tree", "-p", "--find-renames", *flags, change.base, change.tree, "--", *paths)

    def changed_lines(self, change: Change, edit: Edit) -> set[int]:
        """Return the numbers, from 1, of the lines that an edit has written, unless only their spaces are new."""
        patch = self.patch_of_file(change, edit, "-U0", "--ignore-all-space", "--text")
        hunks = re.findall(rb"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch)
        return {int(start) + offset for start, count in hunks for offset in range(int(count or 1))}

    def union(self, ours: str, base: str, theirs: str) -> str:
        """Merge two edits of one text. Where they conflict, keep the lines of both."""
        with TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for file, text in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(text.encode())
            return self.git.run("merge-file", "--stdout", "--union", *map(str, files)).decode()

    def tree_with(self, tree: str, files: Mapping[str, str]) -> str:
        """Return the id of a tree like `tree`, but with the texts in `files` at their paths."""
        with ThreadPoolExecutor(_BLOBS_AT_ONCE) as pool:
            blobs = dict(zip(files, pool.map(self.write_blob, files, files.values()), strict=True))
        return self._trees.with_blobs(tree, blobs)

    def work_tree(self, paths: Sequence[str] | None = None) -> Change:
        """Return the uncommitted changes to these files, or to all, as a change on top of HEAD."""
        files = (path for path in (self.status().uncommitted if paths is None else paths) if not path.endswith("/"))
        with self.scratch_index(head := self.head()) as git:
            git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(files))
            return Change(head, git.text("write-tree"))

    def write_blob(self, path: str, content: str) -> str:
        """Store the blob that a commit would hold for a file with this path and content, and return its id."""
        return self.git.text("hash-object", "-w", "--stdin", f"--path={path}", stdin=content.encode())

    def read_blob(self, blob: str | None) -> str:
        """Return a blob's text, or an empty string for None or if this clone lacks the blob, as a shallow one may."""
        if not blob:
            return ""
        git = self.git.with_env(GIT_NO_LAZY_FETCH="1")
        return git.run("cat-file", "blob", "--end-of-options", blob, ok=(0, 128)).decode(errors="replace")

    def texts_of(self, edit: Edit) -> tuple[str, str]:
        """Return a file's text before and after an edit. It is empty where there is no file."""
        return self.read_blob(edit.old_blob), self.read_blob(edit.blob)

    def blobs(self, tree: str) -> Mapping[str, str]:
        """Return the blob id of every file in a tree or commit, by path."""
        return self._trees.blobs(tree)

    def sizes(self, tree: str) -> dict[str, int]:
        """Return the size in bytes of every regular file in a tree, by path."""
        entries = (entry.partition("\t") for entry in self.git.paths("ls-tree", "-r", "--long", tree))
        return {path: int(details.split()[-1]) for details, _, path in entries if details.startswith("100")}

    def work_tree_blobs(self) -> dict[str, str]:
        """Return the blob id of every file as it is now in the checkout, without writing to the repository."""
        status = self.status()
        blobs, edited = self.blobs(status.head), [path for path in status.uncommitted if not is_outside(path)]
        files = [path for path in edited if (self.root / path).is_file() and "\n" not in path]
        lines = "".join(f"./{self.subfolder.to_top(path)}\n" for path in files)
        hashes = self.whole.git.text("hash-object", "--stdin-paths", stdin=os.fsencode(lines))
        gone = {path for path in edited if not os.path.lexists(self.root / path)}
        return {path: blobs[path] for path in blobs.keys() - gone} | dict(zip(files, hashes.split(), strict=True))

    def edits(self, change: Change, renames: bool = True) -> list[Edit]:
        return self._trees.edits(change.base, change.tree, renames)

    def edits_of(self, commits: Sequence[str]) -> dict[str, list[Edit]]:
        """Return what each of these commits does, by its full id. A rename is a deletion and an addition."""
        return self._trees.edits_of(commits)

    def with_entries(self, tree: str, entries: Mapping[str, tuple[str, str] | None]) -> str:
        """Return the id of a tree like `tree`, but with each path at this mode and blob, or for None without it."""
        gone = "0", "0" * len(tree)
        lines = (f"{' '.join(entry or gone)}\t{self.subfolder.to_top(path)}" for path, entry in entries.items())
        with self.scratch_index(tree) as git:
            git.run("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(lines))
            return git.text("write-tree")

    def without(self, change: Change, paths: Sequence[str]) -> Change:
        """Return the change with its edits to `paths` undone."""
        if not paths:
            return change
        with self.scratch_index(change.tree) as git:
            flags = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
            git.with_env(GIT_LITERAL_PATHSPECS="1").run("reset", *flags, change.base, stdin=nul_joined(paths))
            return Change(change.base, git.text("write-tree"))

    def replay(self, change: Change, onto: str, keeping_both_in: Sequence[str] = ()) -> Change | None:
        """Return the same change applied to the commit `onto`, or None if it conflicts there.

        A conflict in one of the files `keeping_both_in` is resolved by keeping the lines of both sides.
        """
        if change.base == onto:
            return change
        patch = self.patch(change.base, change.tree).encode(errors="surrogateescape")
        with self.scratch_index(onto) as git, TemporaryDirectory() as folder:
            # Even with --cached, git writes a file that both sides add into the work tree, so keep it off the user's.
            (empty := Path(folder, "tree")).mkdir()
            git = replace(git, cwd=empty).with_env(GIT_DIR=str(self.git_dir), GIT_WORK_TREE=str(empty))
            paths = map(self.subfolder.to_top, keeping_both_in)
            patterns = (re.sub(r"[^\w/.-]+", "*", path, flags=re.ASCII) for path in paths)
            (attributes := Path(folder, "attributes")).write_text("".join(f"/{it} merge=union\n" for it in patterns))
            git = git.with_config({"core.attributesFile": str(attributes)} if keeping_both_in else {})
            try:
                if patch:
                    git.run("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            except GitError:
                return None
            return Change(onto, git.text("write-tree"))

    def commit(self, change: Change, message: str, is_for_branch: bool = True) -> str:
        """Make a commit of the change and return its id. No branch is moved.

        Only a commit for the user's branch is signed, since signing can fail or wait for a person.
        """
        args = ("commit-tree", *(self._signing if is_for_branch else ()), "-p", change.base, f"{change.tree}^{{tree}}")
        return self._committer.text(*args, stdin=message.encode(errors="replace"))

    def commit_of_only(self, commit: str, paths: Sequence[str]) -> str:
        """Make a commit that has just these files of `commit`, and no history, and return its id."""
        tree = self.without(Change(commit, self.git.text("mktree", stdin=b"")), paths).tree
        return self._committer.text("commit-tree", tree, stdin=b"Some of the files\n")

    def keep(self, ref: str, change: Change, message: str) -> None:
        """Make a commit of the change and point `ref` at it, for `kept` to read back."""
        self.git.run("update-ref", ref, self.commit(change, message, is_for_branch=False))

    def refs(self, prefix: str) -> list[str]:
        return self.git.text("for-each-ref", "--format=%(refname)", prefix).split()

    def has_ref(self, ref: str) -> bool:
        return ref in self.refs(ref)

    def delete_refs(self, refs: Sequence[str]) -> None:
        if refs:
            self.git.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())

    def kept(self, ref: str | None) -> Change | None:
        """Return the change that `keep` saved under `ref`, or None if there is no such ref."""
        if not (ref and self.has_object(f"{ref}^")):
            return None
        return Change(*self.git.text("rev-parse", f"{ref}^", f"{ref}^{{tree}}").split())

    def commit_files(self, paths: Sequence[str], message: str) -> None:
        """Commit these files as they are in the checkout, leaving whatever else is staged."""
        git = self._committer.with_env(GIT_LITERAL_PATHSPECS="1").with_config({"commit.cleanup": "whitespace"})
        git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(paths))
        staged = git.paths("diff", "--cached", "--name-only", "--relative", "--no-renames", "--", *paths)
        if staged:
            git.run("commit", "--quiet", "--only", "--message", message, "--", *staged)

    def fast_forward(self, branch: str, commit: str) -> None:
        """Fast-forward the checkout. Git refuses, and changes nothing, if that would overwrite uncommitted work."""
        flags = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
        # Options such as --squash, or a strategy such as `ours`, would keep the branch from moving.
        git = self._committer.with_config({f"branch.{branch}.mergeOptions": "", "pull.twohead": "recursive"})
        git.run("merge", "--quiet", *flags, commit)

    @cached_property
    def has_identity(self) -> bool:
        """Say whether the user has given git a name and an email address to commit with."""
        strict = self.git.with_config({"user.useConfigOnly": "true"})
        return all(strict.text("var", f"GIT_{role}_IDENT", ok=(0, 128)) for role in ("AUTHOR", "COMMITTER"))

    @cached_property
    def identity(self) -> dict[str, str]:
        """Return the git settings for the name and email address to commit with: the user's, or else ralphkit's."""
        stand_in = {"user.name": "ralphkit", "user.email": "ralphkit@localhost"}
        return {key: self.git.setting(key) or value for key, value in stand_in.items()}

    @cached_property
    def _committer(self) -> Git:
        # Git would start a second process after each commit, to see whether to pack the repository.
        return self.git.with_config({**self.identity, "maintenance.auto": "false"})

    @cached_property
    def _signing(self) -> list[str]:
        return ["--gpg-sign"] if self.git.setting("--bool", "commit.gpgSign") == "true" else []

    @contextmanager
    def scratch_index(self, tree: str) -> Iterator[Git]:
        """Yield a `Git` that uses a temporary index, which starts out holding `tree`."""
        with TemporaryDirectory() as folder:
            git = self.with_index(Path(folder) / "index")
            git.run("read-tree", tree)
            yield git

    def with_index(self, index: Path) -> Git:
        """Return a `Git` that uses this index file, without the features that tie an index to the user's checkout."""
        return self.git.with_config(dict.fromkeys(_OFF_FOR_OWN_INDEX, "false")).with_env(GIT_INDEX_FILE=str(index))
