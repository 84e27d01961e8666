"""Finding out whose code the gates test, by breaking the workspace's."""

from collections.abc import Iterable, Iterator, Sequence

from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.project.sources import is_source
from ralphkit.verify.gates.gate_commands import judging_patterns, named_by
from ralphkit.verify.gates.gate_run import GateRun, passes, run_gate
from ralphkit.workspace.commands import Commands

# A gate would fail on these before it came to any code.
_BUILD_SCRIPTS = ("setup.py", "manage.py", "build.rs", "*.config.*", ".*")
_IN_NO_LANGUAGE = ")]} broken by ralphkit doctor\n"


def sources_among(paths: Iterable[str], settings: Settings) -> list[str]:
    spared = [*judging_patterns(settings), *_BUILD_SCRIPTS]
    named = {path for gate in settings.gates for path in named_by(gate)}
    return [path for path in paths if is_source(path) and not matches(spared, [path]) and path not in named]


def survivors_of_breaking(commands: Commands, sources: Sequence[str], runs: Sequence[GateRun]) -> Iterator[Gate]:
    """The gates that do no worse than in `runs`."""
    for path in sources:
        commands.workspace.file(path).write_text(_IN_NO_LANGUAGE)
    for before in runs:
        after = run_gate(commands, before.gate)
        if not after.failure or (before.failure and 0 < passes(before.cases or ()) <= passes(after.cases or ())):
            yield before.gate
