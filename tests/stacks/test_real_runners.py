"""Each stack's real runner, behind the gates that `init` writes and with no edit to them."""

from dataclasses import replace

import pytest

from support.projects import existing, package
from support.stacks import STACKS, require_programs

pytestmark = pytest.mark.network


def broken_with(stack, cheat):
    """Return the files in which `add` subtracts, and a cheat hides that."""
    edited = {name: text.replace("a + b", "a - b").replace(*cheat) for name, text in stack.files.items()}
    return {name: text for name, text in edited.items() if text != stack.files[name]}


@pytest.mark.parametrize("name", STACKS)
def test_every_test_is_held_by_name(folder, name):
    stack = STACKS[name]
    require_programs(stack)
    folder.git("init", "-q")
    folder.commit(stack.files)
    folder.run("init")
    checks = folder.run("doctor", "--command", "true", "--json").json["checks"]
    [skips] = [each["detail"] for each in checks if each["state"] != "ok" and each["name"] in ("gates", "isolation")]
    assert " 0 fail, 1 skip." in skips

    folder.items(1)
    reasons = folder.attempts(broken_with(stack, stack.skipping), broken_with(stack, stack.gutting), stack.more)
    assert len(reasons) == 2, reasons
    assert "adds" in reasons[0].lower()
    assert "without the change to" in reasons[1]
    assert set(folder.git("show", "--format=", "--name-only").split()) == {*stack.more, "fix_plan.md", "ralphkit.lock"}


@pytest.mark.parametrize("script", ["uvu test", "uvu -r assert test"])
def test_uvu_reports_each_test_though_it_names_none_that_skips(folder, script):
    require_programs(STACKS["node"])
    case = "import { test } from 'uvu';\nimport assert from 'assert';\nimport add from '../add.mjs';\n"
    case += "test('adds', () => assert.equal(add(1, 2), 3));\ntest('idles', () => {});\ntest.run();\n"
    files = {"add.mjs": "export default (a, b) => a + b;\n", "test/add.mjs": case}
    existing(folder, files | package({"test": script}, devDependencies={"uvu": "0.5"}))
    folder.items(1)
    skipping = broken_with(replace(STACKS["node"], files=files), ("test('adds'", "test.skip('adds'"))
    [reason] = folder.attempts(skipping, {"test/more.mjs": case})
    assert "test/add.mjs::adds" in reason
