import signal
from contextlib import contextmanager

import pytest

from support.checkout import COMPLETE, finish, wait_until


@contextmanager
def watching(repo):
    process = repo.start("build", "--watch")

    def waits(times):
        wait_until(lambda: len(repo.events("waiting")) >= times or process.poll() is not None)

    try:
        waits(1)
        yield waits
    finally:
        process.send_signal(signal.SIGINT)
        finish(process, 130)


@pytest.mark.slow
def test_it_goes_on_when_an_editor_saves_a_spec_by_rename(built):
    built.roles(plan=f"if shown 'This is an audit'; then {COMPLETE}; else add Foremost; fi")
    with watching(built) as waits:
        assert built.prompts == []
        spec, text = built.root / "specs/app.md", built.read("specs/app.md")
        spec.rename(spec.with_suffix(".md~"))
        built.write({"specs/.app.md.swp": text.replace("First.", "Foremost.")})
        (built.root / "specs/.app.md.swp").rename(spec)
        waits(2)
    assert built.events("drift_found")[0]["findings"] == [{"kind": "changed", "spec": "specs/app.md#one"}]
    assert (built.landed()[-1], len(built.prompts), len(built.events("waiting"))) == ("R3", 3, 2)


@pytest.mark.slow
def test_it_waits_for_an_answer_and_takes_in_the_plan_and_a_new_sign(repo):
    repo.commit({"fix_plan.md": "- [!] R1: One\n"})
    with watching(repo) as waits:
        assert "What is left needs you" in repo.events("waiting")[0]["reason"]
        repo.write({"new/folder/AGENT.md": "Be brief."})
        waits(2)
        repo.edit("fix_plan.md", "[!]", "[ ]")
        waits(3)
    assert repo.landed() == ["R1"]
    assert "Be brief." in repo.prompts[0]


@pytest.mark.slow
def test_its_own_writes_and_other_files_wake_nothing_and_its_time_ends_it(repo):
    process = repo.start("build", "--watch", "--max-time", "8s")
    wait_until(lambda: repo.events("waiting"))
    repo.write({"notes.txt": "mine", "specs/app.md": repo.read("specs/app.md")})
    finish(process, 0)
    assert [event["event"] for event in repo.events()[-2:]] == ["waiting", "run_finished"]
    assert len(repo.events("waiting")) == 1
