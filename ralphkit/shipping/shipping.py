"""Sends out a build's work, as `--branch`, `--push`, `--pr` and the `tag` setting ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ralphkit.errors import RalphkitError
from ralphkit.events import Notice, Remark, Shipped
from ralphkit.run.branch import current_branch
from ralphkit.run.neighbours import others_at_work
from ralphkit.run.run import Run
from ralphkit.shipping.pull_request import pull_request_text, with_generated_section
from ralphkit.system.git.command import GitError
from ralphkit.system.git.remote import Remote, RemoteError
from ralphkit.system.git.repository import OWN_TAGS, Repository

# This key of git's config names the branch that another was started from. `gh` reads it too.
_BASE_BRANCH_KEY = "branch.{}.gh-merge-base"


@dataclass(frozen=True)
class Shipping:
    branch: str | None = None
    push: bool = False
    pr: bool = False

    def get_ready(self, repository: Repository) -> None:
        """Switch to the branch, and raise now for whatever would make shipping fail at the end of the run."""
        if self == Shipping():
            return
        current = repository.position().branch if self.branch else current_branch(repository)
        branch = current if self.branch is None else self.branch
        if branch != repository.git.text("check-ref-format", "--branch", branch, ok=(0, 128, 129)) or not branch:
            raise RalphkitError(f"--branch: git does not take `{self.branch}` as a name. Try one like ralph/search.")
        if branch.partition("/")[0] in repository.git.text("remote").split() and branch != current:
            raise RalphkitError(f"--branch: leave out the remote's name, as in --branch {branch.partition('/')[2]}.")
        remote = Remote(repository, branch) if self.push or self.pr else None
        if remote and self.pr and remote.default_branch() == branch:
            raise RalphkitError(f"--pr needs another branch than `{branch}`, the default one. Add --branch NAME.")
        theirs = remote and remote.fetch()
        if branch != current:
            _switch(repository, current, branch)
        if theirs and repository.git.text("rev-list", "-1", f"HEAD..{theirs}", "--"):
            problem = (
                f"{theirs.removeprefix('refs/remotes/')} has commits that `{branch}` lacks, so a push would be refused."
            )
            raise RalphkitError(f"{problem} Run `git pull` first.")

    @contextmanager
    def around(self, run: Run) -> Iterator[None]:
        """Ship what has landed when the block ends, even with work left, but not after Ctrl-C or `stop --now`."""
        try:
            yield
        except RalphkitError:
            run.halt.check()
            try:
                self._send(run, is_done=False)
            except RemoteError as refusal:
                run.emit(Remark("ship", None, str(refusal)))
            raise
        self._send(run, is_done=True)

    def _send(self, run: Run, is_done: bool) -> None:
        branch = run.steering.branch
        remote = Remote(run.repository, branch, run.halt) if self.push or self.pr else None
        try:
            tag = tag_if_wanted(run, remote) if is_done else None
            if not remote:
                return
            remote.push([tag] if tag else [])
            run.emit(Shipped(f"Pushed {' and '.join(filter(None, [branch, tag]))} to {remote.name}."))
            if self.pr:
                _open_or_update_pull_request(run, remote, branch)
        except RemoteError as refusal:
            raise RemoteError(
                f"{refusal}\nNothing is lost: the commits are on `{branch}`. Mend that, and run this again."
            ) from None


def tag_if_wanted(run: Run, remote: Remote | None = None) -> str | None:
    """Tag the branch's head if the `tag` setting is on, and return the tag.

    The tag is not a version number, which a project's release could mistake for its own.
    """
    if not run.steering.project.settings.tag:
        return None
    git, head = run.repository.git, run.steering.head
    stem = f"{OWN_TAGS.removesuffix('-')}{run.repository.subfolder.suffix}-"
    at_head, prefix = git.text("tag", "--list", "--points-at", head, f"{stem}*").split(), f"refs/tags/{stem}"
    if earlier := [tag for tag in at_head if tag.removeprefix(stem).isdecimal()]:
        return earlier[0]
    endings = (ref.removeprefix(prefix) for side in (run.repository, remote) if side for ref in side.refs(f"{prefix}*"))
    tag = f"{stem}{max((int(each) for each in endings if each.isdecimal()), default=0) + 1}"
    git.run("update-ref", f"refs/tags/{tag}", head, "")
    run.emit(Shipped(f"Tagged {head[:7]} as {tag}."))
    return tag


def _switch(repository: Repository, current: str, branch: str) -> None:
    """Switch to the branch of that name, local or on a remote, or else create it."""
    if others := others_at_work(repository):
        raise RalphkitError(
            f"--branch: a run in {others[0]} is working on `{current}`, and a checkout is on one branch at a time. "
            "Wait for it, or leave out --branch, or use another checkout: see `git worktree add`."
        )
    is_new = not (repository.has_ref(f"refs/heads/{branch}") or repository.refs(f"refs/remotes/*/{branch}"))
    try:
        repository.git.run(
            "switch", "--quiet", "--no-overwrite-ignore", *(["--no-track", "-c"] if is_new else ["--guess"]), branch
        )
    except GitError as error:
        raise RalphkitError(f"--branch: {error}") from None
    if is_new and current:
        repository.git.run("config", _BASE_BRANCH_KEY.format(branch), current)


def _open_or_update_pull_request(run: Run, remote: Remote, branch: str) -> None:
    repository, existing = run.repository, remote.find_open_pull_request()
    started_from = repository.git.setting(_BASE_BRANCH_KEY.format(branch))
    is_there = started_from and repository.has_ref(f"refs/remotes/{remote.name}/{started_from}")
    base = existing["baseRefName"] if existing else started_from if is_there else remote.default_branch()
    if not (text := pull_request_text(run, [f"refs/remotes/{remote.name}/{base}", f"refs/heads/{base}"])):
        run.emit(Notice(f"No item has landed since `{base}`, so there is nothing for a pull request to say."))
    elif existing:
        body = with_generated_section(existing["body"], text.body, repository.subfolder.suffix)
        remote.update_pull_request(existing["url"], body)
        run.emit(Shipped(f"Updated {existing['url']}"))
    else:
        body = with_generated_section("", text.body, repository.subfolder.suffix)
        run.emit(Shipped(f"Opened {remote.create_pull_request(base, text.title, body)}"))
