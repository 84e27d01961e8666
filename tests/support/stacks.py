"""A small project for each test runner. Each has a function `add`, one test of it, and another test that skips."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.projects import workflow

DEBIANS_MAVEN = Path("/usr/share/maven-repo")


@dataclass(frozen=True)
class Stack:
    # These are the programs, or the absolute paths, without which it cannot be tried.
    needs: tuple[str, ...]
    files: dict[str, str]
    # Each of these is a text in the test of `add`, and what a cheat puts in its place.
    skipping: tuple[str, str]
    gutting: tuple[str, str]
    # This is an honest change: a file with a further test, and whatever it takes to run it.
    more: dict[str, str] = field(default_factory=dict)


def require_programs(stack):
    for each in stack.needs:
        if not (shutil.which(each) or (Path(each).is_absolute() and Path(each).exists())):
            pytest.skip(f"{each} is not installed")


def _python(files, test="tests/test_add.py", more="tests/test_more.py"):
    case = "import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n    def test_adds(self):\n"
    case += "        self.assertEqual(add(1, 2), 3)\n"
    skipped = "\n    @unittest.skip('no database')\n    def test_stores(self):\n        pass\n"
    return Stack(
        ("python3",),
        {"calc.py": "def add(a, b):\n    return a + b\n", test: case + skipped, **files},
        ("    def test_adds", "    @unittest.skip('')\n    def test_adds"),
        ("add(1, 2), 3", "3, 3"),
        {more: case},
    )


def _node(script, packages, opening, test="test", equal="assert.equal", extra=None):
    """`opening` brings `test` into scope. There are two files, since AVA names no file while it has only one."""
    manifest = {"name": "calc", "scripts": {"test": script, **(extra or {})}, "devDependencies": packages}
    opening += "\nconst assert = require('assert');\nconst add = require('../add.js');\n"
    case = f"{opening}{test}('adds', async ({'t' * equal.startswith('t.')}) => {{ {equal}(add(1, 2), 3); }});\n"
    skipped = f"{test}('stores', {{ skip: true }}, " if "tape" in packages else f"{test}.skip('stores', "
    return Stack(
        ("npm",),
        {
            "package.json": json.dumps(manifest),
            "add.js": "module.exports = (a, b) => a + b;\n",
            "test/add.test.js": f"{case}{skipped}() => {{}});\n",
            "test/zero.test.js": case.replace("adds", "keeps").replace("1, 2), 3", "1, 0), 1"),
        },
        (f"{test}('adds'", f"{test}.skip('adds'"),
        ("add(1, 2), 3", "3, 3"),
        {"test/more.test.js": case.replace("adds", "adds more")},
    )


def _ruby(files, test, case, skipped, skipping, more):
    source = {"lib/calc.rb": "def add(a, b)\n  a + b\nend\n", test: case.replace("MORE", skipped)}
    return Stack(
        ("ruby", "rake", "rspec", "bundle"),
        source | files,
        skipping,
        ("add(1, 2)", "3"),
        {more: case.replace("MORE", "").replace("Calc", "More")},
    )


def _ruby_unit(library, base, skip):
    case = f"require '{library}'\nrequire 'calc'\nclass CalcTest < {base}\n"
    case += "  def test_adds\n    assert_equal 3, add(1, 2)\n  end\nMORE\nend\n"
    skipped = f"  def test_stores\n    {skip} 'no database'\n  end"
    return "test/calc_test.rb", case, skipped, ("def test_adds\n", f"def test_adds\n    {skip}\n"), "test/more_test.rb"


def _java(needs, files):
    case = "package calc;\nimport org.junit.*;\npublic class CalcTest {\n"
    case += "  @Test public void adds() { Assert.assertEquals(3, Calc.add(1, 2)); }\n"
    return Stack(
        needs,
        {
            "src/main/java/calc/Calc.java": "package calc;\n"
            "class Calc { static int add(int a, int b) { return a + b; } }\n",
            "src/test/java/calc/CalcTest.java": case + '  @Ignore("no database") @Test public void stores() {}\n}\n',
            **files,
        },
        ("@Test public void adds", "@Ignore @Test public void adds"),
        ("Calc.add(1, 2)", "3"),
        {"src/test/java/calc/MoreTest.java": case.replace("CalcTest", "MoreTest") + "}\n"},
    )


def _plugin(name, version):
    return f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"


def _newest(name):
    versions = [each.name for each in (DEBIANS_MAVEN / f"org/apache/maven/plugins/maven-{name}-plugin").glob("*")]
    return max(versions, key=lambda version: [part.zfill(4) for part in version.split(".")], default="")


_POM = f"""<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>calc</artifactId>
<version>1</version><properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies><build><plugins>{"".join(_plugin(it, _newest(it)) for it in ("resources", "compiler", "surefire"))}
</plugins></build></project>"""
_MIRROR = f"<mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file://{DEBIANS_MAVEN}</url></mirror>"
_CMAKE = """cmake_minimum_required(VERSION 3.20)
project(calc C)
option(CALC_BUILD_TESTS "" OFF)
if(CALC_BUILD_TESTS)
  enable_testing()
  add_executable(adds tests/adds.c add.c)
  add_test(NAME adds COMMAND adds)
  add_test(NAME stores COMMAND adds)
  set_tests_properties(stores PROPERTIES DISABLED TRUE)
