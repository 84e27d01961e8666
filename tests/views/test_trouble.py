"""The page never looks better than the run."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from support.api_rules import KEY
from support.checkout import wait_until
from support.model_server import Error, Reply, call
from support.web import IN_A_BROWSER, press

pytestmark = IN_A_BROWSER


def test_a_wait_for_a_broken_plan_shows_while_another_job_works_and_goes_once_it_is_mended(
    repo, dashboard, page, start_build
):
    repo.items(3)
    start_build("--jobs", "3")
    page.goto(dashboard.url)
    wait_until(lambda: len(repo.prompts) == 3)
    repo.edit("fix_plan.md", "Item R3\n", "Item R3\n  - after: R99\n")
    (repo.outside / "R1").touch()
    wait_until(lambda: repo.events("waiting"))
    (repo.outside / "R2").touch()
    expect(page.locator("#job2 p")).to_have_text("waiting")
    expect(page.locator("#job3 p")).to_contain_text("build session")
    expect(page.locator("#state")).to_have_text("waiting")
    expect(page.locator(".alert")).to_contain_text(["after: R99 names no item"])
    expect(page.locator(".alert")).to_have_count(1)
    assert "The run is waiting: fix_plan.md:" in repo.run("status").out
    repo.edit("fix_plan.md", "  - after: R99\n", "")
    expect(page.locator("#state")).to_have_text("running")
    expect(page.locator(".alert")).to_have_count(0)


def test_a_rate_limit_shows_while_another_job_works(repo, model, monkeypatch, dashboard, page, start_build):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    repo.configure(agent="anthropic", command=None)
    repo.items(2)

    def once(condition, item, command):
        return Reply(calls=call("bash", command=command).calls, when=item, after=lambda: wait_until(condition))

    model.replies += [
        once(lambda: len(model.requests) >= 2, "Item R1", "true"),
        Error(429, "rate_limit_error", "Slow down", {"retry-after": 600}, when="Item R1"),
        once(lambda: repo.events("waiting"), "Item R2", "echo LATER"),
    ]
    start_build("--jobs", "2")
    page.goto(dashboard.url)
    expect(page.locator("#job2")).to_contain_text("echo LATER")
    expect(page.locator("#wait1 h2")).to_contain_text("Job 1 is waiting")
    expect(page.locator("#wait1 h2")).to_contain_text("to go")
    expect(page.locator("#wait1 p")).to_contain_text("Slow down")
    assert re.search(r"Job 1 is waiting, \w+ to go: .*Slow down", repo.run("status").out)
    [wait] = dashboard.ask("/api/status")["waits"]
    assert (wait["job"], "Slow down" in wait["reason"], 0 < wait["seconds_left"] <= 700) == (1, True, True)
    expect(page.locator("#state")).to_have_text("waiting")


def test_the_plans_warnings_and_the_runs_notices_show(repo, dashboard, page):
    repo.write({"draft.txt": "Not committed.\n"})
    repo.run("hint", "Mind the gap.")
    repo.run("build")
    repo.write({"fix_plan.md": repo.read("fix_plan.md") + "```\n- [ ] R2: Two\n"})
    page.goto(dashboard.url)
    for notice in ("cannot be held", "uncommitted draft.txt", "It gets your hint"):
        expect(page.locator("#notices").get_by_text(notice)).to_be_visible()
    expect(page.locator("#notices li", has_text="It gets your hint").get_by_role("link")).to_have_text("during R1")
    for where in ("Overview", "Plan"):
        page.get_by_role("link", name=where, exact=True).click()
        expect(page.locator("body")).to_have_attribute("data-page", where.lower())
        expect(page.locator(".faults")).to_contain_text("fix_plan.md:2: ")


def test_a_build_on_a_red_gate_shows_the_output_and_the_remedy(repo, dashboard, page):
    repo.commit({"bug": "expected 2\n\nbut got 3\n"})
    page.goto(f"{dashboard.url}#specs")
    press(page, "Build", "Start")
    expect(page.locator("#ending pre")).to_contain_text("expected 2\n\nbut got 3")
    expect(page.locator("#ending p").last).to_contain_text("ralphkit build --repair")
    expect(page.locator("#state")).to_have_text("needs you")


def test_a_killed_run_shows_what_it_was_doing_and_the_remedy(repo, dashboard, page, start_build):
    build = start_build()
    page.goto(dashboard.url)
    expect(page.locator("#now")).to_contain_text("Thinking")
    build.kill()
    (repo.outside / "R1").touch()
    expect(page.locator("#state")).to_have_text("killed")
    expect(page.locator("#ending pre")).to_have_text("Thinking")
    expect(page.locator("#ending")).to_contain_text("Run the same command again")
    page.locator("#ending").get_by_role("link", name="R1 One").click()
    expect(page.locator("h1")).to_have_text("R1 One")


def test_the_page_says_offline_while_the_server_is_stopped_and_once_it_has_ended(dashboard, page):
    page.goto(dashboard.url)
    expect(page.locator("#state")).to_have_text("idle")
    os.kill(dashboard.process.pid, signal.SIGSTOP)
    try:
        expect(page.locator("#state")).to_have_text("offline")
        expect(page.locator("header button:visible")).to_have_count(0)
    finally:
        os.kill(dashboard.process.pid, signal.SIGCONT)
    expect(page.locator("#state")).to_have_text("idle")
    dashboard.process.terminate()
    expect(page.locator("#offline")).to_contain_text("ralphkit serve starts it")
    expect(page.locator(".figures")).to_be_visible()


@pytest.mark.parametrize(
    ("path", "status", "words"), [("/?token=old", 401, "new at each start"), ("/plan?token=TOKEN", 404, "no such page")]
)
def test_a_wrong_address_gets_a_page_that_tells_nothing_of_the_project(dashboard, page, path, status, words):
    assert page.goto(f"http://127.0.0.1:{dashboard.port}{path.replace('TOKEN', dashboard.token)}").status == status
    expect(page.locator(".alert")).to_contain_text(words)
    assert "projé" not in page.content()
