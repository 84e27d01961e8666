import re
from pathlib import Path

import click
import pytest

from ralphkit import cli, events
from ralphkit.project import settings
from ralphkit.project.specs import Specs

PROJECT = Path(__file__).parent.parent


def page(name):
    return (PROJECT / "docs" / name).read_text()


@pytest.mark.parametrize("event", events.Event.__subclasses__())
def test_every_event_is_listed_and_a_stable_one_with_its_keys(event):
    name = f"`{event.__struct_config__.tag}`"
    assert name in page("events.md")
    if row := re.search(rf"^\| {name} \|(.*)", page("events.md"), re.MULTILINE):
        assert {*re.findall(r"`(\w+)`", row[1]), "time", "job"} - {"null"} == set(event.__struct_fields__)


@pytest.mark.parametrize("keys", [settings.Settings, settings.Gate, settings.Limits])
def test_every_setting_is_explained(keys):
    assert [key for key in keys.__struct_fields__ if f"`{key}`" not in page("settings.md")] == []


def test_every_key_of_the_sandbox_is_explained():
    assert [key for key in settings.SandboxSettings.__struct_fields__ if f"`{key}`" not in page("sandbox.md")] == []


@pytest.mark.parametrize("name", cli.main.list_commands(None))
def test_every_command_and_flag_is_explained(name):
    options = [each for each in cli.main.get_command(None, name).params if isinstance(each, click.Option)]
    words = [f"`{name}", *(flag for option in options for flag in option.opts)]
    assert [word for word in words if word not in page("commands.md")] == []


def test_every_link_leads_to_a_page_and_a_heading():
    manual = Specs.load(PROJECT, "docs")
    text = (PROJECT / "README.md").read_text() + "".join(each.text for each in manual.files)
    text = re.sub(r"(?s)```.*?```", "", text)
    assert [link for link in re.findall(r"\]\(([\w/]+\.md[^)]*)\)", text) if not manual.resolve(link)] == []
