import re

import pytest

from support.checkout import COMPLETE, PROMISE

BUDGET = 3200
# An item for each file that it is shown, and one that every part thinks of. Then the reverse order.
PLANNER = """
    if shown 'one order'; then grep -o '^- R[0-9]*' "$OUTSIDE/prompts/$SESSION" | sort -tR -k2nr; exit; fi
    [ $SESSION = "$(cat "$OUTSIDE/fail-at" 2>&-)" ] && exit
    refs=$(grep -o 'specs/f[0-9]*.md#top' "$OUTSIDE/prompts/$SESSION")
    for ref in $refs; do printf -- '- [ ] Build %s\\n  - spec: %s\\n' $ref $ref; done > fix_plan.md
    printf -- '- [ ] Set up\\n  - spec: %s\\n' $(echo "$refs" | head -1) >> fix_plan.md
"""


@pytest.fixture
def large(repo):
    repo.git("rm", "-q", "specs/app.md", "fix_plan.md")
    repo.configure(limits={"prompt": BUDGET})
    for file in range(8):
        parts = (f"## Part {n}\n\nRule-{file}-{n} {'wörd ' * 50}\n" for n in range(5))
        repo.write({f"specs/f{file}.md": "\n".join(["# Top\n", *parts])})
    repo.roles(plan=PLANNER)
    return repo


def rules(prompts):
    return re.findall(r"Rule-\d+-\d+", "".join(prompts))


@pytest.mark.slow
def test_each_section_is_shown_once_within_the_budget_and_the_items_get_one_order(large):
    assert "(part 2 of 3)" in large.run("plan").out
    assert len(rules(large.prompts)) == len(set(rules(large.prompts))) == 40
    assert max(len(prompt.encode()) for prompt in large.prompts) <= 3 * BUDGET
    titles = [item["title"] for item in large.run("status", "--json").json["items"]]
    assert titles.count("Set up") == 1
    assert [title for title in titles if title != "Set up"] == [f"Build specs/f{n}.md#top" for n in range(7, -1, -1)]
    assert re.search(r"Set up\n  - spec: (specs/f\d.md#top(, )?){3}\n", large.read("fix_plan.md"))


@pytest.mark.parametrize("again", [["plan"], ["plan", "--changed"]])
@pytest.mark.slow
def test_an_interrupted_plan_keeps_the_parts_that_it_has_paid_for(large, again):
    (large.outside / "fail-at").write_text("3")
    large.run("plan", code=1)
    assert len(large.states()) == 8
    large.run(*again)
    paid, rest = rules(large.prompts[:2]), rules(large.prompts[3:])
    assert (len(paid + rest), len({*paid, *rest}), large.goals()[-1]) == (40, 40, "order")
    sessions = len(large.prompts)
    large.run("plan")
    assert len(rules(large.prompts[sessions:])) == 40, "a finished plan leaves nothing to skip"


@pytest.mark.parametrize("joint", ["\n", " ", "é"])
@pytest.mark.slow
def test_a_section_that_is_longer_than_a_session_is_shown_in_pieces(repo, joint):
    text = joint.join(f"w{n}" for n in range(3000))
    repo.configure(limits={"prompt": BUDGET})
    repo.write({"specs/app.md": f"# Long\n{text}"})
    repo.roles(plan=COMPLETE)
    repo.run("plan")
    shown = re.findall(r'piece="\d+ of \d+">\n(.*?)\n</section>', "".join(repo.prompts), re.DOTALL)
    assert "".join(shown) == f"# Long\n{text}"
    assert max(len(prompt.encode()) for prompt in repo.prompts) <= 3 * BUDGET
    assert repo.drift(code=0) == []


@pytest.mark.slow
def test_the_parts_of_a_plan_are_drafted_side_by_side_and_committed_in_their_order(large):
    waits = """
        shown 'one order' && echo "$PROMISE" && exit
        await 'seen session_started 3'
        shown 'Rule-0-0' && await 'seen job_idle 2'
    """
    large.roles(plan=f"PROMISE='{PROMISE}'\n{waits}{PLANNER}")
    large.run("plan", "-j", "3")
    titles = [item["title"] for item in large.run("status", "--json").json["items"]]
    assert [title for title in titles if title != "Set up"] == [f"Build specs/f{n}.md#top" for n in range(8)]
    assert len(set(large.states())) == 9
    assert len(rules(large.prompts)) == 40


@pytest.mark.slow
def test_when_one_part_fails_the_others_are_not_paid_for_twice(large):
    large.roles(plan=f"shown 'Rule-0-0' && await 'seen job_idle 2' && exit\n{PLANNER}")
    large.run("plan", "-j", "3", code=1)
    large.roles(plan=PLANNER)
    large.run("plan", "-j", "3")
    assert rules(large.prompts).count("Rule-7-0") == 1
    assert len(large.states()) == 9
