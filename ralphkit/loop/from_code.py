"""`ralphkit spec --from-code`: specs of what exists, linked to their files so that drift works at once."""

from dataclasses import replace
from functools import partial

from ralphkit.errors import RalphkitError
from ralphkit.events import Emit, Notice, PhaseStarted
from ralphkit.loop.drift import take_baseline
from ralphkit.loop.run import Run, open_run
from ralphkit.loop.spec_drafts import require_tracked_specs, rows_offered, specs_written, with_specs, write_specs
from ralphkit.loop.steering import HOUSEKEEPING, despite_edits
from ralphkit.project.described import files_by_section, in_parts, undescribed, without_markers
from ralphkit.project.lock import Lock
from ralphkit.project.planning_brief import PROMISE
from ralphkit.project.project import Project
from ralphkit.project.records import as_described
from ralphkit.project.settings import Overrides
from ralphkit.project.spec_brief import describing_prompt
from ralphkit.project.spec_table import CODE, current_table
from ralphkit.project.specs import Spec
from ralphkit.system.repository import Change, Repository
from ralphkit.text import last_line, listing, one_line, plural


def describe_code(repository: Repository, folder: str, overrides: Overrides, listener: Emit) -> None:
    """Each part is committed when it ends, so after an interruption only the rest is left."""
    with open_run("spec", repository, overrides, listener, partial(require_tracked_specs, repository)) as run:
        take_baseline(run)
        project, sizes = run.steering.sync(), repository.sizes(run.steering.head)
        parts = in_parts(undescribed(project, sizes, folder), project.settings.limits.prompt)
        if not (parts or undescribed(replace(project, lock=Lock()), sizes, folder)):
            raise RalphkitError(f"There is no committed source code in {folder}. Commit it, or name another path.")
        written: dict[str, None] = {}
        for number, files in enumerate(parts, 1):
            run.emit(PhaseStarted(f"Describing {listing(list(files), 2)} (part {number} of {len(parts)})"))
            project, head = run.steering.sync(), run.steering.head
            draft = write_specs(run, project, Change(head, head), describing_prompt(project, files, number, len(parts)))
            if not specs_written(repository, project, draft.change) and last_line(draft.said) != PROMISE:
                raise RalphkitError(
                    f"The agent wrote no spec and did not end with {PROMISE}. Run this again.\n"
                    f"It said: {one_line(draft.said, 500)}"
                )
            written |= dict.fromkeys(despite_edits(partial(_commit, run, draft.change, list(files))))
        run.closing_words = (
            f"Committed {plural(len(written), 'spec')}. Read them: they are a model's account of the code."
            if written
            else "No spec was added."
            if parts
            else "Every source file there is linked to a spec already."
        )


def _commit(run: Run, draft: Change, given: list[str]) -> list[str]:
    repository, project = run.repository, run.steering.sync()
    drafts = specs_written(repository, project, draft)
    marked = {path: text for path, text in drafts.items() if text and _only_adds(project, path, without_markers(text))}
    if dropped := [path for path in drafts if path not in marked]:
        run.emit(Notice(f"Sections that exist stay as they are, so this edit was dropped: {listing(dropped)}."))
    if not marked:
        return []
    texts = {path: without_markers(text) for path, text in marked.items()}
    after, rows = with_specs(project, texts), rows_offered(repository, project, draft)
    blobs = {path: blob for path, blob in repository.blobs(draft.base).items() if not project.is_steering(path)}
    links = {
        ref: {file: blobs[file] for file in files}
        for path, text in marked.items()
        for ref, files in files_by_section(Spec(path, text), blobs, given, rows.get(path, {}).get(CODE, ""))
        if ref in after.specs.sections and ref not in project.specs.sections
    }
    lock = as_described(repository, after, links)
    texts[project.specs.readme.path] = current_table(after.specs, lock, rows)
    subject = f"{HOUSEKEEPING}describe {plural(len(given), 'file')} in {listing(list(marked), 3)}"
    run.steering.publish(run.steering.head, project.plan, lock, subject, files=texts)
    run.emit(Notice(f"Linked {plural(len(links), 'section')} in {listing(list(marked))} to their files."))
    return list(marked)


def _only_adds(project: Project, path: str, text: str) -> bool:
    """What people have asked for must not be rewritten to match the code."""
    new = {section.ref: section.fingerprint for section in Spec(path, text).sections}
    old = (section for spec in project.specs.files if spec.path == path for section in spec.sections)
    return all(new.get(section.ref) == section.fingerprint for section in old)
