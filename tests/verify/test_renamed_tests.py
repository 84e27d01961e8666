"""Which edits to a test a refactoring may make. The code renames `total` to `amount` in each."""

import pytest

from ralphkit.project.drift.lock import Lock
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Settings
from ralphkit.system.git.repository import Repository
from ralphkit.verify.proof.renamed_tests import renamed_test_files

CODE = {
    "py": "RED, BLUE = 1, 2\ndef total(): pass\n",
    "js": "exports.total = () => 1;\n",
    "rs": "fn total() -> u8 { 1 }\n",
}
PYTHON = """from shop import total, RED
def test_total(self):
    found = cart.total(patch("shop.total"), "total", RED)
    self.assertEqual(found, total(3))
"""
RENAMED = PYTHON.replace("total", "amount").replace('"amount"', '"total"')
NODE = 'const { total } = require("../shop");\ntest("total", () => { expect(total()).toBe(1); });\n'
RUST = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(super::total(), 1); }\n}\n"


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_allowed"),
    [
        ("py", PYTHON, RENAMED, True),
        ("py", PYTHON, RENAMED.replace("found", "result").replace("(3)", "(\n  3,\n)  # Why.\n"), True),
        ("py", PYTHON, RENAMED.replace(", RED\n", "\nfrom shop import RED\n"), True),
        ("py", PYTHON, RENAMED.replace("(3)", "(4)"), False),
        ("py", PYTHON, PYTHON.replace("total", "amount"), False),
        ("py", PYTHON, RENAMED.replace("assertEqual", "assertNotEqual"), False),
        ("py", PYTHON, RENAMED.replace("RED", "BLUE"), False),
        ("py", PYTHON, RENAMED.replace("from shop", "from fakes"), False),
        ("py", PYTHON, RENAMED.replace("(found,", "(RED,"), False),
        ("py", PYTHON, RENAMED.replace("    self.", "    return\n    self."), False),
        ("js", NODE, NODE.replace("total }", "amount }").replace("total()", "amount()"), True),
        ("js", NODE, NODE.replace("total }", "amount }").replace("total()).toBe", "amount()).toContain"), False),
        ("rs", RUST, RUST.replace("total", "amount"), True),
        ("rs", RUST, RUST.replace("total", "amount").replace("_eq", "_ne"), False),
    ],
)
def test_only_imports_and_the_renamed_names_may_change(repo, ending, old, new, is_allowed):
    source, code = f"shop.{ending}", CODE[ending]
    test = source if ending == "rs" else f"tests/test_shop.{ending}"

    def files(code, text):
        return {source: code} | {test: code * (test == source) + text}

    repo.commit(files(code, old))
    repo.write(files(code.replace("total", "amount"), new))
    repository = Repository(repo.root)
    project = Project.without_specs(repository, Settings(specs="specs", plan="fix_plan.md"), Lock())
    assert renamed_test_files(repository, project, repository.work_tree(), ()) == [test] * is_allowed
