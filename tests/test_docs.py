import re
import runpy
from pathlib import Path

import jsonschema
import pytest
import yaml

from ralphkit import events
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.schema import settings_schema
from ralphkit.project.specs.specs import Specs
from ralphkit.verify.steps import BUILD, FINAL

PROJECT = Path(__file__).parent.parent


def page(name):
    return (PROJECT / "docs" / name).read_text()


@pytest.mark.parametrize("event", events.Event.__subclasses__())
def test_every_event_is_listed_and_a_stable_one_with_its_keys(event):
    name = f"`{event.__struct_config__.tag}`"
    assert name in page("events.md")
    if row := re.search(rf"^\| {name} \|(.*)", page("events.md"), re.MULTILINE):
        assert {*re.findall(r"`(\w+)`", row[1]), "time", "job"} - {"null"} == set(event.__struct_fields__)


def test_the_stage_of_every_step_is_listed():
    stages = {step.stage.name for steps in (*BUILD, *FINAL) for step in steps}
    assert [name for name in stages if f"`{name}`" not in page("events.md")] == []


def test_the_reference_is_what_the_code_says():
    assert page("reference.md") == runpy.run_path(PROJECT / "tools/reference.py")["page"](), "Run `make docs`."


@pytest.mark.slow
def test_the_schema_takes_every_example_of_settings_in_the_manual():
    texts = (
        text for file in PROJECT.glob("docs/*.md") for text in re.findall(r"(?s)```yaml\n(.*?)```", file.read_text())
    )
    mappings = (each for each in map(yaml.safe_load, texts) if isinstance(each, dict))
    examples = [each for each in mappings if set(each) <= set(Settings.__struct_fields__)]
    assert len(examples) > 5
    for example in examples:
        jsonschema.validate(example, settings_schema())


def test_every_link_leads_to_a_page_and_a_heading():
    manual = Specs.load(PROJECT, "docs")
    text = "".join([*(file.read_text() for file in PROJECT.glob("*.md")), *(each.text for each in manual.files)])
    text = re.sub(r"(?s)```.*?```", "", text)
    links = re.findall(r"\]\(([\w/-]+\.md[^)]*)\)", text)
    assert [link for link in links if not (manual.resolve(link) or (PROJECT / link).exists())] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", (PROJECT / "README.md").read_text().partition("## Manual")[2])
    assert {file.name for file in PROJECT.glob("docs/*.md")} - set(listed) == set()
