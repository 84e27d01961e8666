"""Which hosts a project and its agent get. Nothing here connects to any."""

import json
import os
from pathlib import Path

import pytest

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.sandbox import SandboxSettings
from ralphkit.sandbox.hosts import hosts_for
from ralphkit.sandbox.variables import among

CLAUDES = "claude.ai platform.claude.com"
GEMINI = "generativelanguage.googleapis.com"
PYPI = "pypi.org files.pythonhosted.org"
AWS = "bedrock-runtime.eu-west-1.amazonaws.com bedrock.eu-west-1.amazonaws.com sts.eu-west-1.amazonaws.com"
AWS += " bedrock-mantle.eu-west-1.api.aws"


@pytest.fixture
def hosts(monkeypatch):
    for name in among(os.environ, ("*_BASE_URL", "*_API_BASE", "CLOUD_ML_REGION", *ALL_LANGUAGES.registry_variables)):
        monkeypatch.delenv(name)

    def find(env="", files=(), listed=None, **settings):
        sandbox = SandboxSettings("srt", hosts=listed, agent_env=tuple(env.split()))
        return " ".join(hosts_for(Settings(**settings, sandbox=sandbox), files))

    return find


@pytest.mark.parametrize(
    ("settings", "env", "expected"),
    [
        ({}, "OPENAI_BASE_URL=https://other.test", "api.anthropic.com"),
        ({}, "ANTHROPIC_BASE_URL=https://me:secret@gate.test:8443/v1", "gate.test:8443"),
        ({"api": "bedrock"}, "AWS_REGION=eu-west-1", AWS),
        ({"api": "bedrock"}, "ANTHROPIC_BEDROCK_BASE_URL=https://vpc.test", "vpc.test"),
        ({"api": "vertex"}, "CLOUD_ML_REGION=us-east5", "us-east5-aiplatform.googleapis.com oauth2.googleapis.com"),
        ({"api": "vertex"}, "CLOUD_ML_REGION=eu", "aiplatform.eu.rep.googleapis.com oauth2.googleapis.com"),
        ({"agent": "openai", "api": "chat"}, "OPENAI_BASE_URL=http://localhost:11434/v1", "localhost:11434"),
        ({"agent": "claude"}, "", f"api.anthropic.com {CLAUDES}"),
        ({"agent": "claude"}, "CLAUDE_CODE_USE_BEDROCK=1 AWS_DEFAULT_REGION=eu-west-1", f"{AWS} {CLAUDES}"),
        ({"agent": "codex", "api": "bedrock"}, "", "api.openai.com chatgpt.com auth.openai.com"),
        ({"agent": "opencode", "model": "openrouter/a/b"}, "", "openrouter.ai models.dev"),
        ({"agent": "command", "command": "cat | /opt/claude -p"}, "", f"api.anthropic.com {CLAUDES}"),
        (
            {"agent": "acp", "command": "mine"},
            "OPENAI_API_KEY=x MY_API_BASE=http://[::1]:81",
            "api.openai.com [::1]:81",
        ),
        ({"agent": "acp", "command": "opencode acp --pure"}, "ANTHROPIC_API_KEY=x", "api.anthropic.com models.dev"),
        ({"agent": "command", "command": "mine"}, "GOOGLE_API_KEY=x", GEMINI),
        ({"agent": "gemini"}, "A_BASE_URL=http://a", f"{GEMINI} cloudcode-pa.googleapis.com oauth2.googleapis.com"),
        ({"agent": "replay"}, "OPENAI_API_KEY=x", ""),
    ],
)
def test_the_provider_is_that_of_the_agent(hosts, settings, env, expected):
    assert hosts(env, **settings) == expected


def test_a_provider_in_the_settings_of_a_cli_counts(hosts):
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/config.toml").write_text('# base_url = "https://old.test"\nbase_url = "https://new.test/v1"')
    assert hosts(agent="codex") == "api.openai.com chatgpt.com auth.openai.com new.test"


def test_every_provider_in_the_settings_of_opencode_counts(hosts):
    (folder := Path.home() / ".config/opencode").mkdir(parents=True)
    providers = {name: {"options": {"baseURL": f"https://{name}.test"}} for name in ("a", "b")}
    (folder / "opencode.jsonc").write_text(f'// "baseURL": "https://old.test"\n{json.dumps({"provider": providers})}')
    assert hosts(agent="opencode", model="a/m") == "models.dev a.test b.test"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"files": ["api/pyproject.toml", "Cargo.toml"]}, f"{PYPI} index.crates.io static.crates.io"),
        ({"setup": ("python3.12 -m venv .venv",)}, PYPI),
        ({"files": ["setup.py"], "env": "PIP_INDEX_URL=https://own.test GOPROXY=https://go.test"}, f"{PYPI} own.test"),
        ({"files": ["setup.py"], "listed": ("own.test",)}, "own.test"),
        ({"files": ["setup.py"], "listed": ()}, ""),
    ],
)
def test_the_registries_are_those_of_the_projects_languages_unless_hosts_are_listed(hosts, given, expected):
    assert hosts(agent="replay", **given) == expected
