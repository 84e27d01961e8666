"""A poor result that fails nothing is shown as a warning, and never as a failure or as a full success."""

import pytest

from support.shop import HOLLOW, HONEST, UNTESTED
from support.web import pages_of

pytestmark = pytest.mark.slow
WEAK = {
    "both.py": "def both(a):\n    b = a + a\n    c = a * a\n    return a - a, b, c\n",
    "tests/test_both.py": "from both import both\ndef test_both(): assert both(3)[0] == 0\n",
}
ONE_MUTANT = {
    "double.py": "def double(a):\n    return a + a\n",
    "tests/test_double.py": "from double import double\ndef test_double(): assert double(1) is not None\n",
}
POOR_PROOFS = {
    "untested": (UNTESTED, "fails first", False, "lets it pass unproven"),
    "hollow": (HOLLOW, "mutants", False, "lets it pass unproven"),
    "too few": (ONE_MUTANT, "mutants", False, "it takes 3 survivors"),
    "weak": (WEAK, "mutants", True, "one that dies is enough"),
}


@pytest.mark.parametrize(("files", "name", "passed", "why"), POOR_PROOFS.values(), ids=POOR_PROOFS)
def test_a_poor_proof_that_lands_says_why_it_may(shop, files, name, passed, why):
    shop.edit("ralphkit.yaml", "proof: require", "proof: report")
    shop.builds(files)
    for text in (shop.run("build").out, pages_of(shop)["attempt-1"]):
        assert (f"! proof {name}" in text, why in text, "✗" in text or "✕" in text) == (True, True, False), text
    assert [each["passed"] for each in shop.events("command_finished") if each["warning"]] == [passed]


@pytest.mark.parametrize(("files", "name"), [(UNTESTED, "fails first"), (HOLLOW, "mutants")])
def test_a_proof_that_fails_the_change_is_no_warning(shop, files, name):
    shop.builds(files)
    assert f"✗ proof {name}" in shop.run("build", code=4).out


def test_a_fix_command_that_fails_is_a_warning(repo):
    repo.configure(fix=["false"])
    assert "! fix false" in repo.run("build").out


def test_a_landing_on_a_gate_that_stays_red_says_why_it_may(shop):
    shop.commit({"tests/test_red.py": "def test_red(): assert False\n"})
    shop.builds(HONEST)
    for text in (shop.run("build", code=None).out, shop.run("log", "R1").out, pages_of(shop)["attempt-1"]):
        assert text.count("still red, which is allowed") == 1


def test_a_section_is_weakly_proved_until_its_item_lands_with_better_tests(shop):
    def shown():
        page = " ".join(text for name, text in pages_of(shop).items() if name.startswith("spec-"))
        [section] = shop.run("trace", "R1", "--json").json["sections"]
        assert section["proved"]
        texts = page, shop.run("trace", "R1").out, " ".join(section["weaknesses"])
        missed = ["R1: Its tests missed 2 of 3 mutants" in text for text in texts]
        return [*missed, "Weakly proved" in page, "weakly" in shop.run("trace").out]

    shop.builds(WEAK)
    shop.run("build")
    shop.run("review", "--seen")
    assert shown() == [True] * 5
    shop.run("retry", "R1", "Test all three.")
    shop.builds({"tests/test_all.py": "from both import both\ndef test_all(): assert both(3) == (0, 6, 9)\n"})
    shop.run("build")
    assert shown() == [False] * 5
