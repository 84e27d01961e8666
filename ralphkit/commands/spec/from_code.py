"""Implements `spec --from-code`: writes specs of existing code, linked to their files so that drift works at once."""

from dataclasses import replace
from functools import partial

from ralphkit.commands.spec.brief import describing_prompt
from ralphkit.commands.spec.code_links import extended, files_by_section, in_parts, undescribed, without_markers
from ralphkit.commands.spec.drafts import (
    require_tracked_specs,
    rows_offered,
    specs_written,
    table_for,
    with_specs,
    write_specs,
)
from ralphkit.errors import RalphkitError
from ralphkit.events import Emit, Notice, PhaseStarted
from ralphkit.planning.replanning import record_specs_as_planned
from ralphkit.project.drift.lock import Lock
from ralphkit.project.drift.records import lock_after_specs_from_code
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.specs.specs import Spec
from ralphkit.project.specs.table import CODE
from ralphkit.prompts.promise import PROMISE, ends_with_promise
from ralphkit.run.lifecycle import open_run
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.text import listing, one_line, plural


def describe_code(repository: Repository, folder: str, overrides: Overrides, listener: Emit) -> None:
    """Write specs of the code under `folder`. Each part is committed as it ends, so an interrupted run can go on."""
    with open_run("spec", repository, overrides, listener, partial(require_tracked_specs, repository)) as run:
        record_specs_as_planned(run)
        project, sizes = run.steering.sync(), repository.sizes(run.steering.head)
        parts = in_parts(undescribed(project, sizes, folder), project.settings.limits.prompt)
        if not (parts or undescribed(replace(project, lock=Lock()), sizes, folder)):
            raise RalphkitError(f"There is no committed source code in `{folder}`. Commit it, or name another path.")
        written: dict[str, None] = {}
        for number, files in enumerate(parts, 1):
            run.emit(PhaseStarted(f"Describing {listing(list(files), 2)} (part {number} of {len(parts)})"))
            project, head = run.steering.sync(), run.steering.head
            draft = write_specs(run, project, Change.at(head), describing_prompt(project, files, number, len(parts)))
            if not specs_written(repository, project, draft.change) and not ends_with_promise(draft.said):
                raise RalphkitError(
                    f"The agent wrote no spec and did not end with {PROMISE}. Run this again.\n"
                    f"It said: {one_line(draft.said, 500)}"
                )
            written |= dict.fromkeys(run.steering.transact(partial(_commit, run, draft.change, list(files))))
        if written:
            run.closing_words = f"Committed {plural(len(written), 'spec')}. Read them: they are a model's account."
        else:
            run.closing_words = (
                "No spec was added." if parts else "Every source file there is linked to a spec already."
            )


def _commit(run: Run, draft: Change, given: list[str]) -> list[str]:
    """Commit the draft's new sections, linked to their files, and return the paths of the specs that changed."""
    repository, project = run.repository, run.steering.sync()
    drafts = {path: text for path, text in specs_written(repository, project, draft).items() if text}
    present = {spec.path: spec for spec in project.specs.files}
    texts = {path: extended(present.get(path), Spec(path, without_markers(text))) for path, text in drafts.items()}
    if not (texts := {path: text for path, text in texts.items() if text}):
        return []
    after, rows = with_specs(project, texts), rows_offered(repository, project, draft)
    blobs = {path: blob for path, blob in repository.blobs(draft.base).items() if not project.is_steering(path)}
    given = [path for path in given if path in blobs]
    links = {
        ref: {file: blobs[file] for file in files}
        for path in texts
        for ref, files in files_by_section(Spec(path, drafts[path]), blobs, given, rows.get(path, {}).get(CODE, ""))
        if ref in after.specs.sections and ref not in project.specs.sections
    }
    lock = lock_after_specs_from_code(repository, after, links)
    message = run.steering.own_message(f"describe {plural(len(given), 'file')} in {listing(list(texts), 3)}")
    run.steering.publish(run.steering.head, project.plan, lock, message, files=texts | table_for(after, lock, rows))
    run.emit(Notice(f"Linked {plural(len(links), 'section')} in {listing(list(texts))} to their files."))
    return list(texts)
