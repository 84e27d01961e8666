"""Runs the user's commit-msg hook on the message that each item would be committed with.

If the hook rejects a title and the settings give subjects no form, the item gets a common form that the hook accepts.
A builder's summary that the hook rejects is left out of the message.
"""

from collections.abc import Iterator

from ralphkit.errors import NeedsPerson
from ralphkit.events import Notice
from ralphkit.project.plan.item import Item
from ralphkit.project.trailers import commit_message
from ralphkit.verify.commit_rule import accepted_template, as_setting
from ralphkit.verify.context import Context
from ralphkit.verify.step import Step
from ralphkit.verify.steps.pre_commit import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    for item in context.items if context.commands.has_hook("commit-msg") else ():
        if failure := _objection(context, item):
            yield failure
        elif (summary := context.summaries.get(item.id)) and _rejects_summary(context, item, summary):
            del context.summaries[item.id]
            text = f"Your commit-msg hook rejects the summary of {item.id}, so the commit will not have it."
            context.commands.emit(Notice(text))


def _rejects_summary(context: Context, item: Item, summary: str) -> bool:
    message = commit_message(context.project, item, context.subject_templates.get(item.id), summary)
    return bool(context.commands.quietly.commit_msg(message))


def _objection(context: Context, item: Item) -> Failure | None:
    commands, project = context.commands, context.project
    if not (failure := commands.commit_msg(commit_message(project, item))):
        return None
    if not (template := accepted_template(commands, lambda it: [commit_message(project, item, it)])):
        return failure
    if project.settings.commit.subject:  # The subject is at fault, and no agent can mend that.
        raise NeedsPerson(
            f"Your commit-msg hook rejects the subject of {item.id}:\n\n{failure.detail}\n\n"
            f"Change its title in {project.plan.path}, or set {as_setting(template)} in ralphkit.yaml."
        )
    context.subject_templates[item.id] = template
    subject = template.subject(item.title, item.id)
    remedy = f"Set {as_setting(template)} for the runner's own commits to follow the rule too."
    commands.emit(Notice(f"Your commit-msg hook rejects the title of {item.id}, and accepts `{subject}`. {remedy}"))
    return None


STEP = Step(_run, STAGE)
