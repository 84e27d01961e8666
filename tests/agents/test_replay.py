import pytest

SCRIPT = """
    sessions:
      - item: R1
        turns:
          - calls:
              - {tool: bash, command: echo 1.10 > version}
"""


def test_it_plays_through_the_real_tools_and_says_that_no_model_runs(repo):
    repo.configure(agent="replay", replay="turns.yaml")
    repo.write({"turns.yaml": SCRIPT})
    assert "no model is running" in repo.run("build").out
    assert repo.read("version") == "1.10\n"
    assert repo.run("status", "--json").json["cost_usd"] == 0


@pytest.mark.slow
def test_a_script_that_runs_out_blocks_nothing(repo):
    repo.configure(agent="replay", replay="turns.yaml")
    repo.write({"turns.yaml": SCRIPT, "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    assert "no build session left for R2" in repo.run("build", code=1).err
    assert repo.states() == {"R1": "done", "R2": "open"}


def test_a_fault_in_the_script_is_named_with_its_line(repo):
    repo.configure(agent="replay", replay="turns.yaml")
    repo.write({"turns.yaml": SCRIPT.replace("calls", "cals")})
    assert "turns.yaml:5: unknown key `cals`. Did you mean `calls`?" in repo.run("build", code=1).err
