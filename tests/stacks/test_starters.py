"""The presets with their real tools."""

import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.network

# For each stack: its tool, a source file, and code for it that is untidy, breaks a lint rule, or has a wrong type.
PRESETS = {
    "python": ("python3", "src/my_proje/more.py", "X=1", "assert (1, 2)", "X: int = 'a'"),
    "node": ("npm", "src/more.js", "export const x=1", "debugger;", "export const x = Math.abs('a');"),
    "rust": ("cargo", "src/main.rs", "fn main(){}", "fn main() { return; }", "fn main() { 1 }"),
    "go": ("go", "more.go", "package  p", "package p\nfunc f(x int) { x = x }", "package p\nvar x int = true"),
}
FAILING_TESTS = {
    "python": ("tests/test_more.py", "def test_it():\n    raise ValueError"),
    "node": ("test/more.test.js", "throw new Error();"),
    "rust": ("tests/more.rs", "#[test]\nfn it() { panic!() }"),
    "go": (
        "internal/version/more_test.go",
        'package version\nimport "testing"\nfunc TestIt(t *testing.T) { t.Fail() }',
    ),
}


def build_with_scripted_agent(folder, *changes):
    folder.write({"fix_plan.md": "- [ ] R1: One\n  - kind: chore\n"})
    return folder.attempts(*({name: f"{text}\n"} for name, text in changes))


@pytest.mark.parametrize("stack", PRESETS)
def test_the_gates_start_green_and_each_catches_its_own_kind_of_fault(folder, stack):
    tool, source, untidy, lint_fault, type_fault = PRESETS[stack]
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    folder.run("init", "--stack", stack)
    changes = [(source, lint_fault), (source, type_fault), FAILING_TESTS[stack], (source, untidy)]
    reasons = build_with_scripted_agent(folder, *changes)
    assert all(f"`{gate}`" in reason for gate, reason in zip(("lint", "types", "tests"), reasons, strict=True))
    assert folder.read(source) != untidy + "\n"
    assert set(folder.git("show", "--format=", "--name-only").split()) == {source, "fix_plan.md", "ralphkit.lock"}


@pytest.mark.parametrize("package", ["src/app", "app"])
def test_python_gates_test_the_workspace_with_the_checkout_installed_editable(folder, monkeypatch, package):
    folder.git("init", "-q")
    folder.commit(
        {
            "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]',
            ".gitignore": "*.egg-info\n__pycache__\n",
            f"{package}/__init__.py": "OK = True\n",
            "tests/test_app.py": "import app, six\ndef test_ok():\n    assert app.OK\n",
        }
    )
    venv = folder.outside / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "-q", "-e", folder.root], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    monkeypatch.setenv("PATH", f"{venv / 'bin'}:{os.environ['PATH']}")
    folder.run("init")

    module = f"{package}/__init__.py"
    reasons = build_with_scripted_agent(folder, (module, "OK = False"), (module, "OK = 1"))
    assert reasons == ["the gate `tests` fails tests.test_app::test_ok"]
    imported = subprocess.check_output([venv / "bin/python", "-c", "import app; print(app.__file__)"], text=True)
    assert imported.strip() == str(folder.root / module)
