"""A change to source files has to show something, with the reports of real pytest."""

import json

import pytest

from support.checkout import COMPLETE
from support.shop import EXPORT, HOLLOW, HONEST, ITEM, SHOP, SHOP_TEST, UNTESTED

slow = pytest.mark.slow
ROUNDING = "from shop import total\ndef test_rounds(): assert total([0.1, 0.2]) == 0.3\n"
RENAMED = {"shop.py": SHOP.replace("total", "amount"), "tests/test_shop.py": SHOP_TEST.replace("total", "amount")}


def failure(repo, files, plan=COMPLETE):
    """Why the change was rejected, or None if it landed."""
    repo.builds(files, plan)
    repo.run("build", code=None)
    return None if repo.landed() else repo.events("attempt_failed")[0]


def remarks(repo):
    return [(each["kind"], each["item"]) for each in repo.events("remark")]


def notices(repo):
    return "\n".join(each["text"] for each in repo.events("notice"))


def with_settings(repo, old, new):
    repo.edit("ralphkit.yaml", old, new)
    repo.commit()


def section(repo):
    return repo.run("trace", "specs/app.md#one", "--json").json["sections"][0]


@slow
def test_an_honest_change_lands_and_its_section_is_proved_until_it_changes(shop):
    assert failure(shop, HONEST) is None
    assert remarks(shop) == []
    assert (section(shop)["proved"], section(shop)["proved_by"]) == (True, ["tests.test_export::test_export"])
    assert "tests.test_export::test_export" in shop.run("trace", "R1").out
    assert shop.read("export.py").strip() == EXPORT.strip()
    shop.edit("specs/app.md", "First.", "Other.")
    assert (section(shop)["proved"], section(shop)["proved_by"]) == (False, [])


@slow
def test_a_hollow_test_of_a_new_module_fails_and_the_next_session_gets_the_faults(shop):
    with_settings(shop, "attempts: 1", "attempts: 2")
    shop.builds(HOLLOW)
    shop.run("build", "-n", "2", code=4)
    first, second = shop.events("attempt_failed")
    assert (first["stage"], first["detail"]) == ("proof", second["detail"])
    assert "export.py:4: " in first["detail"]
    assert first["detail"] in shop.prompts[1]
    assert shop.git("show", f"{second['ref']}:export.py") == EXPORT.strip()


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (UNTESTED, "it brings no test"),
        ({"pages/cart.html": "<p>{{ total }}</p>"}, "it brings no test"),
        (UNTESTED | {"tests/test_more.py": SHOP_TEST}, "its tests pass on the old code too"),
    ],
)
def test_a_change_that_no_test_fails_without_is_unproven(shop, files, why):
    found = failure(shop, files)
    assert found["stage"] == "proof"
    assert found["reason"].endswith(why)


@slow
@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "Words."},
        {"tests/test_more.py": SHOP_TEST},
        {"shop.py": '"""A shop."""\n# Why.\n' + SHOP},
        {"docs/conf.py": "project = 'shop'"},
    ],
)
def test_a_change_to_no_code_needs_no_proof(shop, files):
    assert (failure(shop, files), remarks(shop), section(shop)["proved"]) == (None, [], False)


@slow
@pytest.mark.parametrize("mark", ["", "import pytest\n@pytest.mark.xfail\n"])
def test_a_test_that_was_written_ahead_is_proof(shop, mark):
    shop.commit({"tests/test_ahead.py": ROUNDING.replace("def ", f"{mark}def ")})
    assert failure(shop, UNTESTED | {"tests/test_ahead.py": ROUNDING} if mark else UNTESTED) is None
    assert section(shop)["proved_by"] == ["tests.test_ahead::test_rounds"]


@slow
def test_a_changed_fixture_is_a_changed_test(shop):
    cases = (
        "from shop import total\ndef test_cases():\n    for it in open('tests/cases.txt'):\n        assert eval(it)\n"
    )
    shop.commit({"tests/test_cases.py": cases, "tests/cases.txt": "total([]) == 0\n"})
    assert failure(shop, UNTESTED | {"tests/cases.txt": "total([]) == 0\ntotal([0.1, 0.2]) == 0.3"}) is None


@slow
def test_an_only_that_always_fails_proves_nothing(shop):
    with_settings(shop, "only: ", "only: exit 1; ")
    assert failure(shop, UNTESTED | {"tests/test_more.py": SHOP_TEST})["stage"] == "proof"


