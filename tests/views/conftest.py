import pytest

from support.web import Dashboard

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"


@pytest.fixture
def dashboard(repo):
    with Dashboard(repo) as served:
        yield served


@pytest.fixture
def night(repo):
    """R1 has landed at its second attempt and R2 is blocked. Every text that can hold markup does."""
    links = "[a](javascript:window.ran=1) ![b](http://127.0.0.1:9/b.png)"
    spec = f"# App\n\n## One\n\n**First.** {MARKUP} {links}\n\n## Two\n"
    items = f"- [ ] R1: One {MARKUP}\n  - spec: specs/app.md#one\n- [ ] R2: Two\n  - spec: specs/app.md#two\n"
    repo.configure(
        gates=[{"name": f"tests {MARKUP}", "run": "echo GATE-RAN; ! cat db/bug 2>&-"}], limits={"attempts": 2}
    )
    repo.commit({"specs/app.md": spec, "fix_plan.md": items, "db/AGENT.md": f"Use migrations. {MARKUP}\n"})
    repo.roles(f"""
        echo 'AGENT-SAID {MARKUP}'; echo '{MARKUP}' | tee db/bug 'db/<b>.txt' > test_one.py
        [ $RALPHKIT_ITEM$RALPHKIT_ATTEMPT != R12 ] || rm db/bug
    """)
    repo.run("build", code=4)
    return repo
