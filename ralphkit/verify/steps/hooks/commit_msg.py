"""Runs the user's commit-msg hook on the message that each item would be committed with.

If the hook rejects a title and the settings give subjects no form, the item gets a common form that the hook accepts.
A builder's summary that the hook rejects is left out of the message.
"""

from collections.abc import Iterator
from dataclasses import replace

from ralphkit.errors import NeedsPerson
from ralphkit.events import Notice
from ralphkit.project.commit_messages import Message
from ralphkit.verify.commit_rule import accepted_template, as_setting
from ralphkit.verify.context import Context
from ralphkit.verify.step import Step
from ralphkit.verify.steps.hooks.pre_commit import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    commands, project = context.commands, context.project
    for number, message in enumerate(context.messages if commands.has_hook("commit-msg") else ()):
        bare = replace(message, summary="", template=None)
        if failure := commands.commit_msg(bare.text(project)):
            if not (accepted := _in_an_accepted_form(context, bare, failure)):
                yield failure
                continue
            bare = accepted
        whole = replace(bare, summary=message.summary)
        if is_rejected := whole.summary and commands.quietly.commit_msg(whole.text(project)):
            text = f"Your commit-msg hook rejects the summary of {bare.items[0].id}, so the commit will not have it."
            commands.emit(Notice(text))
        context.messages[number] = bare if is_rejected else whole


def _in_an_accepted_form(context: Context, message: Message, failure: Failure) -> Message | None:
    commands, project, id = context.commands, context.project, message.items[0].id
    if not (template := accepted_template(commands, lambda it: [replace(message, template=it).text(project)])):
        return None
    if project.settings.commit.subject:  # The subject is at fault, and no agent can mend that.
        raise NeedsPerson(
            f"Your commit-msg hook rejects the subject of {id}:\n\n{failure.detail}\n\n"
            f"Change its title in {project.plan.path}, or set {as_setting(template)} in ralphkit.yaml."
        )
    subject = (message := replace(message, template=template)).subject(project)
    remedy = f"Set {as_setting(template)} for the runner's own commits to follow the rule too."
    commands.emit(Notice(f"Your commit-msg hook rejects the title of {id}, and accepts `{subject}`. {remedy}"))
    return message


STEP = Step(_run, STAGE)
