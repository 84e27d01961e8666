"""Finds out whether the project has a rule for commit messages that the runner's subjects would break."""

from ralphkit.commands.doctor.findings import CheckState, Findings
from ralphkit.commands.init.commit_convention import template_from_rules
from ralphkit.project.commit_messages import Message, housekeeping_message
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.subject_template import CONVENTIONAL_PREFIX, SubjectTemplate
from ralphkit.text import clip
from ralphkit.verify.commit_rule import accepted_template, as_setting
from ralphkit.verify.steps.hooks.pre_commit import HOOK_REMEDY
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import FailureKind

_EXAMPLE = Item("Add a search", id="R1")
_FIRST_ITEMS = 3


def check_commits(commands: Commands, project: Project) -> Findings:
    """Try the user's commit-msg hook, or else look for a rule that is enforced elsewhere. With none, yield nothing."""
    if commands.has_hook("commit-msg"):
        yield from _try_hook(commands, project)
    elif template := template_from_rules(commands.workspace.repository):
        subjects = [_subject(message) for message in _messages(project, project.settings.commit.subject)]
        if breaking := next((each for each in subjects if not CONVENTIONAL_PREFIX.match(each)), None):
            problem = f"The project's tools ask for Conventional Commits, and `{breaking}` is none."
            yield CheckState.WARNING, f"{problem} Set {as_setting(template)} in {SETTINGS_FILE}."


def _try_hook(commands: Commands, project: Project) -> Findings:
    own = project.settings.commit.subject
    *for_items, _ = messages = _messages(project, own)
    rejections = ((message, failure) for message in messages if (failure := commands.commit_msg(message)))
    if not (rejection := next(rejections, None)):
        yield CheckState.OK, f"Your commit-msg hook accepts subjects such as `{_subject(messages[0])}`."
        return
    message, failure = rejection
    template = accepted_template(commands, lambda it: _messages(project, it))
    problem = f"Your commit-msg hook rejects `{_subject(message)}`:\n{clip(failure.detail, 1000)}"
    if template:
        remedy = f"Set {as_setting(template)} in {SETTINGS_FILE}."
    elif failure.kind in (FailureKind.INFRASTRUCTURE, FailureKind.COMPILE):
        problem, remedy = f"In a fresh workspace {failure.reason}:\n{clip(failure.detail, 1000)}", HOOK_REMEDY
    else:
        example = as_setting("PROJ-1 {{ title }}")
        remedy = f"It accepts none of the common forms. Write yours in {SETTINGS_FILE}, as in {example}."
    # The hook is never run on the runner's own commits, and with no setting `build` finds a form for an item itself.
    stops_a_build = message in for_items and bool(own or not template)
    yield CheckState.FAILED if stops_a_build else CheckState.WARNING, f"{problem}\n{remedy}"


def _messages(project: Project, template: SubjectTemplate | None) -> list[str]:
    """Return the messages of the first open items and the longest, and last that of a commit of the runner's own."""
    items = [item for item in project.plan.items if item.state == State.OPEN] or [_EXAMPLE]
    tried = (*items[:_FIRST_ITEMS], max(items, key=lambda item: len(item.title)))
    messages = dict.fromkeys(Message([item], template=template).text(project) for item in tried)
    return [*messages, housekeeping_message(template, "take the specs as the baseline")]


def _subject(message: str) -> str:
    return message.partition("\n")[0]
