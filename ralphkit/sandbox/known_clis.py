"""Lists what a sandbox has to know of each coding CLI: where its settings are, and which hosts it needs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

GOOGLE_LOGIN = "oauth2.googleapis.com"


@dataclass(frozen=True)
class KnownCli:
    # This is None for a CLI that works with any provider.
    provider: str | None
    # It needs these as well as its provider's, to use and renew its login or to learn of models.
    hosts: Sequence[str]
    # These are the arguments of `folder_from` that find the user's settings.
    settings_at: tuple[str, str, str]
    # These files among the settings can name another address for a provider.
    settings_files: Sequence[str] = ()
    # For each cloud, this variable sends the CLI there.
    cloud_switches: Mapping[str, str] = field(default_factory=dict)

    @property
    def settings_folder(self) -> Path:
        return folder_from(*self.settings_at)


KNOWN_CLIS = {
    "claude": KnownCli(
        "anthropic",
        ["claude.ai", "platform.claude.com"],
        ("CLAUDE_CONFIG_DIR", ".claude", ""),
        ["settings.json"],
        {"bedrock": "CLAUDE_CODE_USE_BEDROCK", "vertex": "CLAUDE_CODE_USE_VERTEX"},
    ),
    "codex": KnownCli("openai", ["chatgpt.com", "auth.openai.com"], ("CODEX_HOME", ".codex", ""), ["config.toml"]),
    "gemini": KnownCli(
        "google",
        ["cloudcode-pa.googleapis.com", GOOGLE_LOGIN],
        ("GEMINI_CLI_HOME", "", ".gemini"),
        cloud_switches={"vertex": "GOOGLE_GENAI_USE_VERTEXAI"},
    ),
    "opencode": KnownCli(
        None,
        ["models.dev"],
        ("XDG_CONFIG_HOME", ".config", "opencode"),
        ["config.json", "opencode.json", "opencode.jsonc"],
    ),
}


def folder_from(variable: str, otherwise: str, below: str, env: Mapping[str, str] = os.environ) -> Path:
    """Return `below` in the folder that the variable names or, if that is unset, in `~/otherwise`."""
    return Path(env.get(variable) or Path.home() / otherwise) / below