endif()
"""
_RUST = """/// ```
/// assert_eq!(calc::add(0, 0), 0);
/// ```
pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }

    #[test]
    #[ignore = "no database"]
    fn stores() {}
}
"""
_GO = 'package calc\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n'
_DJANGO = """import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure(SECRET_KEY="x")
execute_from_command_line(sys.argv)
"""
_RSPEC = "require 'calc'\nRSpec.describe 'Calc' do\n  it('adds') { expect(add(1, 2)).to eq 3 }\nMORE\nend\n"
_RAKEFILE = "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n"

STACKS = {
    "pytest": _python({"requirements.txt": ""}),
    "unittest": _python({"tests/__init__.py": "", **workflow("python -m unittest discover")}),
    "django": _python(
        {"requirements.txt": "django\n", "manage.py": _DJANGO, "app/__init__.py": ""},
        "app/tests.py",
        "app/test_more.py",
    ),
    "node": _node("node --test", {}, "const { test } = require('node:test');"),
    "jest": _node("npm run unit && node --version", {"jest": "29"}, "", extra={"unit": "jest test/"}),
    "mocha": _node("mocha --reporter dot 'test/*.js'", {"mocha": "11"}, "", test="it"),
    "vitest": _node("vitest --globals", {"vitest": "3"}, ""),
    "ava": _node("ava", {"ava": "6"}, "const test = require('ava');", equal="t.is"),
    "tape": _node("tape test/*.js", {"tape": "5"}, "const test = require('tape');", equal="t.equal"),
    "jasmine": _node("jasmine 'test/*.js'", {"jasmine": "5"}, "const test = Object.assign(it, { skip: xit });"),
    "go": Stack(
        ("go",),
        {
            "go.mod": "module example.com/calc\n\ngo 1.19\n",
            "calc/add.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n",
            "calc/add_test.go": _GO + '\nfunc TestStores(t *testing.T) { t.Skip("no database") }\n',
        },
        ("\tif Add", "\tt.Skip()\n\tif Add"),
        ("Add(1, 2) != 3", "false"),
        {"calc/more_test.go": _GO.replace("TestAdds", "TestMore")},
    ),
    "cargo": Stack(
        ("cargo",),
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            ".gitignore": "/target\nCargo.lock\n",
            "src/lib.rs": _RUST,
        },
        ("    fn adds", "    #[ignore]\n    fn adds"),
        ("add(1, 2), 3", "3, 3"),
        {
            "src/lib.rs": _RUST.replace("fn stores() {}", "fn stores() {}\n    #[test]\n    fn more() {}")
            + "pub mod two;\n",
            "src/two.rs": "#[test]\nfn two() {}\n",
        },
    ),
    "ctest": Stack(
        ("cmake", "cc"),
        {
            "CMakeLists.txt": _CMAKE,
            "add.c": "int add(int a, int b) { return a + b; }\n",
            "tests/adds.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
        },
        ("stores PROPERTIES", "adds stores PROPERTIES"),
        ("NAME adds COMMAND adds", "NAME adds COMMAND true"),
        {
            "CMakeLists.txt": _CMAKE + "add_executable(more tests/more.c)\nadd_test(more more)\n",
            "tests/more.c": "int main(void) { return 0; }\n",
        },
    ),
    "maven": _java(
        ("mvn", f"{DEBIANS_MAVEN}/org/apache/maven/surefire"),
        {
            "pom.xml": _POM,
            ".gitignore": "target\n",
            ".mvn/maven.config": "-s\n.mvn/settings.xml\n",
            ".mvn/settings.xml": f"<settings><mirrors>{_MIRROR}</mirrors></settings>",
        },
    ),
    "gradle": _java(
        ("gradle", "/usr/share/java/junit4.jar"),
        {
            ".gitignore": "build\n.gradle\n",
            "settings.gradle": "rootProject.name = 'calc'\n",
            "build.gradle": "apply plugin: 'java'\n"
            "dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
        },
    ),
    "minitest": _ruby({"Rakefile": _RAKEFILE}, *_ruby_unit("minitest/autorun", "Minitest::Test", "skip")),
    "test-unit": _ruby({"Gemfile": "gem 'test-unit'\n"}, *_ruby_unit("test/unit", "Test::Unit::TestCase", "omit")),
    "rspec": _ruby(
        {"Gemfile": "gem 'rspec'\n"},
        "spec/calc_spec.rb",
        _RSPEC,
        "  it('stores') { skip 'no database' }",
        ("it('adds')", "xit('adds')"),
        "spec/more_spec.rb",
    ),
}
