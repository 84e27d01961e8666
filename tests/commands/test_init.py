import pytest

from ralphkit.project.settings.loading import load_settings
from support.projects import commands, existing, package

STEERING = ("specs/README.md", "AGENT.md", "PROMPT_plan.md", "PROMPT_build.md", "fix_plan.md", "ralphkit.yaml")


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


@pytest.mark.parametrize(("settings", "is_asked_for"), [("agent: anthropic", True), ("api: bedrock", False)])
def test_anthropics_key_is_not_asked_for_when_a_cloud_pays(folder, settings, is_asked_for):
    folder.write({"ralphkit.yaml": settings})
    assert ("Set ANTHROPIC_API_KEY" in folder.run("init").out) == is_asked_for


@pytest.mark.slow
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
    ("files", "note"),
    [
        ({"main.c": ""}, "No tests"),
        ({"a.py": "", ".gitlab-ci.yml": "test:\n\tscript: pytest"}, ".gitlab-ci.yml is not valid YAML"),
        (package({"test": "sh check.sh"}), "has no report of each test"),
        ({**package({}), ".nvmrc": "v22.1\n"}, "asks for Node 22"),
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
