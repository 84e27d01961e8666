"""Finds out whether the gates test the workspace's code, by breaking that code and running them again."""

from collections.abc import Iterable, Iterator, Sequence

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.verify.gates.gate_commands import files_named_by, judging_patterns
from ralphkit.verify.gates.gate_run import GateRun, count_passed, run_gate
from ralphkit.workspace.commands import Commands

_INVALID_IN_ANY_LANGUAGE = ")]} broken by ralphkit doctor\n"


def sources_among(paths: Iterable[str], settings: Settings) -> list[str]:
    """Return the source files to break: not the tests, the build scripts or anything else that a gate needs to run."""
    spared = [*judging_patterns(settings), *ALL_LANGUAGES.build_scripts]
    named = {path for gate in settings.gates for path in files_named_by(gate)}
    return [path for path in paths if is_source(path) and not matches(spared, [path]) and path not in named]


def survivors_of_breaking(commands: Commands, sources: Sequence[str], runs: Sequence[GateRun]) -> Iterator[Gate]:
    """Break every source file, run the gates again, and yield those that do no worse than in `runs`."""
    for path in sources:
        commands.workspace.file(path).write_text(_INVALID_IN_ANY_LANGUAGE)
    for before in runs:
        after = run_gate(commands, before.gate)
        if not after.failure or (
            before.failure and 0 < count_passed(before.cases or ()) <= count_passed(after.cases or ())
        ):
            yield before.gate
