"""Compares what was built with its spec sections once more, since green tests can hide a placeholder."""

from ralphkit.planning.acceptance.rulings import drop_abandoned_tests
from ralphkit.planning.acceptance.writing import write_acceptance_tests
from ralphkit.planning.planner import plan_sections
from ralphkit.planning.scope import Goal
from ralphkit.project.project import Project
from ralphkit.run.run import Run


def due_for_audit(project: Project) -> dict[Goal, list[str]]:
    """Return the refs of the sections that are due for an audit, grouped into first and second audits."""
    due: dict[Goal, list[str]] = {}
    for ref, fingerprint in project.specs.fingerprints.items() if project.settings.drift.audit != "never" else ():
        record = project.links.record(ref)
        # A section that has drifted is left out, or the audit would plan drift that is being ignored.
        if record.built == record.audited or record.planned != fingerprint or record.strayed:
            continue
        if not record.faulted:
            due.setdefault(Goal.AUDIT, []).append(ref)
        elif not project.links.is_pending(ref):
            due.setdefault(Goal.SECOND_AUDIT, []).append(ref)
    return due


def audit(run: Run, at_end: bool) -> bool:
    """Audit the sections that are due, and say whether there were any. Second audits wait until `at_end`."""
    due = due_for_audit(run.steering.project)
    drop_abandoned_tests(run, due.get(Goal.AUDIT, []))
    if run.steering.project.settings.acceptance and Goal.AUDIT in due:
        write_acceptance_tests(run, due[Goal.AUDIT])
        due = due_for_audit(run.steering.project)
    if not at_end:  # What the first round found may not have been built yet.
        due.pop(Goal.SECOND_AUDIT, None)
    for goal, refs in due.items():
        plan_sections(run, goal, refs)
    return bool(due)
