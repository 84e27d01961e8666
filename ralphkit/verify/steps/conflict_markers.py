"""Fails a change whose session was to resolve a conflict, and has left git's markers in the file.

Other files are not looked at, since a test or a manual may well have such lines on purpose.
"""

import re
from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage(
    "conflict_markers",
    label="conflict markers",
    advice="Join the two sides so that both work, and take out the lines of `<<<<<<<`, `=======` and `>>>>>>>`.",
)
# A row of `=` alone also underlines a heading.
_MARKER = re.compile(r"(?m)^(<{7,}|>{7,}|\|{7,})( |\r?$)")


def _run(context: Context) -> Iterator[Failure]:
    for edit in context.repository.edits(context.change) if context.conflicted else ():
        if edit.blob and {edit.path, edit.old_path}.intersection(context.conflicted):
            old, new = context.repository.texts_of(edit)
            if len(_MARKER.findall(new)) > len(_MARKER.findall(old)):
                yield STAGE.failure(f"`{edit.path}` has conflict markers")


STEP = Step(_run, STAGE)
