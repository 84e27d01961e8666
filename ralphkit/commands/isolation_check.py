"""Finding out whose code the gates test, by breaking the workspace's."""

from collections.abc import Iterable, Iterator, Sequence

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.verify.gates.gate_commands import judging_patterns, named_by
from ralphkit.verify.gates.gate_run import GateRun, passes, run_gate
from ralphkit.workspace.commands import Commands

_IN_NO_LANGUAGE = ")]} broken by ralphkit doctor\n"


def sources_among(paths: Iterable[str], settings: Settings) -> list[str]:
    spared = [*judging_patterns(settings), *ALL_LANGUAGES.build_scripts]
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
