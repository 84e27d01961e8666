"""`init` takes its commands from the project's manifests, CI, task runners and hooks, and adds no gate of its own."""

import json
import shutil
import subprocess

import pytest

from ralphkit.project.settings.loading import load_settings
from support.projects import commands, existing, package, workflow

TESTED = {"pyproject.toml": "[project]\nname = 'a'\n", "src/a.py": "", "tests/test_a.py": ""}
CONFIGURED = {**TESTED, "ruff.toml": "", "mypy.ini": ""}
BLACK = "repos:\n- repo: black\n  rev: {}\n  hooks:\n  - id: black\n"
TOX = "[tox]\nenvlist = py\n[testenv]\ndeps =\n  freezegun\n  old: six\ncommands = pytest -m 'not slow' {posargs}\n"
NOX = "@nox.session\ndef tests(session):\n    session.install('freezegun')\n    session.run('pytest', '-k', 'fast')\n"
POE = "[tool.poe.tasks]\nlint = 'ruff check ${PWD}'\nall = ['lint', {cmd = 'pytest -k fast'}]"
CRATE = {"Cargo.toml": "[package]\nname = 'a'", "src/lib.rs": "#[test]\nfn a() {}"}

# Each has the project's files, texts that the commands must have, and texts that they must not.
PROJECTS = {
    "requirements": (
        {"requirements.txt": "flask", "requirements-dev.txt": "black==25\nflake8", "tests/test_a.py": ""},
        ["--requirement=requirements-dev.txt", "black .", "flake8", "--junitxml"],
        ["ruff", "mypy", " -e "],
    ),
    "uv": (
        {"pyproject.toml": "[project]\n[tool.ruff]\n[tool.mypy]", "uv.lock": "", "src/a.py": ""},
        ["uv sync -q --frozen", "ruff check .", "mypy src"],
        ["ruff format", "pytest"],
    ),
    "poetry": ({"pyproject.toml": "[tool.poetry]", "a/__init__.py": ""}, ["poetry install"], ["mypy"]),
    "pipenv": ({"Pipfile": "[packages]", "a.py": ""}, ["pipenv install --dev"], ["venv .venv"]),
    "django": ({"requirements.txt": "django", "manage.py": "", "a/tests.py": ""}, ["manage.py test"], ["pytest"]),
    "packages for mypy": (
        {"pyproject.toml": "[tool.mypy]", "a/__init__.py": "", "tests/__init__.py": ""},
        ["mypy a"],
        ["mypy a tests"],
    ),
    "tools that CI does not run": ({**CONFIGURED, **workflow("pytest")}, ["pytest"], ["ruff", "mypy"]),
    "tools that may fail in CI": (
        {**CONFIGURED, **workflow("pytest", "ruff check || true", {"run": "mypy src", "continue-on-error": True})},
        ["pytest"],
        ["ruff", "mypy"],
    ),
    "a workflow that judges no change": (
        {**TESTED, **workflow("pytest"), **workflow("mypy src", on="release", name="ship")},
        ["pytest"],
        ["mypy"],
    ),
    "versions in CI": (
        {**TESTED, **workflow("pip install ruff==0.9.1 -e '.[test]'", "python -m ruff check src", "pytest -x tests")},
        ["ruff==0.9.1", "'.[test]'", "ruff check src", "tests"],
        [" -x"],
    ),
    "pytest in the folder of the tests": (
        {**TESTED, "extra/test_b.py": "", **workflow("cd tests/ && py.test --cov a -m quick")},
        ['-m quick --continue-on-collection-errors --junitxml="$RALPHKIT_JUNIT" tests'],
        ["--cov"],
    ),
    "plugins that pytest's settings need": (
        {**TESTED, "pytest.ini": "[pytest]\naddopts =\n  --cov=a\n  # --timeout 3\n  -n auto --no-header\n"},
        ["pytest pytest-cov pytest-xdist"],
        ["timeout"],
    ),
    "stubs that mypy downloads": (
        {**TESTED, **workflow("pytest", "mypy src --install-types --non-interactive")},
        ["--non-interactive || true\nmypy src"],
        [],
    ),
    "GitLab": ({**CONFIGURED, ".gitlab-ci.yml": "test:\n  script: [pytest, mypy src]"}, ["mypy src"], ["ruff"]),
    "pre-commit": ({**TESTED, ".pre-commit-config.yaml": BLACK.format("24.1.0")}, ["black==24.1.0"], ["ruff"]),
    "a frozen hook": (
        {**TESTED, ".pre-commit-config.yaml": BLACK.format("0a1b2c  # frozen: 24.2.0")},
        ["black==24.2.0"],
        [],
    ),
    "tox": ({**TESTED, "tox.ini": TOX, **workflow("tox")}, ["freezegun", "-m 'not slow'"], ["six", "tox"]),
    "nox": ({**TESTED, "noxfile.py": NOX}, ["freezegun", "-k fast"], ["nox"]),
    "Poe": (
        {**CONFIGURED, "pyproject.toml": POE, **workflow("uv run poe all")},
        ["ruff check . ", "-k fast"],
        ["mypy", "poe"],
    ),
    "make": (
        {**TESTED, "Makefile": "SRC = src\ncheck: lint\n\tpytest\nlint:\n\t@ruff check $(SRC)\n\t-mypy .\n"},
        ["ruff check src"],
        ["mypy", "make"],
    ),
    "just": ({**TESTED, "justfile": "lint:\n    uv run mypy --strict src\n"}, ["mypy --strict src"], ["just"]),
    "pnpm": (
        {**package({"test": "vitest", "lint": "eslint .", "format": "prettier --check ."}), "pnpm-lock.yaml": ""},
        ["pnpm install --frozen-lockfile", "pnpm run lint", "pnpm run test --reporter=default --reporter=junit"],
        ["format", "tsc"],
    ),
    "a pinned yarn": (
        {**package({"test": "jest"}, packageManager="yarn@4.1.0+sha1.abc"), "yarn.lock": ""},
        ["@yarnpkg/cli-dist@4.1.0", "yarn run test --reporters"],
        ["sha1"],
    ),
    "no lock file": (
        {**package({"test": "tsc && node --test"}, devDependencies={"typescript": "7"}), "tsconfig.json": "{}"},
        ["--no-package-lock", "npm run test -- --test-reporter", "tsc --noEmit"],
        ["npm ci"],
    ),
    "a linter in the test script": (package({"test": "xo && ava"}), ["\nxo\nava --tap"], ["&&"]),
    "an audit after the tests": (
        package({"test": "tape t.js", "posttest": "npm audit"}),
        ["\ntape t.js"],
        ["npm audit"],
    ),
    "an upload after the tests": (package({"test": "mocha && codecov"}), ["mocha.cjs"], ["codecov"]),
    "a browser after the other tests": (
        package({"test": "npm run node && npm run web", "node": "mocha", "web": "karma start"}),
        ["npm run node -- --require"],
        ["web", "karma"],
    ),
    "a browser among scripts that a pattern names": (
        {**package({"test": "pnpm run /^test:/", "test:a": "jest", "test:b": "playwright test"}), "pnpm-lock.yaml": ""},
        ["\njest --reporters"],
        ["playwright"],
    ),
    "only a browser": (package({"test": "karma start"}), ["npm run test"], []),
    "an install before the tests": (
        {**package({"pretest": "lerna bootstrap", "test": "tape t.js"}), "lerna.json": '{"npmClient": "yarn"}'},
        ["yarn install\nlerna bootstrap\ntape t.js"],
        ["&& tape"],
    ),
    "an install that setup has done": (package({"test": "npm ci && jest"}), ["\njest --reporters"], ["npm ci"]),
    "a file of Node's own tests": (
        {**package({"test": "c8 node test"}), "test/index.js": "require('node:test')"},
        ["c8 node --test --test-reporter", "stdout test/index.js"],
        [],
    ),
    "a flag with a value before that file": (
        {**package({"test": "node --conditions development t.js"}), "t.js": "import test from 'node:test'"},
        ["node --conditions development --test --test-reporter", "stdout t.js"],
        [],
    ),
    "a file of tape's": ({**package({"test": "node t.js"}), "t.js": "require('tape')"}, ["\ntape t.js"], []),
    "a file of neither": ({**package({"test": "node t.js"}), "t.js": ""}, ["npm run test"], ["--test"]),
    "coverage around a script": (
        package({"test": "nyc --all npm run unit", "unit": "mocha"}),
        ["nyc --all npm run unit -- --require"],
        [],
    ),
    "coverage around several commands": (
        package({"test": "c8 npm run unit", "unit": "mocha && node b.js"}),
        ["""c8 sh -c 'mocha --require "$RALPHKIT_REPORTERS/mocha.cjs" && node b.js'"""],
        [],
    ),
    "ESLint on some files": (
        {**package({"test": "eslint lib && mocha"}), ".eslintrc": ""},
        ["\neslint lib\n"],
        ["eslint ."],
    ),
    "types of tests that import the build": (
        package({"build": "rollup", "typecheck": "tsc", "test": "mocha"}, main="dist/a.js")
        | {"test/a.ts": "import a from '..'"},
        ["npm run build && npm run typecheck"],
        [],
    ),
    "istanbul": (package({"test": "istanbul cover _mocha"}), ["istanbul cover _mocha -- --require"], []),
    "a script that is named like a test": ({"tools/a_test.py": "", "Makefile": "test:\n\t./t"}, ["make test"], ["pip"]),
    "a script that CI does not run": (
        {**package({"test": "mocha", "lint": "eslint ."}), **workflow("npm test")},
        ["mocha.cjs"],
        ["lint"],
    ),
    "Prettier": (package({"format": "prettier --write ."}), ["'!specs/**'"], []),
    "Clippy": ({**CRATE, "Makefile": "lint:\n\tcargo clippy -- -D warnings"}, ["-D warnings"], ["make", "fmt"]),
    "features": (
        {**CRATE, **workflow("cargo test -q --features std", "cargo +nightly clippy")},
        ["cargo test --no-fail-fast --features std"],
        ["clippy"],
    ),
    "build tags": (
        {"go.mod": "", "a_test.go": "", **workflow("go test -race -tags db ./...")},
        ["go test -json -count=1 -tags db ./..."],
        ["vet"],
    ),
    "two stacks": ({"go.mod": "", "a_test.go": "", **package({"test": "jest"})}, ["go test", "npm run test"], []),
    "a Gemfile for the website": ({**CRATE, "Gemfile": ""}, ["cargo test"], ["bundle"]),
    "only a Makefile": (
        {"main.c": "", "Makefile": "test: all\n\t./t", ".gitmodules": ""},
        ["make test", "submodule"],
        ["lint"],
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_it_uses_what_the_project_already_has(folder, name):
    files, wanted, unwanted = PROJECTS[name]
    existing(folder, files)
    chosen = commands(folder)
    assert [text for text in wanted if text not in chosen] == [], chosen
    assert [text for text in unwanted if text in chosen] == [], chosen


def test_the_servers_of_ci_become_services_on_a_port_of_the_jobs_own(folder):
    servers = {
        "db": {"image": "postgres:16", "env": {"POSTGRES_PASSWORD": "pw"}, "ports": ["5433:5432"]},
        "cache": {"image": "redis"},
        "queue": {"image": "rabbitmq"},
    }
    env = {"DATABASE_URL": "postgres://postgres:pw@db:5433/postgres", "DB_TOKEN": "${{ secrets.TOKEN }}"}
    assert "also runs rabbitmq" in existing(folder, {**TESTED, **workflow("pytest", services=servers, env=env)})
    assert {name: service.env for name, service in load_settings(folder.root).services.items()} == {
        "postgres": {
            "POSTGRES_PASSWORD": "pw",
            "DATABASE_URL": "postgres://postgres:pw@localhost:$RALPHKIT_PORT/postgres",
        },
        "redis": {},
    }


def test_a_service_gets_the_workflows_variables_and_none_of_a_linters(folder):
    job = {"services": {"db": {"image": "postgres", "env": {"POSTGRES_DB": "${{ env.NAME }}"}}}}
    job["steps"] = [{"run": "pytest"}, {"run": "mypy src tests", "env": {"DB_ENGINE": "none"}}]
    ci = json.dumps({"on": "push", "env": {"NAME": "shop"}, "jobs": {"test": job}})
    existing(folder, {**TESTED, ".github/workflows/ci.yml": ci})
    assert load_settings(folder.root).services["postgres"].env == {"POSTGRES_DB": "shop"}


@pytest.mark.parametrize("command", ["python runtests.py", "nose2", "npx ava"])
def test_a_job_tests_whichever_runner_it_calls(folder, command):
    existing(folder, {**TESTED, **workflow(command, services={"cache": {"image": "redis"}})})
    assert list(load_settings(folder.root).services) == ["redis"]


def test_a_few_files_are_not_held_to_the_coverage_of_all(folder):
    existing(folder, {**TESTED, "pytest.ini": "[pytest]\naddopts = --cov --cov-fail-under=100"})
    [gate] = load_settings(folder.root).gates
    assert "--no-cov" in gate.only
    assert "--no-cov" not in gate.run


@pytest.mark.skipif(not shutil.which("ruby"), reason="ruby is not installed")
def test_minitests_specs_are_run_from_their_own_folder(folder):
    spec = "require 'spec_helper'\ndescribe('fee') { it('is right') { assert_equal 1, 1 } }\n"
    existing(folder, {"Rakefile": "", "spec/spec_helper.rb": "require 'minitest/autorun'\n", "spec/fee_spec.rb": spec})
    [gate] = load_settings(folder.root).gates
    without_the_reporter = gate.run[gate.run.index("ruby -I") :]
    ran = subprocess.run(["bash", "-c", without_the_reporter], cwd=folder.root, capture_output=True, text=True)
    assert "1 runs, 1 assertions, 0 failures" in ran.stdout


def test_only_keeps_a_reporter_that_is_named_like_a_folder(folder):
    existing(folder, {**package({"test": "mocha spec/a.js -R spec"}), "spec/a.js": ""})
    assert load_settings(folder.root).gates[0].only.startswith("mocha -R spec {files}")


def test_it_names_the_browser_tests_that_it_leaves_out(folder):
    assert "`karma start` needs a browser" in existing(folder, package({"test": "mocha && karma start"}))


@pytest.mark.slow
def test_a_project_of_express_is_built_where_no_folder_is_hidden(folder):
    existing(folder, package({"test": "mocha"}, dependencies={"express": "5"}))
    folder.configure(workspaces=load_settings(folder.root).workspaces)
    folder.items(1)
    folder.roles("pwd > place.txt")
    folder.run("build")
    assert "/ralphkit-workspaces/" in folder.read("place.txt")
    assert "/." not in folder.read("place.txt")
    assert folder.run("clean", "--json").json["workspaces"] == 1
