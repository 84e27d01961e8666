"""Today's code goes on with the work that a release left unfinished. tools/pin_release/projects.py tells the story.

A note that cannot be read is dropped in silence, so these tests look at what each note brings about.
What the commands read from these projects is in the tour `reading`.
"""

import pytest
from release.stored import RELEASES, absolute_paths_in, restore

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
JOURNAL = ".ralphkit/events.jsonl"
SAVES_WHAT_IT_SEES = """
    file=$SEEN/$RALPHKIT_MODE$RALPHKIT_ITEM
    { cat; echo IN THE WORKSPACE; cat lib/* 2>&-; } >> "$file"
    bash agent.sh < "$file"
"""


def go_on(folder, *args, **options):
    """Runs the command, and returns by mode and item what its sessions were told and then found in `lib/`."""
    (seen := folder.outside / "seen").mkdir()
    folder.run(*args, "--command", SAVES_WHAT_IT_SEES, env={"SEEN": str(seen)}, **options)
    return {file.name: file.read_text().split("IN THE WORKSPACE") for file in seen.iterdir()}


def test_a_half_built_project_is_finished_from_where_each_item_stood(release, folder):
    restore(release / "projects/half-built", folder.root)
    journal, earlier = folder.read(JOURNAL), len(folder.events())
    transcripts = {file: file.read_bytes() for file in folder.root.glob(".ralphkit/sessions/*")}
    folder.run("retry", "R4", "Blue.", "--resume")

    sessions = go_on(folder, "build")

    events = folder.events()[earlier:]
    attempts = [(each["item"], each["attempt"]) for each in events if each["event"] == "attempt_started"]
    assert attempts == [("R4", 1), ("R5", 2), ("R6", 4)], "R7 was verified, and needs no session"
    assert "Half of R4" in sessions["buildR4"][1]

    prompt, workspace = sessions["buildR5"]
    assert "lib/R5.txt:BUG in R5" in prompt
    assert "A hint that was taken." in prompt
    assert "A hint that waits." in prompt
    assert "A hint that waits." not in sessions["buildR4"][0]
    assert "BUG in R5" in workspace

    prompt, workspace = sessions["buildR6"]
    assert "Advice of the oracle." in prompt
    assert "BUG in R6" not in workspace, "the same failure came twice, so it starts afresh"

    assert "drift_found" not in [each["event"] for each in events]
    [audit, _] = sessions["plan"]
    assert ["Rule one." in audit, "Rule five." in audit] == [False, True], "what was audited is not paid for twice"
    assert sorted(folder.landed()) == [f"R{number}" for number in range(1, 8)]
    assert folder.git("status", "--porcelain") == ""
    assert folder.read(JOURNAL).startswith(journal)
    assert transcripts == {file: file.read_bytes() for file in transcripts}


@pytest.mark.slow
def test_an_interview_goes_on_with_its_talk_and_its_draft(release, folder):
    restore(release / "projects/half-built", folder.root)
    [prompt, _] = go_on(folder, "spec", stdin="Count clicks too.\nyes\n")["spec"]
    said = ("add statistics", "What should be counted?", "Count visits.", "I wrote a draft.", "Count clicks too.")
    assert [text for text in said if text not in prompt] == []
    assert folder.git("show", "HEAD:specs/statistics.md").splitlines() == ["# Statistics", "Turn 2.", "Turn 3."]


@pytest.mark.slow
def test_what_a_release_has_landed_can_be_reviewed(release, folder):
    restore(release / "projects/half-built", folder.root)
    landed = set(folder.landed())
    changes = folder.run("review", "--json").json["changes"]
    assert {id for change in changes for id in change["items"]} == landed != set()
    assert all(change["files"] for change in changes)
    folder.run("review", "--seen")
    assert folder.run("status", "--json").json["unseen"] == 0


@pytest.mark.slow
def test_a_recording_replays_to_the_same_files(release, folder):
    restore(release / "projects/half-built", folder.root)
    folder.git("switch", "--quiet", "--create", "again", "recording-began")
    folder.run("build", "--replay", str(release / "recording.yaml"), code=4)
    assert folder.git("diff", "--name-only", "recording-began").count("lib/") == 2
    assert folder.git("diff", "recording-ended", "--", ".", ":!ralphkit.lock") == ""


@pytest.mark.slow
def test_an_interrupted_plan_goes_on_with_the_sections_that_are_left(release, folder):
    restore(release / "projects/half-planned", folder.root)
    prompts = "".join(go_on(folder, "plan")["plan"])
    assert ["Rule a." in prompts, "Rule b." in prompts] == [False, True]


@pytest.mark.slow
def test_a_landing_that_was_killed_halfway_is_undone_and_made_again(release, folder):
    restore(release / "projects/half-landed", folder.root)
    assert "[x] R1" in folder.read("fix_plan.md")
    folder.run("build")
    assert (folder.landed(), folder.read("lib/R1.txt")) == (["R1"], "Code of R1\n")
    assert folder.git("status", "--porcelain") == ""


def test_what_is_pinned_holds_no_path_of_a_machine(release):
    assert absolute_paths_in(release) == []
