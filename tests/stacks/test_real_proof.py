"""Proof with each stack's real runner, behind the gates that `init` writes."""

import pytest

from support.stacks import STACKS, require_programs

pytestmark = pytest.mark.network
# A test calls `fee(TOTAL)` for one total below 10 and one above, and a hollow one compares each result with itself.
_BODY = "if (total < 10) { return 1 + total; } return total - 2;"
_NODE = {"fee.js": f"module.exports = (total) => {{ {_BODY} }};\n"}
_PYTHON = {"fee.py": "def fee(total):\n    if total < 10:\n        return 1 + total\n    return total - 2\n"}
_RUBY = {"lib/fee.rb": "def fee(total)\n  return 1 + total if total < 10\n  total - 2\nend\n"}
_UNITTEST = "import unittest\nfrom fee import fee\nclass T(unittest.TestCase):\n    def test_fee(self):\n"
_UNITTEST += "        self.assertEqual([fee(2), fee(20)], [LOW, HIGH])\n"


def _node(opening, test="test", equal="assert.equal"):
    text = f"{opening}\nconst assert = require('assert');\nconst fee = require('../fee.js');\n"
    checks = f"{equal}(fee(2), LOW); {equal}(fee(20), HIGH);"
    return _NODE | {"test/fee.test.js": f"{text}{test}('fee', async ({'t' * (equal[0] == 't')}) => {{ {checks} }});"}


FEATURES = {
    "pytest": _PYTHON | {"tests/test_fee.py": _UNITTEST},
    "unittest": _PYTHON | {"tests/test_fee.py": _UNITTEST},
    "node": _node("const { test } = require('node:test');"),
    "jest": _node("const same = (a, b) => expect(a).toBe(b);", equal="same"),
    "mocha": _node("", test="it"),
    "vitest": _node("const same = (a, b) => expect(a).toBe(b);", equal="same"),
    "ava": _node("const test = require('ava');", equal="t.is"),
    "tape": _node("const test = require('tape');", equal="t.equal"),
    "go": {
        "calc/fee.go": "package calc\n\nfunc fee(total int) int {\n\tif total < 10 {\n\t\treturn 1 + total\n\t}\n"
        "\treturn total - 2\n}\n",
        "calc/fee_test.go": 'package calc\n\nimport "testing"\n\nfunc TestFee(t *testing.T) {\n'
        "\tif fee(2) != LOW || fee(20) != HIGH {\n\t\tt.Fail()\n\t}\n}\n",
    },
    "cargo": {
        "src/lib.rs": STACKS["cargo"].files["src/lib.rs"] + "pub mod fee;\n",
        "src/fee.rs": "pub fn fee(total: i32) -> i32 { if total < 10 { return 1 + total; } total - 2 }\n"
        "#[test]\nfn fees() { assert_eq!([fee(2), fee(20)], [LOW, HIGH]); }\n",
    },
    "ctest": {
        "CMakeLists.txt": STACKS["ctest"].files["CMakeLists.txt"]
        + "add_executable(fees tests/fees.c fee.c)\nadd_test(fees fees)\n",
        "fee.c": f"int fee(int total) {{ {_BODY} }}\n",
        "tests/fees.c": "int fee(int);\nint main(void) { return fee(2) != LOW || fee(20) != HIGH; }\n",
    },
    "maven": {
        "src/main/java/calc/Fee.java": f"package calc;\nclass Fee {{ static int fee(int total) {{ {_BODY} }} }}\n",
        "src/test/java/calc/FeeTest.java": "package calc;\nimport org.junit.*;\nimport static calc.Fee.fee;\n"
        "public class FeeTest { @Test public void fees() {\n"
        "Assert.assertEquals(LOW * 99 + HIGH, fee(2) * 99 + fee(20)); } }",
    },
    "minitest": _RUBY
    | {
        "test/fee_test.rb": "require 'minitest/autorun'\nrequire 'fee'\nclass FeeTest < Minitest::Test\n"
        "  def test_fee\n    assert_equal [LOW, HIGH], [fee(2), fee(20)]\n  end\nend\n"
    },
    "rspec": _RUBY
    | {
        "spec/fee_spec.rb": "require 'fee'\nRSpec.describe 'fee' do\n"
        "  it('is right') { expect([fee(2), fee(20)]).to eq [LOW, HIGH] }\nend\n"
    },
}


@pytest.mark.parametrize("name", FEATURES)
def test_a_hollow_test_of_new_code_is_unproven_and_a_real_one_is_not(folder, name):
    require_programs(STACKS[name])
    folder.git("init", "-q")
    folder.commit(STACKS[name].files)
    folder.run("init")
    folder.edit("ralphkit.yaml", "  attempts:", "  mutants: 3\n  attempts:")
    folder.commit()

    def verify(low, high, code):
        folder.write({path: text.replace("LOW", low).replace("HIGH", high) for path, text in FEATURES[name].items()})
        return folder.run("verify", "--json", code=code).json

    [finding] = verify("fee(2)", "fee(20)", code=4)["findings"]
    assert "its tests notice none of 3 small faults" in finding["reason"]
    assert {remark["kind"] for remark in verify("3", "18", code=0)["remarks"]} <= {"survivor"}
