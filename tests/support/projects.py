"""Small projects for `init` to read, and what it has made of them."""

import json

from ralphkit.project.settings.loading import load_settings


def existing(folder, files):
    """Commit the files, run `init`, and return what it printed."""
    folder.git("init", "-q")
    folder.commit(files)
    return folder.run("init").out


def commands(folder):
    settings = load_settings(folder.root)
    return "\n".join([*settings.setup, *settings.fix, *(gate.run for gate in settings.gates)])


def package(scripts, folder=".", **more):
    return {f"{folder}/package.json": json.dumps({"scripts": scripts, **more})}


def workflow(*steps, on="pull_request", name="ci", **job):
    """A workflow of GitHub Actions with one job. A step that is a text is a command."""
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {f".github/workflows/{name}.yml": json.dumps({"on": on, "jobs": {name: {"steps": steps, **job}}})}
