import pytest

from ralphkit.system.packaged import packaged


@pytest.fixture(autouse=True)
def project(repo):
    repo.commit(
        {
            "fix_plan.md": "- [ ] R1: Mine\n  - spec: specs/app.md#two\n  - paths: a/b/x.py\n- [ ] R2: Another item\n",
            "AGENT.md": "Root sign.",
            "CLAUDE.md": "Root sign.\n",
            "a/AGENTS.md": "Outer sign.",
            "a/b/AGENT.md": "Inner sign.",
            "ab/AGENT.md": "Stray sign.",
        }
    )


def test_it_prints_the_very_prompt_that_the_session_gets(repo):
    ran = repo.run("prompt")
    repo.run("build", "-n", "1", code=3)
    assert repo.prompts == [ran.out]
    assert "a/b/AGENT.md" in ran.err


def test_a_brief_has_its_own_signs_and_sections_in_order_and_no_others(repo):
    prompt = repo.run("prompt").out
    wanted = ["Root sign.", "ab/AGENT.md", "Outer sign.", "Inner sign.", "Second.", "R1: Mine"]
    assert sorted(wanted, key=prompt.index) == wanted
    assert prompt.count("Root sign.") == 1
    assert not any(text in prompt for text in ("Stray sign.", "First.", "Another item"))


@pytest.mark.slow
def test_it_lists_the_commit_that_the_item_builds_on(repo):
    repo.write({"fix_plan.md": "- [ ] R1: Foundation\n- [ ] R2: Next\n  - after: R1\n  - paths: elsewhere/\n"})
    repo.run("build", "-n", "1", code=3)
    assert repo.git("log", "-1", "--format=- %h Foundation") in repo.run("prompt").out


def test_without_paths_only_an_outside_agent_gets_every_sign(repo):
    assert "Stray sign." in repo.run("prompt", "R2").out
    assert "Stray sign." not in repo.run("prompt", "R2", "--agent", "anthropic").out


def test_over_budget_the_nearest_sign_is_cut_last_and_the_user_is_told(repo):
    repo.configure(limits={"prompt": 2000})
    repo.write({"AGENT.md": "A long root sign.\n" * 2000})
    ran = repo.run("prompt")
    assert len(ran.out.encode()) <= 6000
    assert all(text in ran.out for text in ("Inner sign.", "Second.", "R1: Mine", "Read the rest in AGENT.md"))
    assert "Cut to fit `limits.prompt`: AGENT.md" in ran.err


def test_only_the_prompt_file_is_a_template(repo):
    text = "{{ 6 * 7 }} {% endif %}"
    repo.write({"PROMPT_build.md": "Do {{ item.title }}.", "AGENT.md": text, "fix_plan.md": f"- [ ] R1: {text}\n"})
    prompt = repo.run("prompt").out
    assert prompt.startswith(f"Do {text}.")
    assert prompt.count(text) == 3


@pytest.mark.parametrize("name", ["PROMPT_build.md", "PROMPT_plan.md"])
def test_the_packaged_prompts_stay_short(name):
    """Long instructions do worse overnight than short ones."""
    assert len(packaged(name).split()) <= 225


def test_with_no_plan_it_shows_the_planners_prompt_and_a_dry_run_says_that_planning_comes_first(repo):
    (repo.root / "fix_plan.md").unlink()
    assert repo.run("prompt").out == repo.run("prompt", "--plan").out
    assert "would plan first" in repo.run("build", "--dry-run").out
    assert repo.prompts == []
