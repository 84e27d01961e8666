"""Decides whether a change can alter what a gate says, and so whether the gate has to run."""

from pathlib import PurePosixPath

from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change, Repository
from ralphkit.verify.gates.gate_commands import files_named_by, folder_of, is_a_linter, runs_tests
from ralphkit.verify.gates.gate_run import GateRun, cases_of
from ralphkit.verify.gates.judging_files import JudgingFiles


def concerns(repository: Repository, project: Project, gate: Gate, change: Change, before: GateRun | None) -> bool:
    """Say whether a change touches the gate's `paths`, a file that judges for it, or one that no gate's `paths` has.

    `before` is the gate's last result.
    """
    settings, edits = project.settings, repository.edits(change, renames=False)
    paths = [edit.path for edit in edits]
    if not gate.paths or matches(gate.paths, paths) or not all(_is_covered(project, path) for path in paths):
        return True
    files = JudgingFiles(repository, settings, gate, change.base, edits, (), cases_of(before))
    if not (judging := [*files.altered, *files.added]):
        return False
    own = {*files_named_by(gate), *files.files_of_all(cases_of(before))}
    others = [each for each in settings.gates if each != gate and runs_tests(each)]

    def is_anothers(path: str) -> bool:
        """Say whether the file lies in another gate's `paths`, and nothing shows that this gate uses it too."""
        is_above = PurePosixPath(folder_of(gate)).is_relative_to(PurePosixPath(path).parent)
        is_own = is_above or any(PurePosixPath(path).is_relative_to(each) for each in own)
        return not is_own and any(matches(each.paths, [path]) for each in others)

    return not all(map(is_anothers, judging))


def _is_covered(project: Project, path: str) -> bool:
    """Say whether some gate answers for a file. Tests without `paths` answer for all, but a linter does not."""
    answers = (matches(it.paths, [path]) if it.paths else not is_a_linter(it) for it in project.settings.gates)
    return project.is_steering(path) or any(answers)
