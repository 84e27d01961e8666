"""Implements `spec IDEA`, an interview. Each turn is a fresh session, so that it works with any agent."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec.structs import replace

from ralphkit.commands.spec.brief import interview_prompt
from ralphkit.commands.spec.drafts import (
    require_tracked_specs,
    specs_written,
    to_commit,
    with_specs,
    without_readme,
    write_specs,
)
from ralphkit.errors import NeedsPerson, RalphkitError
from ralphkit.events import Emit, Notice, PhaseStarted
from ralphkit.keys import redact
from ralphkit.planning.replanning import record_specs_as_planned
from ralphkit.project.flaw import Flaw
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.specs.checks import check_specs
from ralphkit.run.lifecycle import open_run
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.text import listing, one_line

_DRAFT_REF = "spec/draft"
_YES = ("y", "yes", "accept", "ok")
_NO, _QUIT = ("n", "no"), ("q", "quit", "exit")
_DRAFT_IS_OUTDATED = "The specs have been edited in the meantime, and your draft no longer fits them. Write it again."


class Interviewee(Protocol):
    """Stands for the user in an interview."""

    def hear(self, said: str, diff: str, faults: Sequence[Flaw]) -> None:
        """Show the user what the agent said, the diff of its draft, and the faults found in that."""

    def answer(self, question: str, single_words: Collection[str]) -> str | None:
        """Return the user's answer, or None if there are no more. Each of `single_words` is a complete answer."""


class _Interview(msgspec.Struct, frozen=True):
    """Holds the state of an unfinished interview, which is saved so that it can be resumed."""

    idea: str
    # Each pair is what the agent said and what the user answered.
    talk: tuple[tuple[str, str], ...] = ()
    # This is the agent's last message, until the user has answered it.
    said: str | None = None
    # These are the base and the tree of the draft. A ref keeps git from pruning them.
    draft: tuple[str, str] | None = None
    format: int = 1


def interview(
    repository: Repository, idea: str, user: Interviewee, overrides: Overrides, listener: Emit, restart: bool = False
) -> None:
    if restart:
        _drop_interview(repository)
    idea, earlier = redact(idea.strip()), load_note(_state_file(repository), _Interview)
    if earlier and idea not in ("", earlier.idea):
        raise RalphkitError(
            f"The interview about `{one_line(earlier.idea, 60)}` is unfinished. `ralphkit spec` goes on with it, and "
            "--restart drops it."
        )
    if restart and not idea:
        listener(Notice("There is no unfinished interview any more."))
        return
    if not (earlier or idea):
        raise RalphkitError("Say what you want, as in `ralphkit spec 'add product analytics'`.")

    with open_run("spec", repository, overrides, listener, lambda it: require_tracked_specs(repository, it)) as run:
        if earlier:
            run.emit(Notice(f"Going on with the interview about `{one_line(earlier.idea, 60)}`."))
        _Conversation(run, user, earlier or _Interview(idea)).carry_out()


def _state_file(repository: Repository) -> Path:
    return StateFolder(repository.root).path / "interview.json"


def _drop_interview(repository: Repository) -> None:
    _state_file(repository).unlink(missing_ok=True)
    repository.delete_refs([repository.own_refs + _DRAFT_REF])


class _Conversation:
    def __init__(self, run: Run, user: Interviewee, state: _Interview) -> None:
        self._run, self._repository, self._user, self._state = run, run.repository, user, state

    def carry_out(self) -> None:
        self._save()
        while True:
            project, draft = self._current()
            if self._state.said is None:
                self._take_a_turn(project, draft)
                continue
            written = specs_written(self._repository, project, draft)
            has_specs, specs = bool(written), with_specs(project, written).specs
            faults = check_specs(self._repository.root, specs, project.settings.limits.prompt) if written else ()
            diff = self._repository.diff(to_commit(self._repository, project, draft)) if has_specs else ""
            self._user.hear(
                self._state.said, diff, [it for it in faults if it.path in written and it.kind != "unlisted"]
            )
            if (answer := self._ask(has_specs)) is not None:
                self._save(talk=(*self._state.talk, (self._state.said, redact(answer))), said=None)
            elif self._run.steering.transact(self._accept):
                return

    def _current(self) -> tuple[Project, Change]:
        """Return the project, and the draft replayed onto the branch as it is now. A conflicting draft is dropped."""
        project, state = self._run.steering.sync(), self._state
        head = self._run.steering.head
        if state.draft and (draft := self._replayed(project, Change(*state.draft), head)):
            return project, draft
        if state.draft:
            self._run.emit(Notice("The draft conflicts with your edits to the specs, so it is written again."))
            self._save(talk=(*state.talk, (state.said or "", _DRAFT_IS_OUTDATED)), said=None, draft=None)
        return project, Change.at(head)

    def _replayed(self, project: Project, draft: Change, head: str) -> Change | None:
        """Replay the draft onto `head`, or return None on a conflict.

        The agent's README is never committed, so it is carried over whole instead of being merged.
        """
        repository, readme = self._repository, project.specs.readme.path
        blob = next((edit.blob for edit in repository.edits(draft, renames=False) if edit.path == readme), None)
        if not (replayed := repository.replay(without_readme(repository, project, draft), head)):
            return None
        return Change(head, repository.tree_with(replayed.tree, {readme: repository.read_blob(blob)} if blob else {}))

    def _take_a_turn(self, project: Project, draft: Change) -> None:
        run, state = self._run, self._state
        run.emit(PhaseStarted("Thinking it over" if state.talk else "Studying the project"))
        prompt = interview_prompt(
            project, state.idea, state.talk, list(specs_written(self._repository, project, draft))
        )
        written = write_specs(run, project, draft, prompt, len(state.talk) + 1)
        self._repository.keep(self._repository.own_refs + _DRAFT_REF, written.change, "A draft of specs\n")
        self._save(said=written.said, draft=(written.change.base, written.change.tree))

    def _ask(self, has_specs: bool) -> str | None:
        """Return the user's answer, or None if they accept the draft. Raise NeedsPerson if they quit."""
        question = "Accept? Type yes, or what to change" if has_specs else "Your answer"
        commands = (*_QUIT, *_YES, *_NO) if has_specs else _QUIT
        while (answer := self._user.answer(question, commands)) is not None and answer.lower() not in _QUIT:
            word = answer.lower().rstrip(".!")
            if has_specs and word in _YES:
                return None
            if has_specs and word in _NO:
                question = "What should change?"
            elif answer:
                return answer
        raise NeedsPerson("The interview is saved, and no spec has changed. `ralphkit spec` goes on with it.")

    def _accept(self) -> bool:
        """Commit the draft, and say whether any of it was left to commit."""
        run, repository = self._run, self._repository
        record_specs_as_planned(run)  # Without this, the first build would treat the new specs as planned.
        project, draft = self._current()
        if not (written := list(specs_written(repository, project, draft))):
            return False
        message = run.steering.own_message(f"specify {one_line(self._state.idea, 100)}")
        run.steering.commit(to_commit(repository, project, draft).tree, message, {})
        _drop_interview(repository)
        run.closing_words = (
            f"Committed {listing(written)}. Run `ralphkit build`, or `ralphkit plan` to see the plan first."
        )
        return True

    def _save(self, **changes: object) -> None:
        self._state = replace(self._state, **changes)
        save_note(_state_file(self._repository), self._state)