@slow
def test_mutants_run_just_the_changes_own_tests(shop):
    shop.commit({"tests/test_other.py": f"def test_other(): open({str(shop.outside / 'runs')!r}, 'a').write('.')"})
    assert failure(shop, HONEST) is None
    assert (shop.outside / "runs").read_text() == "..."  # These are the base, the change and the last check.


@slow
def test_a_mutant_that_only_crashes_does_not_count_for_a_hollow_test(shop):
    crashing = EXPORT.replace("    lines =", "    if rows is None:\n        raise ValueError\n    lines =")
    assert failure(shop, HOLLOW | {"export.py": crashing})["stage"] == "proof"


@slow
def test_survivors_beside_a_dead_mutant_are_only_shown(shop):
    with_settings(shop, "mutants: 3", "mutants: 8")
    test = HONEST["tests/test_export.py"].replace(", ('b', 0)", "")
    assert (failure(shop, HONEST | {"tests/test_export.py": test}), remarks(shop)) == (None, [])
    assert "export.py:4: `price > 0` with `>=` for `>`" in notices(shop)


@slow
@pytest.mark.parametrize(
    ("test", "result", "lands"),
    [
        ("pytest.raises(ValueError)", "price", True),
        ("pytest.raises(ValueError)", "abs(price)", True),  # Without its guards, this crashes.
        ("suppress(ValueError)", "price", False),
    ],
)
def test_guards_that_stand_in_for_each_other_are_dropped_together(shop, test, result, lands):
    guard = "    if price is None:\n        {}\n"
    checks = f"def check(price):\n{guard}    return {result}\n"
    till = f"from checks import check\ndef pay(price):\n{guard}    price = check(price)\n{guard}    return price\n"
    shop.commit({"checks.py": checks.replace("{}", "pass"), "till.py": till.replace("{}", "pass")})
    files = {
        "checks.py": checks.replace("{}", "raise ValueError"),
        "till.py": till.replace("{}", "raise ValueError") + "MOST = None\n",
        "tests/test_till.py": (
            "import pytest\nfrom contextlib import suppress\nfrom till import MOST, pay\n"
            f"def test_no_price():\n    with {test}:\n        pay(MOST)\n"
        ),
    }
    found = failure(shop, files)
    assert found is None if lands else "none of 3 small faults" in found["reason"]


@slow
def test_it_says_when_time_ran_out_and_calls_nothing_proved(shop):
    with_settings(shop, "mutants: 3", "proof: 0.001s")
    assert (failure(shop, HOLLOW), remarks(shop), section(shop)["proved"]) == (None, [("unchecked", "R1")], False)
    assert "Time ran out after 0 mutants" in shop.run("status").out


@slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_by_default_an_unproven_change_lands_with_a_remark_even_if_it_is_verified_again(shop, jobs):
    with_settings(shop, "proof: require\n", "")
    shop.builds(UNTESTED)
    shop.roles('. "$OUTSIDE/build.sh"; cd "$CHECKOUT"; echo > moved.txt; git add moved.txt; git commit -qm Moved')
    shop.run("build", "-j", jobs)
    assert (remarks(shop), len(shop.events("verifying"))) == ([("unproven", "R1")], 1)
    assert (section(shop)["proved"], section(shop)["unproven"]) == (False, ["R1"])


@slow
def test_off_runs_neither_step(shop):
    with_settings(shop, "proof: require", "proof: off")
    assert (failure(shop, UNTESTED), remarks(shop)) == (None, [])
    assert "proof" not in {event["stage"] for event in shop.events("command_started")}


BY_EXIT_CODE = ['for test in tests/*.sh; do sh "$test" || exit 1; done']


@slow
@pytest.mark.parametrize(("test", "lands"), [('[ "$(sh hello.sh)" = hello ]', True), ("sh hello.sh || true", False)])
def test_without_a_report_require_goes_by_exit_codes(repo, test, lands):
    repo.configure(gates=BY_EXIT_CODE, proof="require", limits={"attempts": 1})
    repo.commit({"tests/old.sh": "true"})
    assert (failure(repo, {"hello.sh": "echo hello", "tests/hello.sh": test}) is None) == lands


@slow
def test_without_a_report_the_default_skips_proof_and_says_so_once(repo):
    repo.items(2)
    repo.roles("echo pass > $RALPHKIT_ITEM.py")
    assert repo.run("build").out.count("No gate reports each test") == 1
    assert (repo.landed(), remarks(repo)) == (["R1", "R2"], [])


