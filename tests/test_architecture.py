"""Checks that the code has the shape which docs/architecture.md describes."""

import ast
import re
import shutil
import subprocess
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from support.checkout import RALPHKIT

PROJECT = Path(__file__).parent.parent
PAGE = (PROJECT / "docs/architecture.md").read_text()
MODULES = sorted(PROJECT.glob("ralphkit/**/*.py"))


def test_no_folder_is_crowded_and_each_says_in_one_sentence_what_it_is_for():
    sizes = Counter(file.parent for file in MODULES)
    assert [folder.name for folder, size in sizes.items() if size > 22] == ["cli"]
    docstrings = (ast.get_docstring(ast.parse((folder / "__init__.py").read_text())) for folder in sizes)
    assert [text for text in docstrings if not re.fullmatch(r"([A-Z]|ralphkit )((?!\. ).)+\.", text or "")] == []


def test_the_page_has_the_layers_that_the_linter_holds():
    rows = re.findall(r"(?m)^\| (`.*?`) \|", PAGE.partition("## Layout")[2].partition("\n## ")[0])
    layers = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]["layers"]
    packages = [layer for layer in layers if (PROJECT / "ralphkit" / layer.split()[0]).is_dir()]
    assert [row.replace("`", "").replace(",", " |") for row in rows] == packages


def test_every_module_that_the_page_names_exists():
    names = re.findall(r"`(\w+(?:/\w+)+\.py)`", PAGE)
    assert names
    assert [name for name in names if not any(PROJECT.glob(name)) and not any(PROJECT.glob(f"ralphkit/{name}"))] == []


@pytest.fixture
def extended(tmp_path):
    """Return a function that runs a copy of the package, to which the page's three examples have been added."""
    copy = tmp_path / "copy"
    for name in ("ralphkit", "templates"):
        shutil.copytree(PROJECT / name, copy / name)
    for name, code in re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", PAGE):
        (copy / name).write_text(code)
    for name, above, line in re.findall(r"```diff\n--- (\S+)\n (.*\n)\+(.*\n)```", PAGE):
        (copy / name).write_text((copy / name).read_text().replace(above, above + line))

    def run(checkout, *args):
        command = ["env", f"PYTHONPATH={copy}", *RALPHKIT, *args]
        return subprocess.run(command, cwd=checkout.root, capture_output=True, text=True, check=True).stdout

    return run


@pytest.mark.slow
def test_a_step_a_language_and_a_plan_format_each_take_one_file_and_one_line(repo, extended):
    repo.git("rm", "-q", "fix_plan.md")
    repo.commit({"mix.exs": "", "BACKLOG.md": "Be brief.\n\n# Now\n\n- [ ] R1: One\n"})
    repo.roles("""
        mkdir -p _build; touch _build/cache
        if [ $RALPHKIT_ATTEMPT = 1 ]; then echo 'breakpoint()'; else echo pass; fi > one.py
    """)
    extended(repo, "build")

    assert [event["stage"] for event in repo.events("attempt_failed")] == ["breakpoint"]
    assert "Take the debugger out" in repo.prompts[1]
    assert ("Be brief." in repo.prompts[0], "[x] R1" in repo.read("BACKLOG.md")) == (True, True)
    assert repo.events("item_landed")[0]["files"] == ["one.py"]
    repo.git("rm", "-q", "ralphkit.yaml", "one.py")
    assert "mix test" in extended(repo, "init")
