PLAN = """\
    - [x] R1: One
    - [ ] R2: Two [bold]\x1b[2J
      - after: R3
      - [ ] A step
    - [~] R3: Three
      - blocked: Which port?
"""


def test_json_counts_every_box(repo):
    repo.write({"fix_plan.md": PLAN})
    status = repo.run("status", "--json").json
    assert status["counts"] == {"open": 2, "done": 1, "blocked": 1}
    assert status["items"][3] == {"id": "R3", "title": "Three", "state": "blocked", "line": 5}
    assert status["cost_usd"] is None


def test_what_needs_a_person_comes_first_and_titles_stay_text(repo):
    repo.write({"fix_plan.md": PLAN})
    out = repo.run("status").out
    assert out.index("Which port?") < out.index("R2 Two [bold]  after R3") < out.index("R1 One")


def test_any_plan_can_be_read_outside_a_project(folder):
    folder.write({"tasks.md": PLAN})
    assert folder.run("status", "--plan", "tasks.md", "--json").json["counts"]["open"] == 2
    assert "ralphkit plan" in folder.run("status", code=1).err
