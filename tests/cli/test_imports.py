"""Most tests fork from a process that has imported every module, which would hide a cycle among a command's imports."""

import json
import subprocess
import sys

import pytest

# Outside a repository, a command makes its imports and then has little else to do. Libraries stay loaded.
RUNS_EVERY_COMMAND = """
import json, os, sys
from click.testing import CliRunner
from ralphkit.cli import main

ends = {}
for name in main.list_commands(None):
    for module in [module for module in sys.modules if module.partition(".")[0] == "ralphkit"]:
        del sys.modules[module]
    from ralphkit.cli import main

    needed = [getattr(each.type, "choices", ["x"])[0] for each in main.get_command(None, name).params if each.required]
    os.mkdir(name)
    os.chdir(name)
    open("in use", "w").close()
    needed += {"demo": ["."], "hint": ["Words."], "add": ["Words."], "fix": ["Words."]}.get(name, [])
    ends[name] = CliRunner().invoke(main, [name, *needed], catch_exceptions=False).exit_code
    os.chdir("..")
print(json.dumps(ends))
"""


def modules_loaded(checkout, argument):
    imports = checkout.run(argument, env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True).err
    return {line.rpartition("|")[2].strip() for line in imports.splitlines()}


@pytest.mark.slow
def test_every_command_can_make_its_imports_with_none_of_the_package_loaded(folder):
    ends = json.loads(subprocess.check_output([sys.executable, "-c", RUNS_EVERY_COMMAND], cwd=folder.root))
    assert "build" in ends
    assert [name for name, code in ends.items() if code not in (0, 1)] == [], "a usage error comes before the imports"


def test_the_list_of_commands_loads_nothing_that_only_a_command_needs(folder):
    loaded = modules_loaded(folder, "--help")
    assert "click" in loaded
    assert loaded.isdisjoint({"ralphkit.languages", "ralphkit.commands", "ralphkit.events", "rich", "yaml"})


def test_status_loads_neither_templates_nor_the_whole_project(repo):
    loaded = modules_loaded(repo, "status")
    assert "ralphkit.commands.status" in loaded
    assert loaded.isdisjoint({"ralphkit.project.project", "jinja2"})
