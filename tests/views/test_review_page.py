import pytest
from playwright.sync_api import expect

from support.morning import MARKUP, RISKIEST_FIRST, build_a_night
from support.web import IN_A_BROWSER, PHONE, Dashboard, press

pytestmark = IN_A_BROWSER


@pytest.fixture
def morning(repo, gate_of_pytest):
    return build_a_night(repo, gate_of_pytest)


def turn(page, key, heading):
    page.keyboard.press(key)
    expect(page.locator("main h1").first).to_contain_text(heading)


def test_a_night_is_reviewed_by_keyboard(morning, dashboard, page):
    page.goto(dashboard.url)
    page.get_by_text("Review 5 unseen changes").click()
    expect(page.locator("main .rows .id")).to_have_text(RISKIEST_FIRST)
    turn(page, "n", "R5")
    expect(page.locator(".risks")).to_contain_text("Unproven, since no test fails")
    page.keyboard.press("r")
    page.locator("#revert .primary").click()
    expect(page.locator("main h1")).to_contain_text("R4")
    turn(page, "s", "R3")
    turn(page, "p", "R4")
    expect(page.locator(".lead .badge")).to_have_text("seen")
    turn(page, "n", "R3")
    page.keyboard.press("b")
    page.keyboard.type("Use euros, not cents.")
    page.locator("#send_back .primary").click()
    expect(page.locator("main h1")).to_contain_text("R2")
    page.keyboard.press("a")
    page.keyboard.type("Add no package.")
    page.locator("#sign .primary").click()
    expect(page.locator("#toast")).to_have_text("Added to AGENT.md.")

    assert [id for id, state in morning.states().items() if state == "open"] == ["R3", "R5"]
    assert ("round" in morning.read("shop.py"), "Use euros, not cents." in morning.read("fix_plan.md")) == (False, True)
    assert (morning.read("AGENT.md"), morning.run("status", "--json").json["unseen"]) == ("- Add no package.\n", 2)
    page.click("nav >> text=Review")
    press(page, "Mark all as seen", then="Mark all")
    expect(page.get_by_text("No landed change is left")).to_be_visible()


@pytest.mark.parametrize("page", [{"viewport": PHONE, "bypass_csp": True}], indirect=True)
def test_a_change_is_shown_whole_and_as_text_on_a_phone(morning, dashboard, page):
    page.goto(f"{dashboard.url}#review")
    page.get_by_text(f"Export {MARKUP}").click()
    expect(page.locator("main h2:not(.prose *)")).to_have_text(
        ["Spec", "The builder's summary which nothing has checked", "Files", "Tests", "Code", "Proof"]
    )
    files = ["added tests/test_export.py", "added export.py", "deleted gone.txt", "added logo.bin"]
    expect(page.locator(".files li")).to_have_text([*files, "renamed old.txt → new.txt"])
    expect(page.locator("tr:has-text('if price > 0:') + .survivor")).to_contain_text("with >= for >")
    expect(page.locator(".code .keyword").first).to_have_text("from")
    expect(page.locator(".code")).to_contain_text([f"# {MARKUP}"])
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]


def test_a_revert_does_not_hide_that_an_item_needs_you(night, dashboard):
    change = night.git("log", "--format=%H", "--grep=Ralph-Item: R1")
    assert "Reverted R1" in dashboard.ask("/api/revert", {"change": change})["message"]
    overview = dashboard.ask("/pages/overview")
    assert overview["condition"] == "needs you"
    assert all(words in overview["html"] for words in ("did not finish", "cannot be held", "Reverted R1"))


def test_marking_all_spares_what_has_landed_since_the_page_was_shown(repo, dashboard):
    repo.items(2)
    repo.run("build", "--item", "R1")
    until = dashboard.ask("/pages/review")["html"].partition('data-until="')[2].partition('"')[0]
    repo.run("build")
    assert dashboard.ask("/api/seen_all", {"until": until})["message"] == "Marked 1 change as seen."
    assert "not on this branch" in dashboard.ask("/api/seen", {"change": "HEAD"}, 409)["error"]
    assert "outside the project" in dashboard.ask("/api/sign", {"folder": "..", "text": "No."}, 409)["error"]
    repo.run("report")
    assert "1 unseen change" in repo.read(".ralphkit/report.html")


def test_a_changes_page_reads_the_branchs_history_once(repo):
    repo.items(3)
    repo.run("build")
    repo.run("review", "R1", "--seen")
    repo.git("config", "--global", "trace2.normalTarget", str(trace := repo.outside / "trace"))
    with Dashboard(repo) as dashboard:
        assert "3 of 3" in dashboard.ask(f"/pages/change-{repo.events('item_landed')[-1]['commit']}")["html"]
    assert len([line for line in trace.read_text().splitlines() if " start " in line and "=^Ralph-" in line]) == 1


def test_a_change_is_reverted_though_one_of_its_files_has_been_deleted(repo, dashboard):
    repo.builds({"one.txt": "One", "two.txt": "Two"})
    repo.run("build")
    repo.git("rm", "-q", "two.txt")
    repo.commit()
    assert "Reverted R1" in dashboard.ask("/api/revert", {"change": repo.events("item_landed")[0]["commit"]})["message"]
    assert not repo.has("one.txt")
