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


@pytest.mark.slow
def test_every_command_can_make_its_imports_with_none_of_the_package_loaded(folder):
    ends = json.loads(subprocess.check_output([sys.executable, "-c", RUNS_EVERY_COMMAND], cwd=folder.root))
    assert "build" in ends
    assert [name for name, code in ends.items() if code not in (0, 1)] == [], "a usage error comes before the imports"


def test_the_list_of_commands_loads_nothing_that_only_a_command_needs(folder):
    imports = folder.run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True).err
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint({"ralphkit.languages", "ralphkit.commands", "ralphkit.events", "rich", "yaml"})
