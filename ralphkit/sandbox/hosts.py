"""Works out which hosts a command with the network may reach, in a sandbox that can limit that."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from posixpath import basename
from urllib.parse import urlsplit

from ralphkit.keys import API_URL_VARIABLES, CLOUD_KEYS, KEYS_BY_PROVIDER
from ralphkit.languages import languages_installed_by, languages_of
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.sandbox import Host
from ralphkit.sandbox.choice import listed_variables
from ralphkit.sandbox.known_clis import GOOGLE_LOGIN, KNOWN_CLIS, KnownCli, folder_from
from ralphkit.sandbox.variables import among
from ralphkit.system.shell_syntax import commands_in

_URL = re.compile(r"https?://[^\s,|\"']+")
# Each provider maps to the variable that names another address for it, and to its usual host.
_PROVIDERS = {
    "anthropic": ("ANTHROPIC_BASE_URL", "api.anthropic.com"),
    "openai": ("OPENAI_BASE_URL", "api.openai.com"),
    "google": ("GOOGLE_GEMINI_BASE_URL", "generativelanguage.googleapis.com"),
    "openrouter": ("OPENROUTER_BASE_URL", "openrouter.ai"),
    "opencode": ("OPENCODE_BASE_URL", "opencode.ai"),
}
_BASE_URL_SETTING = re.compile(r"""(?i)base_?url"?\s*[=:]\s*["']([^"']+)""")
_COMMENT = re.compile(r"(?m)(^|\s)(#|//).*")


def hosts_for(settings: Settings, files: Iterable[str]) -> tuple[str, ...]:
    """Return `sandbox.hosts`, or else the registries of a project with these files, and then the agent's provider."""
    wanted = settings.sandbox
    env = {**os.environ, **listed_variables([*wanted.env, *wanted.agent_env])}
    listed = _registries(settings, files, env) if wanted.hosts is None else wanted.hosts
    return tuple(dict.fromkeys(map(str, (*listed, *_hosts_of_the_agent(settings, env)))))


def _registries(settings: Settings, files: Iterable[str], env: Mapping[str, str]) -> Iterator[str]:
    words = (word for script in settings.setup for each in commands_in(script) for word in each.words[:1])
    programs = (basename(word).partition(".")[0] for word in words)  # `python3.12` is a `python3`.
    for language in (*languages_of(files), *languages_installed_by(programs)):
        yield from language.registries
        yield from _hosts_in(among(env, language.registry_variables).values())


def _hosts_of_the_agent(settings: Settings, env: Mapping[str, str]) -> Iterator[str]:
    if (agent := settings.agent) == "replay":
        return
    if agent in ("command", "acp"):
        words = (basename(word) for each in commands_in(settings.command or "") for word in each.words[:2])
        agent = next((word for word in words if word in KNOWN_CLIS), agent)
    cli = KNOWN_CLIS.get(agent)
    provider = cli.provider if cli else agent if agent in _PROVIDERS else None
    if cloud := _cloud_of(agent, settings, env):
        yield from _hosts_of_a_cloud(cloud, agent, env)
    else:
        names = [provider] if provider else _likely_providers(agent, settings, env)
        for variable, usual in (_PROVIDERS[name] for name in names if name in _PROVIDERS):
            yield from _hosts_in([env.get(variable, "")]) or [usual]
    if cli:
        yield from (*cli.hosts, *_hosts_in(_addresses_in_settings_of(cli, env)))
    if not provider:
        yield from _hosts_in(among(env, API_URL_VARIABLES).values())


def _likely_providers(agent: str, settings: Settings, env: Mapping[str, str]) -> list[str]:
    """Return the providers of an agent that works with any: those that its models name, or else those with a key."""
    named = [model.partition("/")[0] for model in settings.models_in_use() if model and agent == "opencode"]
    return named or [name for name, keys in KEYS_BY_PROVIDER.items() if any(map(env.get, keys))]


def _cloud_of(agent: str, settings: Settings, env: Mapping[str, str]) -> str | None:
    if agent == "anthropic":
        return settings.api if settings.api in CLOUD_KEYS else None
    switches = KNOWN_CLIS[agent].cloud_switches if agent in KNOWN_CLIS else {}
    return next((cloud for cloud, name in switches.items() if env.get(name, "").lower() in ("1", "true")), None)


def _hosts_of_a_cloud(cloud: str, agent: str, env: Mapping[str, str]) -> list[str]:
    maker = "GOOGLE" if agent == "gemini" else "ANTHROPIC"
    named = _hosts_in([env.get(f"{maker}_{cloud.upper()}_BASE_URL", "")])
    if cloud == "bedrock":
        region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1"
        named += _hosts_in([env.get("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "")])
        usual = (f"{service}.{region}.amazonaws.com" for service in ("bedrock-runtime", "bedrock", "sts"))
        return named or [*usual, f"bedrock-mantle.{region}.api.aws"]
    region = env.get("GOOGLE_CLOUD_LOCATION" if agent == "gemini" else "CLOUD_ML_REGION") or "global"
    of_many_regions = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    return [*(named or [f"{of_many_regions.get(region, f'{region}-aiplatform')}.googleapis.com"]), GOOGLE_LOGIN]


def _addresses_in_settings_of(cli: KnownCli, env: Mapping[str, str]) -> Iterator[str]:
    """Yield the base URLs in the user's own settings of a coding CLI."""
    for name in cli.settings_files:
        with suppress(OSError):
            text = (folder_from(*cli.settings_at, env) / name).read_text(errors="replace")
            yield from _BASE_URL_SETTING.findall(_COMMENT.sub("", text))


def _hosts_in(texts: Iterable[str]) -> list[str]:
    """Return the host of each URL in these texts, with its port if it names one, and never with its password."""
    hosts = []
    for url in (url for text in texts for url in _URL.findall(text)):
        with suppress(ValueError):
            hosts.append(str(Host(urlsplit(url).netloc.rpartition("@")[2])))
    return hosts
