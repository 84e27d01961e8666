import json

import pytest

from support.checkout import COMPLETE

# It describes the folder of its first file.
DESCRIBER = """
    folder=$(grep -m1 ' bytes)$' "$OUTSIDE/prompts/$SESSION" | cut -c3-6); mkdir -p specs
    printf '%s\\n' "# $folder" '## Marked' "<!-- files: $folder/a.py, tests/test_a.py, gone.py -->" 'It works.' \\
        '### Below' "## Named" "See $folder/b.py." > specs/$folder.md
"""


@pytest.fixture
def code(repo):
    repo.git("rm", "-rq", "specs", "fix_plan.md")
    repo.configure(limits={"prompt": 2000})
    sources = {f"{folder}/{name}.py": f"# {folder}\n" * 100 for folder in ("cart", "user") for name in "ab"}
    repo.commit({**sources, "tests/test_a.py": "pass", "vendor/x.py": "pass", "logo.png": "x"})
    repo.agent(DESCRIBER)
    return repo


@pytest.mark.slow
def test_large_code_takes_several_sessions_and_drift_works_at_once(code):
    code.run("spec", "--from-code")
    assert (len(code.prompts), "vendor" in "".join(code.prompts), "<!--" in code.read("specs/cart.md")) == (
        2,
        False,
        False,
    )
    sections = json.loads(code.read("ralphkit.lock"))["sections"]
    linked = {
        ref.partition("#")[2]: [*it["files"], *it.get("tests", ())] for ref, it in sections.items() if "cart" in ref
    }
    assert linked == {
        "cart": ["cart/a.py", "cart/b.py", "tests/test_a.py"],
        "marked": ["cart/a.py", "tests/test_a.py"],
        "below": ["cart/a.py", "tests/test_a.py"],
        "named": ["cart/b.py"],
    }
    assert "`user/a.py`, `user/b.py`" in code.read("specs/README.md")
    assert code.drift(code=0) == []
    code.edit("specs/cart.md", "It works.", "It is fast.")
    code.git("rm", "-q", "user/b.py")
    assert code.drift() == [
        ("changed", "specs/cart.md#marked"),
        ("broken", "specs/user.md#user"),
        ("broken", "specs/user.md#named"),
    ]


@pytest.mark.slow
def test_a_path_limits_it_and_a_second_run_takes_only_the_rest(code):
    code.run("spec", "--from-code", ".", cwd="user")
    code.run("spec", "--from-code")
    assert "linked to a spec already" in code.run("spec", "--from-code").out
    assert ["- user/" in prompt for prompt in code.prompts] == [True, False]
    assert "no committed source code" in code.run("spec", "--from-code", "logo.png", code=1).err


def test_what_people_have_specified_is_not_rewritten_to_match_the_code(code):
    code.commit({"specs/cart.md": b"# cart\r\n\r\nMy wish."})
    code.run("spec", "--from-code", "cart")
    assert code.read("specs/cart.md").startswith("# cart\r\n\r\nMy wish.\r\n\r\n## Marked\r\nIt works.\r\n")
    assert code.drift() == [("new", "specs/cart.md#cart")]


@pytest.mark.slow
def test_a_file_that_goes_meanwhile_and_a_plan_that_comes_later_are_no_trouble(code):
    code.agent(f'{DESCRIBER}\n    [ $SESSION = 2 ] || (cd "$CHECKOUT"; git rm -q user/b.py; git commit -qm Gone)')
    code.run("spec", "--from-code")
    code.write({"prd.json": '[{"id": "A", "title": "One"}]'})
    assert (code.drift(code=0), code.states()) == ([], {"A": "open"})


@pytest.mark.slow
def test_a_session_that_writes_nothing_must_promise(code):
    code.agent("echo Hm.")
    assert "wrote no spec" in code.run("spec", "--from-code", code=1).err
    code.agent(COMPLETE)
    assert "No spec was added" in code.run("spec", "--from-code").out
