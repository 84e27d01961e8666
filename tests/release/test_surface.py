"""A program that was written against a release keeps working. Each folder beside this file pins one release."""

import json

import pytest
from release import surface, tours
from release.comparing import losses
from release.stored import RELEASES, restore

from support.checkout import Checkout

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
QUICK_TOURS = ("reading",)
TOURS = [
    pytest.param(
        release, file, id=f"{release.name}-{file.stem}", marks=() if file.stem in QUICK_TOURS else pytest.mark.slow
    )
    for release in RELEASES
    for file in sorted(release.glob("tours/*.json"))
]


def pinned(release, part):
    return json.loads((release / "surface.json").read_text("utf-8"))[part]


@every_release
def test_every_command_takes_the_arguments_and_flags_that_it_took(release):
    assert losses(pinned(release, "commands"), surface.commands()) == []


@every_release
def test_every_setting_keeps_its_types_default_and_choices_and_every_event_its_name(release, folder):
    assert losses(pinned(release, "settings"), surface.settings(folder)) == []


@every_release
def test_every_agent_keeps_its_name(release):
    assert losses(pinned(release, "agents"), surface.agents()) == []


@every_release
def test_every_public_name_is_still_there(release):
    assert losses(pinned(release, "public_names"), surface.public_names()) == []


@every_release
def test_every_documented_call_takes_the_parameters_that_it_took_and_needs_no_more(release):
    for name, then in pinned(release, "parameters").items():
        now = surface.parameters(name)
        assert losses(then, now[: len(then)], exact_lists=True, at=name) == []
        assert all(each["optional"] or each["kind"].startswith("var_") for each in now[len(then) :]), name


@pytest.mark.slow
@pytest.mark.parametrize(("release", "file"), TOURS)
def test_commands_and_routes_answer_on_the_releases_project_as_they_did(release, file, tmp_path):
    tour, checkout = json.loads(file.read_text("utf-8")), Checkout(tmp_path / "project")
    restore(release / "projects" / tour["project"], checkout.root)
    for step, came in zip(tour["steps"], tours.take(tour["steps"], checkout, release / "plugin"), strict=True):
        asked = " ".join(step.get("run") or [step["method"], step["path"]])
        assert losses(step["came"], came, step.get("exact_lists", False)) == [], f"{asked}\n{came.get('stderr', '')}"
