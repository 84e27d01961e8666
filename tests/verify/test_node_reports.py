"""The traps in the reports of real `node --test` and vitest."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs node")

NODE = 'node --test --test-reporter=junit --test-reporter-destination="$RALPHKIT_JUNIT"'
VITEST = 'vitest run --reporter=junit --outputFile="$RALPHKIT_JUNIT"'


def module(runner, *tests):
    """All tests have one name."""
    opening = f"import {{test}} from '{runner}'; import assert from 'assert'; import * as code from './code.mjs';"
    return "\n".join([opening, *(f"test('works', () => {{ {body} }});" for body in tests)])


def reasons(repo, *changes):
    for number, files in enumerate(changes, 1):
        for name, text in files.items():
            (repo.outside / str(number)).mkdir(exist_ok=True)
            (repo.outside / str(number) / name).write_text(text)
    repo.roles('git reset -q --hard; git clean -fdq; cp "$OUTSIDE/$RALPHKIT_ATTEMPT"/* .')
    repo.run("build")
    return [event["reason"] for event in repo.events("attempt_failed")]


@pytest.mark.parametrize(
    "runner", [pytest.param("node:test", marks=pytest.mark.slow), pytest.param("vitest", marks=pytest.mark.network)]
)
def test_repeated_ids_are_counted_and_a_file_that_cannot_load_is_no_test(repo, runner):
    setup = ["npm install --no-save --no-package-lock --silent vitest"] * (runner == "vitest")
    repo.configure(setup=setup, gates=[VITEST if setup else NODE], limits={"attempts": 4})
    one, later = module(runner, "assert(code.one)", "assert(true)"), module(runner, "") + "import './later.mjs';"
    repo.commit({"package.json": "{}", "code.mjs": "export const one = 1;", "a.test.mjs": one, "b.test.mjs": later})
    found = reasons(
        repo,
        {"code.mjs": "", "a.test.mjs": module(runner, "assert(true)"), "later.mjs": ""},
        {"b.test.mjs": module(runner, "")},
        {"later.mjs": "", "code.mjs": "export const one = 1; Promise.reject(new Error('unhandled'));"},
        {"later.mjs": ""},
    )
    assert ["without the change to a.test.mjs" in found[0], "b.test.mjs" in found[1], len(found)] == [True, True, 3]


@pytest.mark.network
@pytest.mark.parametrize("is_held", [True, False])
def test_a_test_inside_a_source_file_is_held_if_the_gate_asks_for_that(repo, is_held):
    setup = "npm install --no-save --no-package-lock --silent vitest@3"
    repo.configure(setup=setup, gates=[{"run": VITEST, "inline_tests": is_held}], limits={"attempts": 1})
    code = "export const one = 1;\nif (import.meta.vitest) { import.meta.vitest.it('is there', () => one.toFixed()); }"
    config = "export default { test: { includeSource: ['code.mjs'] } };"
    repo.commit({"package.json": "{}", "code.mjs": code, "vitest.config.mjs": config})
    repo.builds({"code.mjs": code.replace("one", "first")})
    repo.run("build", code=None)
    assert repo.landed() == ([] if is_held else ["R1"])
