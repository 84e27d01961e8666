"""Keeps secret keys out of prompts, transcripts, the journal and commits, by looking for their exact values."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache

KEYS_BY_PROVIDER = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY", "CODEX_API_KEY"),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    "openrouter": ("OPENROUTER_API_KEY",),
    "opencode": ("OPENCODE_API_KEY",),
    "amp": ("AMP_API_KEY",),
}
PROVIDER_KEYS = tuple(key for keys in KEYS_BY_PROVIDER.values() for key in keys)
# Variables with such names point an agent at another address for its provider.
API_URL_VARIABLES = ("*_BASE_URL", "*_API_BASE")
# These pay for a model only if the setting `api` names their cloud. Otherwise they may be the project's own.
CLOUD_KEYS = {
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    "vertex": ("CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"),
}  # fmt: skip
REDACTED = "[redacted]"

_SECRET_NAME = re.compile(r"(^|_)(APIKEY|KEY|SECRET|TOKEN|PASSWORD)(_|$)", re.IGNORECASE)
_HARMLESS_NAME = re.compile(r"PUBLIC|PUBLISHABLE|^GIT_CONFIG|_(FILE|PATH|DIR|URL|ID|NAME)$", re.IGNORECASE)
# A shorter value is probably a placeholder such as `postgres`, which may well appear in code.
_SHORTEST, _SHORTEST_OF_A_PROVIDER = 16, 8
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']+)""", re.MULTILINE)
_TOKEN_OF_A_LOGIN = re.compile(rf'"\w*(?:token|key|access|refresh)"\s*:\s*"([^"\s]{{{_SHORTEST},}})"', re.IGNORECASE)


def _is_a_path(name: str, value: str) -> bool:
    """Say whether a variable's value is a path. A key of AWS is in base64, and so can start with a slash too."""
    return value.startswith(("/", "~/", "./")) and name.upper() not in CLOUD_KEYS["bedrock"]


def _secrets_among(variables: Iterable[tuple[str, str]]) -> set[str]:
    return {
        value.strip()
        for name, value in variables
        if _SECRET_NAME.search(name)
        and not (_HARMLESS_NAME.search(name) or _is_a_path(name, value))
        and len(value.strip()) >= (_SHORTEST_OF_A_PROVIDER if name in PROVIDER_KEYS else _SHORTEST)
    }


_known = _secrets_among(os.environ.items())


def learn_keys(env_file: str) -> None:
    """Remember the secrets in the text of a file such as .env. They are never used, only redacted."""
    _known.update(_secrets_among(_ASSIGNMENT.findall(env_file)))


def learn_login(json_text: str) -> None:
    """Remember the tokens in the text of a coding CLI's login file, so that they are redacted."""
    _known.update(_TOKEN_OF_A_LOGIN.findall(json_text))


def learn_secrets(values: Iterable[str]) -> None:
    """Remember values that are known to be secret, so that they are redacted."""
    _known.update(value for value in values if len(value) >= _SHORTEST)


def learn_passed_on(name: str, value: str) -> None:
    """Remember a value if the name of the variable or the HTTP header under which it is passed on says it is secret."""
    is_a_login = name.lower() in ("authorization", "cookie")
    _known.update(_secrets_among([("TOKEN" if is_a_login else name.replace("-", "_"), value)]))


def keys_in(data: bytes) -> list[bytes]:
    """Return the known secret keys that occur in `data`."""
    return [key for key in map(os.fsencode, tuple(_known)) if key in data]


def redact(text: str) -> str:
    for key in sorted(_known, key=len, reverse=True):
        for spelling in _spellings(key):
            text = text.replace(spelling, REDACTED)
    return text


@cache
def _spellings(key: str) -> set[str]:
    """Return a key as it is, and as JSON has it, with its quotes and line ends escaped."""
    return {key, *(json.dumps(key, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))}
