import re
import struct
import zlib
from collections import Counter

import pytest
from playwright.sync_api import expect

from support.web import IN_A_BROWSER, PHONE, Dashboard, chromium

pytestmark = IN_A_BROWSER

FILLER = "Words.\n\n" * 40
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="9"><script>top.ran=1</script></svg>'
APP = f"""---
owner: Ann <b>
version: 1.10
tags: [cart, tax]
---
# App

## One

See [rounding](money/caf%C3%A9%20tax.md#the-round-rule--1), [the second][again], [by hand](money/café%20tax.md#Own),
[from the top](/specs/app.md#two), [the table](README.md), [the plan](../fix_plan.md), [nowhere](gone.md#x) and
https://example.com/a. First.[^b] Again.[^b]

![a chart](../docs/the%20chart.png) <img src="/docs/shape.svg?raw=true" alt="a shape">

> [!WARNING]
> Mind the gap.

<!-- A hidden remark -->
<details><summary>More</summary>

Folded<br>away, for <name>.

</details>

- [x] Done

```
{"long " * 60}
```

{FILLER}
## Two

Second.[^a] Once more.[^b]

{FILLER}
## Notes

[again]: <money/café tax.md#rule-1>
[^a]: Note A.
[^b]: Note B, with [a link](#two).
"""
TAX = (
    f"# Tax\n\n{FILLER}## The `round` rule: €, 1\n\n{FILLER}## Rule\n\n{FILLER}## Rule\n\nThe later rule.\n\n{FILLER}"
    '<a name="own"></a>Anchored by hand. [Back](../app.md)\n'
)


def png(padding=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 900, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(901)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"") + bytes(padding)


@pytest.fixture
def shop(repo):
    specs = {"specs/app.md": APP, "specs/money/café tax.md": TAX, "specs/README.md": "# All\n\n[The app](app.md)\n"}
    repo.commit(specs | {"docs/the chart.png": png(), "docs/shape.svg": SVG, "fix_plan.md": "- [ ] R1: One\n"})
    return repo


@pytest.fixture(params=["dashboard", "report"])
def visit(request, repo):
    """Opens the Specs page, as narrow as a phone. Without the content policy, so that cleaning has to hold alone."""
    with chromium() as browser, Dashboard(repo) as dashboard:
        page, requests = browser.new_page(viewport=PHONE, bypass_csp=True), []
        page.on("request", lambda request: requests.append(request.url))
        file = repo.outside / "report.html"

        def open_specs(title=None):
            repo.run("report", "-o", str(file))
            page.goto(f"{dashboard.url if request.param == 'dashboard' else file.as_uri()}#specs")
            if title:
                click(page, title)
                expect(shown(page, ".spec")).to_be_visible()
            return page

        open_specs.nowhere = f"http://127.0.0.1:{dashboard.port}/loaded"
        yield open_specs
        assert page.evaluate("window.ran") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        own = (f"http://127.0.0.1:{dashboard.port}/", file.as_uri(), "data:")
        assert [url for url in requests if not url.startswith(own) or url.startswith(open_specs.nowhere)] == []


def shown(page, selector):
    return page.locator(f"main {selector} >> visible=true")


def click(page, name):
    shown(page, f"a:text-is('{name}')").first.click()


def report_of(repo):
    return repo.run("report", "-o", "-").out


def test_links_lead_to_their_place(shop, visit):
    page = visit("App")
    for link, place in {
        "rounding": "h2:has-text('rule: €')",
        "the second": "p:text-is('The later rule.')",
        "by hand": "p:has-text('Anchored by hand')",
        "from the top": "h2:text-is('Two')",
        "the table": ".prose a:text-is('The app')",
        "the plan": ".id:text-is('R1')",
    }.items():
        click(page, link)
        expect(shown(page, place)).to_be_in_viewport()
        page.go_back()
    assert shown(page, "a:text-is('nowhere')").get_attribute("href") is None
    expect(shown(page, "a[href='https://example.com/a']")).to_have_attribute("rel", "noreferrer")


def test_a_footnote_stands_below_each_section_that_cites_it(shop, visit):
    page = visit("App")
    expect(shown(page, "sup")).to_have_text(["[1]", "[1]", "[2]", "[1]"])
    expect(shown(page, ".footnotes li")).to_contain_text(["Note B", "Note A", "Note B"])
    click(page, "[1]")
    expect(shown(page, ".footnotes li").first).to_be_in_viewport()
    shown(page, ".footnotes a[title]").first.click()
    expect(shown(page, "sup a").first).to_be_in_viewport()


def test_front_matter_images_code_and_html_look_as_on_github(shop, visit):
    page = visit("App")
    expect(shown(page, ".front-matter tr")).to_have_text(["ownerAnn <b>", "version1.10", "tagscart tax"])
    expect(shown(page, "img").first).to_have_js_property("naturalWidth", 900)
    expect(shown(page, "img").last).to_have_js_property("naturalWidth", 30)
    assert shown(page, "pre").evaluate("it => it.scrollWidth > 3 * it.clientWidth")
    expect(shown(page, ".markdown-alert-warning p")).to_have_text(["Warning", "Mind the gap."])
    expect(shown(page, "li input")).to_be_checked()
    assert "hidden remark" not in page.content()
    expect(page.get_by_text("Folded")).to_be_hidden()
    shown(page, "summary").click()
    assert shown(page, "details p").inner_text() == "Folded\naway, for <name>."


