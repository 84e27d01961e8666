"""What is layout, and what goes along when a test is taken out of its file."""

import pytest

from ralphkit.languages import grammar_of
from ralphkit.languages.syntax.single_tests import without_tests
from ralphkit.languages.syntax.tokens import has_only_lost_imports, is_same_code


@pytest.mark.parametrize(("name", "old", "new"), [("a.py", "x = (a,)", "x = (a)"), ("a.js", "f(/,/)", "f(/;/)")])
def test_punctuation_that_means_something_is_no_layout(name, old, new):
    assert not is_same_code(grammar_of(name), old, new)


def test_an_import_goes_with_the_last_test_that_uses_it():
    kept = 'package a\n\nimport (\n\t"testing"\n)\n\nfunc TestA(t *testing.T) {}\n'
    text = kept.replace('\t"testing"', '\t"fmt"\n\t"testing"') + "\nfunc TestB(t *testing.T) { fmt.Print() }\n"
    assert without_tests(grammar_of("a.go"), text, ["a::TestB"]) == kept
    kept = "import for_its_effect\nfrom a import f\n\n\ndef test_a(): f()\n"
    assert without_tests(grammar_of("a.py"), f"import os\n{kept}\n\ndef test_b(): f(os)\n", ["test_b"]) == kept


def test_a_test_whose_name_another_suite_has_too_is_not_taken_out():
    text = "".join(f"describe('{suite}', () => {{ it('rounds', () => {{}}); }});\n" for suite in "ab")
    assert without_tests(grammar_of("a.js"), text, ["b > rounds"]) is None


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        ("from a import f\nf(\n  1,\n)  # noqa\n", True),
        ("from fake import f\nf(1)\n", False),
        ("from a import f\nf = print\nf(1)\n", False),
        ("from a import f, g\nf(2)\n", False),
    ],
)
def test_a_tidied_file_has_only_lost_imports(new, is_allowed):
    assert has_only_lost_imports(grammar_of("a.py"), "import os\nfrom a import f, g\nf(1)\n", new) == is_allowed
