"""Writes down what the installed release stores and answers. __main__.py runs this with the release's own Python."""

import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import yaml
from driver import PYTHON, Checkout
from itinerary import DOCUMENTED_CALLS, STABLE_EVENTS, TOURS
from projects import INPUTS, PROJECTS
from release import stored, surface, tours
from release.comparing import loosened, losses


def main(source, scratch, pinned):
    require_the_release(source)
    write(pinned / "plugin/priced.py", (INPUTS / "priced.py").read_text())
    write(pinned / "plugin/priced-1.dist-info/METADATA", "Name: priced\nVersion: 1\n")
    write(pinned / "plugin/priced-1.dist-info/entry_points.txt", "[ralphkit.agents]\npriced = priced:Priced\n")
    for name, leave_unfinished in PROJECTS.items():
        leave_unfinished(checkout := Checkout(scratch / name / "project"), pinned)
        stored.save(checkout.root, pinned / "projects" / name)

    write_json(pinned / "surface.json", describe_surface(Checkout(scratch / "empty")))
    events = set()
    for name, tour in TOURS.items():
        stored.restore(pinned / "projects" / tour["project"], root := scratch / "tours" / name / "project")
        answers = tours.take(tour["steps"], Checkout(root), pinned / "plugin")
        steps = list(map(with_its_answer, tour["steps"], answers))
        events |= {line.get("event") for step in steps if "run" in step for line in step["came"].get("json", ())}
        write_json(pinned / f"tours/{name}.json", tour | {"steps": steps})
    assert events >= set(STABLE_EVENTS), f"No tour brings about {set(STABLE_EVENTS) - events}."

    if paths := stored.absolute_paths_in(pinned):
        sys.exit(f"These files hold a path of the machine: {paths}")


def require_the_release(source):
    """Checks that the command and its agents are the exported code, and not another install."""
    ask = [*PYTHON, "-c", "import ralphkit; print(ralphkit.__path__[0])"]
    package = Path(subprocess.run(ask, check=True, capture_output=True, text=True).stdout.strip())
    assert package.is_relative_to(sys.prefix), package
    assert Path(surface.ralphkit.agents.__file__).is_relative_to(package)
    for file in (source / "ralphkit").rglob("*.py"):
        assert (package / file.relative_to(source / "ralphkit")).read_bytes() == file.read_bytes(), file
    installed = distribution("ralphkit")
    assert json.loads(installed.read_text("direct_url.json"))["url"] == source.as_uri()
    assert all(entry.module.startswith("ralphkit.") for entry in installed.entry_points)


def describe_surface(checkout):
    settings = surface.settings(checkout)
    example = yaml.safe_load((INPUTS / "every_key.yaml").read_text())
    unused = [key for key in settings if not has_key(example, key.split("."))]
    assert not unused, f"Add {unused} to every_key.yaml."
    return {
        "commands": surface.commands(),
        "settings": settings,
        "agents": surface.agents(),
        "public_names": surface.public_names(),
        "parameters": {name: documented(name, count) for name, count in DOCUMENTED_CALLS.items()},
    }


def has_key(value, parts):
    if isinstance(value, list) and parts:
        return any(has_key(each, parts) for each in value)
    return not parts or any(has_key(each, parts[1:]) for key, each in value.items() if parts[0] in (key, "*"))


def documented(name, count):
    """A parameter that is needed today may become optional, so that only the opposite is pinned."""
    return [{key: value for key, value in each.items() if value} for each in surface.parameters(name)[:count]]


def with_its_answer(step, answer):
    """Returns the step with what came of it, less all that is not promised."""
    came = {key: value for key, value in answer.items() if key != "stderr"}
    assert all(came.get("shows", {}).values()), came["shows"]
    if "json" in came:
        came["json"] = loosened(promised(came["json"], step.get("only")), step["loose"])
    if not step.get("exact_lists"):
        came = without_repeats(came)
    assert not losses(came, answer, step.get("exact_lists", False))
    return {**{key: value for key, value in step.items() if key not in ("loose", "only")}, "came": came}


def promised(value, only):
    """Leaves out the experimental events, and with `only`, all other keys."""
    if not isinstance(value, list):
        return value
    lines = (line for line in value if "event" not in line or line["event"] in STABLE_EVENTS)
    return [{key: each for key, each in line.items() if not only or key in only} for line in lines]


def without_repeats(value):
    if isinstance(value, dict):
        return {key: without_repeats(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_repeats(each) for place, each in enumerate(value) if each not in value[:place]]
    return value


def write_json(file, value):
    write(file, as_json(value) + "\n")


def as_json(value, indent=""):
    """Whatever fits on a line takes one, which keeps the files short."""
    line, inner = json.dumps(value), indent + " "
    if len(line) <= 150 or not isinstance(value, dict | list):
        return line
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_json(each, inner) for each in value) + f"\n{indent}]"
    pairs = (f"{inner}{json.dumps(key)}: {as_json(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(pairs) + f"\n{indent}}}"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