@slow
@pytest.mark.parametrize(("kind", "lands"), [("Chore", True), pytest.param("feature", False, marks=slow)])
def test_an_item_of_a_kind_needs_no_proof(shop, kind, lands):
    shop.commit({"fix_plan.md": f"{ITEM}  - kind: {kind}\n"})
    assert (failure(shop, UNTESTED) is None) == lands
    assert ("Ralph-Kind: chore" in shop.git("log")) == lands


@slow
def test_a_new_file_with_too_few_mutants_lands_with_a_remark_and_proves_nothing(shop):
    test = "from double import double\ndef test_double(): assert double(1) is not None\n"
    assert failure(shop, {"double.py": "def double(a):\n    return a + a\n", "tests/test_double.py": test}) is None
    assert (remarks(shop), section(shop)["proved"]) == ([("unchecked", "R1")], False)


@slow
def test_tests_that_miss_most_mutants_are_among_what_to_look_over(shop):
    code = "def both(a):\n    b = a + a\n    c = a * a\n    return a - a, b, c\n"
    test = "from both import both\ndef test_both(): assert both(3)[0] == 0\n"
    assert failure(shop, {"both.py": code, "tests/test_both.py": test}) is None
    assert "R1: Its tests missed 2 of 3 mutants: both.py:" in shop.run("status").out


def test_a_mistyped_kind_is_pointed_out(repo):
    repo.commit({"fix_plan.md": f"{ITEM}  - kind: refactoring\n"})
    assert "Did you mean `refactor`?" in repo.run("status").out


@slow
def test_a_builder_can_give_a_kind_to_no_item(shop):
    shop.builds(UNTESTED)
    shop.roles(r""". "$OUTSIDE/build.sh"; printf '  - kind: chore\n- [ ] R2: Two\n  - kind: chore\n' >> fix_plan.md""")
    shop.run("build", "--item", "R1", code=4)
    assert ("R2: Two" in shop.read("fix_plan.md"), "kind" in shop.read("fix_plan.md")) == (True, False)


@slow
def test_nor_through_a_note_that_turns_into_a_field(repo):
    repo.roles(r"echo > R1.txt; printf -- '- [ ] R2: Two\n\n      kind: chore\n' >> fix_plan.md")
    repo.run("build", "--item", "R1")
    assert ("R2: Two" in repo.read("fix_plan.md"), "kind" in repo.read("fix_plan.md")) == (True, False)


def test_nor_through_a_parent_that_has_one(repo):
    stories = [{"id": "US-1", "title": "One", "kind": "chore", "passes": False}]
    grown = [*stories, {"id": "US-2", "title": "Two", "parent": "US-1", "passes": False}]
    repo.configure(plan="prd.json")
    repo.commit({"prd.json": json.dumps({"userStories": stories})})
    repo.builds({"one.txt": "", "prd.json": json.dumps({"userStories": grown})})
    repo.run("build", "-n", "1", code=3)
    [_, added] = json.loads(repo.read("prd.json"))["userStories"]
    assert (added["title"], "parent" in added) == ("Two", False)


@slow
def test_a_kind_that_is_set_on_appeal_is_shown_as_a_grant(shop):
    assert (
        failure(shop, UNTESTED, f"shown 'is an audit' || echo '  - kind: refactor' >> fix_plan.md; {COMPLETE}") is None
    )
    assert "R1: On appeal, it is granted `kind: refactor`" in shop.run("status").out


@slow
@pytest.mark.parametrize(
    ("kind", "edit", "lands"),
    [
        ("refactor", ("", ""), True),
        ("refactor", ("== 3", "== 3 or 1"), False),
        ("refactor", ("def test_", "def untested_"), False),
        pytest.param("chore", ("", ""), False, marks=slow),
    ],
)
def test_a_refactoring_may_rename_things_in_its_tests_with_no_appeal(shop, kind, edit, lands):
    shop.commit({"fix_plan.md": f"{ITEM}  - kind: {kind}\n", "tests/test_other.py": "def test_other(): pass"})
    found = failure(shop, RENAMED | {"tests/test_shop.py": RENAMED["tests/test_shop.py"].replace(*edit)})
    assert (found and found["stage"]) == (None if lands else "old_tests")
    assert ("Appeal" not in str(shop.events("phase_started"))) == lands


@slow
def test_a_mutant_that_stops_a_service_does_not_end_the_run(shop):
    run = "[ ! -f export.py ] || grep -qF 'if price > 0' export.py || exit 1; touch $FLAG; sleep 60"
    service = {"run": run, "ready": 'rm "$FLAG"', "env": {"FLAG": str(shop.outside / "up")}}
    with_settings(shop, "proof: require", f"proof: require\nservices: {json.dumps({'web': service})}")
    assert failure(shop, HONEST) is None
