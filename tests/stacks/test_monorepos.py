"""`init` gives each package a gate, whose `paths` take in the packages that it depends on."""

import shutil

import pytest

from ralphkit.project.settings.loading import load_settings
from support.projects import existing, package, workflow


def node_packages(version="*"):
    """`app` needs `lib`, and `tool` needs nothing."""
    test = "require('node:test')('is one', () => require('assert').equal(require('{}'), 1));\n"
    script = {"test": "node --test"}
    return {
        **package(script, "packages/lib", name="lib", version="1.0.0"),
        **package(script, "packages/app", name="app", dependencies={"lib": version}),
        **package(script, "packages/tool", name="tool"),
        "packages/lib/index.js": "module.exports = 1;\n",
        "packages/lib/a.test.js": "require('node:test')('loads', () => { require('.'); });\n",
        "packages/app/a.test.js": test.format("lib"),
        "packages/tool/a.test.js": "require('node:test')('runs', () => {});\n",
    }


def members(manifest, text, test, code):
    return {
        file: content
        for name, needs in (("lib", ""), ("app", "lib"), ("tool", ""))
        for file, content in ((f"packages/{name}/{manifest}", text(name, needs)), (f"packages/{name}/{test}", code))
    }


NPM = {**package({}, workspaces=["packages/*"]), **node_packages()}
PNPM = {**package({}), "pnpm-workspace.yaml": "packages: [packages/**]", **node_packages("workspace:*")}
WORKSPACES = {
    "npm": NPM,
    "yarn": {**package({}, workspaces={"packages": ["packages/*"]}), "yarn.lock": "", **node_packages()},
    "pnpm": PNPM,
    "uv": {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['packages/*']",
        **members(
            "pyproject.toml",
            lambda name, needs: (
                f"[project]\nname = '{name}'\ndependencies = {needs.split()}\n[tool.hatch]\npackages = ['lib']"
            ),
            "test_a.py",
            "",
        ),
    },
    "cargo": {
        "Cargo.toml": "[workspace]\nmembers = ['packages/*']",
        **members(
            "Cargo.toml",
            lambda name, needs: f"[package]\nname = '{name}'\n" + (needs and "[dependencies.lib]\npath = '../lib'"),
            "src/lib.rs",
            "#[test]\nfn a() {}",
        ),
    },
}


def paths_by_gate(root):
    return {gate.name: list(gate.paths) for gate in load_settings(root).gates if gate.name != "types"}


@pytest.mark.parametrize("name", WORKSPACES)
def test_each_package_of_a_workspace_gets_a_gate(folder, name):
    existing(folder, WORKSPACES[name])
    assert paths_by_gate(folder.root) == {
        "packages/app tests": ["/packages/app/", "/packages/lib/"],
        "packages/lib tests": ["/packages/lib/"],
        "packages/tool tests": ["/packages/tool/"],
    }


def test_a_backend_beside_a_frontend_gets_a_setup_and_a_gate_for_each(folder):
    files = {"backend/requirements.txt": "", "backend/test_a.py": "", **package({"test": "jest"}, "frontend")}
    existing(folder, files | package({"test": "jest"}, "examples/one"))
    assert paths_by_gate(folder.root) == {"backend tests": ["/backend/"], "frontend tests": ["/frontend/"]}
    assert {line.partition(" && ")[0] for line in load_settings(folder.root).setup} == {"cd backend", "cd frontend"}


def test_a_package_that_is_a_project_of_its_own_learns_from_the_ci_at_the_top(folder):
    job = {"services": {"cache": {"image": "redis"}}, "defaults": {"run": {"working-directory": "api"}}}
    folder.git("init", "-q")
    folder.commit({"api/requirements.txt": "", "api/test_a.py": "", **workflow("mypy .", "pytest", **job)})
    folder.run("init", "api")
    settings = load_settings(folder.root / "api")
    assert ([gate.name for gate in settings.gates], list(settings.services)) == (["types", "tests"], ["redis"])


@pytest.mark.network
@pytest.mark.parametrize("files", [NPM, PNPM], ids=["npm", "pnpm"])
def test_a_change_to_a_package_is_held_to_its_dependants_tests_and_to_no_others(folder, files):
    existing(folder, files)
    folder.items(1, R1="- kind: refactor")
    changes = ({"packages/lib/index.js": f"module.exports = {value};\n"} for value in ("2", "3 - 2"))
    assert folder.attempts(*changes) == ["the gate `packages/app tests` fails a.test.js::is one"]
    run = [event["name"] for event in folder.events("command_finished")]
    assert run.count("packages/tool tests") == 2  # At the base, and in the last check.


@pytest.mark.network
def test_a_member_that_is_a_project_of_its_own_is_installed_with_its_workspace(folder):
    folder.git("init", "-q")
    folder.commit(PNPM)
    folder.run("init", "packages/app")
    assert "1 pass, 0 fail" in folder.run("doctor", "--command", "true", cwd="packages/app").out


def crate(name, test="", more=""):
    return {
        f"{name}/Cargo.toml": f"[package]\nname = '{name}'\nversion = '0.1.0'\n{more}",
        f"{name}/src/lib.rs": test and f"#[test]\nfn works() {{ {test} }}\n",
    }


def cargo_workspace(*names):
    return {"Cargo.toml": f"[workspace]\nmembers = {list(names)}", ".gitignore": "target\nCargo.lock\n"}


@pytest.mark.parametrize("flag", ["--exclude gpu", "--exclude=gpu"])
def test_a_crate_that_ci_does_not_test_gets_no_gate(folder, flag):
    crates = {**cargo_workspace("core", "gpu"), **crate("core", "()"), **crate("gpu", "()")}
    existing(folder, {**crates, **workflow(f"cargo test --workspace {flag}")})
    assert list(paths_by_gate(folder.root)) == ["core tests"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_crates_that_had_no_gate_and_files_outside_every_crate_are_tested_too(folder):
    shared = crate("a", 'assert!(include!("../../shared.rs"))') | {"shared.rs": "true"}
    existing(folder, cargo_workspace("a", "b", "red") | shared | crate("b") | crate("red"))
    folder.commit(crate("red", "panic!()"))
    folder.items(1)
    grown, odd = cargo_workspace("a", "b", "red", "c"), "[lib]\ndoctest = false"
    honest = grown | crate("c", "()", odd) | crate("red", "panic!( )")
    assert folder.attempts(
        {"shared.rs": "false"}, crate("b", "panic!()"), grown | crate("c", "panic!()", odd), honest
    ) == [f"the gate `{name} tests` fails {name}::works" for name in "abc"]
    assert "c has no gate" in folder.run("status").out


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_with_the_gate_of_an_earlier_release_a_member_can_be_renamed(repo):
    repo.configure(gates=["cargo test -q --workspace"])
    repo.commit(cargo_workspace("a") | crate("a", "()"))
    repo.builds({"a/Cargo.toml": None, "a/src/lib.rs": None} | cargo_workspace("b") | crate("b", "()"))
    repo.run("build", "-n", "1")
