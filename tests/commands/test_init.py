import json

import pytest

from ralphkit.project.settings.loading import load_settings

STEERING = ("specs/README.md", "AGENT.md", "PROMPT_plan.md", "PROMPT_build.md", "fix_plan.md", "ralphkit.yaml")


def commands(folder):
    settings = load_settings(folder.root)
    return "\n".join([*settings.setup, *settings.fix, *(gate.run for gate in settings.gates)])


def existing(folder, files):
    folder.git("init", "-q")
    folder.commit(files)
    return folder.run("init").out


def package(scripts, **more):
    return {"package.json": json.dumps({"scripts": scripts, **more})}


@pytest.mark.parametrize(
    ("stack", "test"), [("python", "pytest"), ("node", "npm run test"), ("rust", "cargo test"), ("go", "go test")]
)
def test_an_empty_folder_becomes_a_committed_project_with_every_kind_of_gate(folder, stack, test):
    out = folder.run("init", "--stack", stack).out
    settings = load_settings(folder.root)
    assert settings.setup and settings.fix
    assert {gate.name for gate in settings.gates} == {"lint", "types", "tests"}
    assert test in folder.read("AGENT.md")
    assert set(STEERING) < set(folder.git("ls-files").split())
    assert folder.git("status", "--porcelain") == ""
    assert folder.run("signs", "--json").json["warnings"] == []
    assert out.endswith("Run `ralphkit build`.\n")


def test_a_second_init_overwrites_nothing(folder):
    folder.run("init")
    folder.write({"PROMPT_build.md": "Mine", "ralphkit.yaml": "gates: [mine]"})
    head = folder.git("rev-parse", "HEAD")
    out = " ".join(folder.run("init", cwd="specs").out.split())
    assert "kept PROMPT_build.md" in out
    assert "identical PROMPT_plan.md" in out
    assert "created" not in out
    assert (folder.read("PROMPT_build.md"), commands(folder), folder.git("rev-parse", "HEAD")) == ("Mine", "mine", head)


def test_an_existing_repository_gets_no_commit_no_starter_and_no_second_sign(folder):
    existing(folder, {"go.mod": "module x", "AGENTS.md": "Ours"})
    assert folder.git("log", "--format=%s") == "By the user"
    assert set(folder.git("ls-files", "--others").split()) == set(STEERING) - {"AGENT.md"}


def test_code_that_is_not_in_git_yet_is_left_for_the_user_to_commit(folder):
    folder.write({"main.py": "", "secrets.json": ""})
    assert "Commit your files" in folder.run("init").out
    assert folder.git("ls-files") == ""


@pytest.mark.parametrize(
    ("files", "wanted", "unwanted"),
    [
        (
            {"requirements.txt": "flask", "requirements-dev.txt": "black==25\nflake8", "tests/test_a.py": ""},
            ["--requirement=requirements-dev.txt", "black -q .", "flake8", "--junitxml"],
            ["ruff", "mypy", " -e "],
        ),
        (
            {"pyproject.toml": "[project]\n[tool.ruff]\n[tool.mypy]", "uv.lock": "", "src/a.py": ""},
            ["uv sync", "ruff check .", "mypy src"],
            ["ruff format", "pytest"],
        ),
        (
            {"a.py": "", ".pre-commit-config.yaml": "- id: black\n", "tox.ini": "commands = flake8 ."},
            ["black", "flake8"],
            ["ruff"],
        ),
        ({"pyproject.toml": "[tool.poetry]", "a/__init__.py": ""}, ["poetry install"], ["mypy"]),
        ({"requirements.txt": "django", "manage.py": "", "a/tests.py": ""}, ["manage.py test"], ["pytest"]),
        (
            {**package({"test": "vitest", "lint": "eslint .", "format": "prettier --check ."}), "pnpm-lock.yaml": ""},
            ["pnpm install", "pnpm run lint", "pnpm run test --reporter=default --reporter=junit"],
            ["format", "tsc"],
        ),
        (
            {**package({"test": "tsc && node --test"}, devDependencies={"typescript": "7"}), "tsconfig.json": "{}"},
            ["npm install", "npm run test", "tsc --noEmit"],
            ["JUNIT"],
        ),
        (package({"test": "node --test test/"}), ['--test-reporter-destination="$RALPHKIT_JUNIT" test/'], ["lint"]),
        ({"Cargo.toml": "", "Makefile": "lint:\n\tcargo clippy -- -D warnings"}, ["-D warnings"], ["make"]),
        ({"go.mod": "", ".golangci.yml": "", **package({"test": "jest"})}, ["golangci-lint", "npm run test"], ["vet"]),
        (package({"test": "jest"}, devDependencies={"jest-junit": "16"}), ["--reporters=jest-junit"], []),
        ({"go.mod": "tool gotest.tools/gotestsum\n"}, ["go tool gotestsum --junitfile"], ["go test"]),
        ({"Cargo.toml": "", ".config/nextest.toml": "[profile.ci.junit]\npath = 'a.xml'"}, ["--profile ci"], []),
        ({"Pipfile": "[packages]", "a.py": ""}, ["pipenv install --dev"], ["python3 -m venv"]),
        ({"pyproject.toml": "[tool.mypy]", "a/__init__.py": "", "tests/__init__.py": ""}, ["mypy a"], ["mypy a tests"]),
        ({"main.c": "", "Makefile": "test: all\n\t./t", ".gitmodules": ""}, ["make test", "submodule"], ["lint"]),
    ],
)
def test_it_uses_what_the_project_already_has(folder, files, wanted, unwanted):
    existing(folder, files)
    chosen = commands(folder)
    assert [text for text in wanted if text not in chosen] == []
    assert [text for text in unwanted if text in chosen] == []


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"main.c": ""}, "No tests"),
        ({"Cargo.toml": ""}, "no JUnit report"),
        ({"web/package.json": "{}", "a.py": ""}, "not web/package.json"),
        (package({"lint": "prettier --check ."}), ".prettierignore"),
        ({"Cargo.toml": "", "ralphkit.yaml": "gates: []"}, "has no gates"),
        ({"pyproject.toml": "project = 1\ntool = 2"}, "No tests"),
    ],
)
def test_it_says_what_it_could_not_set_up(folder, files, note):
    assert note in existing(folder, files)


def test_a_broken_manifest_is_named_and_nothing_is_written(folder):
    folder.write({"package.json": '{\n"name": }'})
    assert "package.json: Expecting value: line 2" in folder.run("init", code=1).err
    assert not any(map(folder.has, STEERING))