def test_nothing_in_a_spec_runs_loads_or_leaves_its_section(repo, visit):
    url = visit.nowhere
    typed = [
        "<script>window.ran=1</script>",
        f'<img src="{url}" srcset="{url} 2x" onerror="window.ran=1"> ![far]({url}) [![badge]({url})]({url})',
        f'<picture><source srcset="{url}"><img src="{url.removeprefix("http:")}"></picture>',
        f'<div style="background: url({url})" class="page" id="plan"><table background="{url}"><td style="top: 0">x',
        f'<iframe src="{url}"></iframe><link rel="stylesheet" href="{url}"><style>@import "{url}";</style>',
        '<a href="java&#115;cript:window.ran=1" title=\'"><img src=x>\'>one</a> [two](javascript:window.ran=1)',
        '<details open ontoggle="window.ran=1"><svg onload="window.ran=1"><button data-do="stop">',
        "</table></details></div></div></section></main><li><div><li></li></div></li>",
    ]
    repo.commit({"specs/app.md": "# App\n\n## One\n\n" + "\n\n".join(typed) + "\n\n## Two\n\n<!-- Never closed\n"})
    page = visit("App")
    expect(shown(page, ".spec > section > aside")).to_have_count(3)
    expect(page.locator(".prose :is(img, svg, button, [class=page], [id=plan], [href^=java])")).to_have_count(0)
    expect(shown(page, ".spec")).to_contain_text("<script>window.ran=1</script>")
    expect(shown(page, ".spec")).to_contain_text("<!-- Never closed")
    expect(shown(page, f"a[href='{url}']")).to_have_text([f"[image: {url}]", "[image: far]", "[image: badge]"])


def test_drift_shows_its_words_and_its_files(repo, visit):
    names = ("changed", "broken", "touched", "renamed", "removed")
    spec = "# App\n\n" + "".join(f"## {name}\n\nThe {name} limit is ten <b>.\n\n" for name in names)
    plan = "".join(f"- [ ] R{n}: {name}\n  - spec: specs/app.md#{name}\n" for n, name in enumerate(names, 1))
    repo.commit({"specs/app.md": spec, "fix_plan.md": plan})
    repo.roles("seq 9 | sed s/^/$RALPHKIT_ITEM/ > $RALPHKIT_ITEM.txt")
    repo.run("build")
    repo.edit("specs/app.md", "changed limit is ten <b>.", "changed limit is nine <i>.")
    repo.edit("specs/app.md", "## removed\n\nThe removed limit is ten <b>.\n", "")
    (repo.root / "R2.txt").unlink()
    repo.write({"R3.txt": "By hand\n"})
    (repo.root / "R4.txt").rename(repo.root / "moved.txt")
    page = visit()
    expect(shown(page, ".drift")).to_contain_text(["The removed limit is ten <b>.", "R5.txt"])
    click(page, "App")
    expect(shown(page, "section.drifted del")).to_have_text("ten <b>.")
    expect(shown(page, "section.drifted ins")).to_have_text("nine <i>.")
    expect(shown(page, ".drift:has(code)")).to_have_text(
        ["Built for it, and now gone R2.txt", "Changed outside the loop R3.txt"]
    )
    traces = repo.run("trace", "--json").json["sections"][2:5]
    assert [(it["gone"], it["touched"]) for it in traces] == [(["R2.txt"], []), ([], ["R3.txt"]), ([], [])]


def test_ids_in_a_report_are_unique_and_every_link_has_one(shop):
    shop.write({"specs/copy.md": APP.replace("Second.", '<a id="two"></a><a id="two"></a> [Here](#two)')})
    html = report_of(shop)
    ids = Counter(re.findall(r' id="([^"]*)"', html))
    assert max(ids.values()) == 1
    assert set(re.findall(r'href="#([^"]*)"', html)) <= set(ids)


def test_a_spec_saved_on_windows_reads_the_same(shop):
    clean = report_of(shop).partition("<main>")[2]
    shop.commit({"specs/app.md": APP.replace("\n", "\r\n").encode("utf-8-sig")})
    assert report_of(shop).partition("<main>")[2] == clean


def test_an_image_that_is_not_shown_says_why(repo):
    (repo.outside / "far.png").write_bytes(png())
    reasons = {
        "out.png": "it is outside the project",
        "../../far.png": "it is outside the project",
        "env.png": "this kind of file is not shown",
        "none.png": "there is no such file",
        "nul%00.png": "it cannot be read",
        "huge.png": "it is over 2 MB",
        "large.png": "there is no room for more images",
    }
    images = "".join(f"![{n}]({name})\n" for n, name in enumerate(reasons))
    repo.write({"specs/app.md": f"# App\n\n## One\n\n{'![](large.png) ' * 4}\n{images}", "private.txt": "Private"})
    repo.write({"specs/huge.png": png(2_000_000), "specs/large.png": png(1_900_000)})
    (repo.root / "specs/out.png").symlink_to(repo.outside / "far.png")
    (repo.root / "specs/env.png").symlink_to("../private.txt")
    html = report_of(repo)
    assert re.findall(r"\[image: \d \((.*?)\)\]", html) == list(reasons.values())
    assert html.count("<img") == 4


def test_front_matter_that_is_no_yaml_is_shown_as_typed(repo):
    repo.write({"specs/other.md": "---\ntitle: a: [b\n---\n# Other\n"})
    assert "<td>title: a: [b\n</td>" in report_of(repo)


def test_a_placeholder_with_the_name_of_a_tag_is_text_and_a_block_of_them_keeps_its_indentation(repo):
    words = "A Result<S> of <table>,<BR>in <B>bold</B>.\n\n<example>\nif x:\n    y\n</example>\n"
    repo.write({"specs/other.md": f"# Other\n\n{words}"})
    html = report_of(repo)
    assert "A Result&lt;S&gt; of &lt;table&gt;,<br>in <b>bold</b>." in html
    assert '<p class="as-typed">&lt;example&gt;\nif x:\n    y\n' in html
