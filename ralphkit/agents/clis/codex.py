"""Runs OpenAI's Codex CLI as the agent."""

import json
import re
from base64 import urlsafe_b64decode
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from ralphkit.agents.clis.agent import OWN_LOGIN, CliAgent, Extras, first_set, flag
from ralphkit.agents.clis.login import Loan, Login
from ralphkit.agents.clis.mcp import Offer
from ralphkit.agents.clis.stream import Stream
from ralphkit.agents.conversation import CONTEXT_FULL
from ralphkit.agents.faults import AgentFault
from ralphkit.agents.prices import priced, unknown_prices
from ralphkit.agents.protocol import Session
from ralphkit.events import Usage
from ralphkit.sandbox.known_clis import KNOWN_CLIS
from ralphkit.system.shell_syntax import first_words
from ralphkit.text import one_line

_STATUS = re.compile(r"status:? ([45]\d\d)\b")
_STATUS_BY_WORDS = {
    "Quota exceeded": 402,
    "Missing environment variable": 401,
    "sign in again": 401,
    "high demand": 503,
    "at capacity": 503,
    "stream disconnected": 503,
    "Connection failed": 503,
}
_RESET = re.compile(r"again at (?:(\w{3} \d+)\w\w(, \d{4} ))?(\d+:\d\d [AP]M)")
_REJECTED = re.compile(r"ERROR codex_core::tools\S* error=(\w+).* rejected")
_NO_SERVER = re.compile(r"required MCP servers? failed.*")
# Codex renews a login after this long if its token names no expiry.
_SECONDS_OF_A_LOGIN = 8 * 86400
_SECONDS_FOR_A_SERVER = 60
# A sandbox may set these only when it starts.
_PROXY_VARIABLES = [case(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for case in (str.lower, str.upper)]


class _Stream(Stream):
    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "item.started" | "item.completed" as when, "item": dict(item)}:
                self._read_item(item, is_whole=when == "item.completed")
            case {"type": "error", "message": str(text)} if text.startswith("Reconnecting"):
                # By the second try Codex has had its chance to renew a token.
                if _status(text) in (401, 404) and " 1/" not in text:
                    self.on_failure(_status(text), text.partition("(")[2].removesuffix(")"))
                else:
                    self.on_retry(text.partition("(")[2].removesuffix(")") or text)
            case {
                "type": "turn.completed",
                "usage": {"input_tokens": int(input_tokens), "output_tokens": int(output)} as used,
            }:
                read, written = used.get("cached_input_tokens", 0), used.get("cache_write_input_tokens", 0)
                usage = Usage(None, input_tokens - read - written, output, read, written)
                self.session.meter.add(priced(usage, self.session.model or "", self.session.settings))
                self.has_unreported_cost = False
                self.on_end()
            case {"type": "turn.failed", "error": {"message": str(text)}}:
                if "usage limit" in text or _status(text) == 429:
                    self.on_rate_limit(text, _seconds_until_reset(text))
                elif "context window" in text:
                    self.cut_short = CONTEXT_FULL
                else:
                    self.on_failure(_status(text), text)

    def read_error(self, line: str) -> None:
        if rejected := _REJECTED.search(line):
            self.refused.append(rejected[1])
        elif failed := _NO_SERVER.search(line):
            self.fault = AgentFault(f"codex says: {one_line(failed[0], 300)}. Correct `mcp` in ralphkit.yaml.")

    def _read_item(self, item: dict[str, Any], is_whole: bool) -> None:
        self.has_unreported_cost |= item.get("type") != "error"
        match item:
            case {"type": "agent_message", "text": str(text)} if is_whole:
                self.on_text(text)
            case {"type": str(tool), "status": "declined"}:
                self.refused.append(tool)
            case {"type": "command_execution", "command": str(command)} if not is_whole:
                self.on_tool_call("bash", {"command": _without_shell(command)})
            case {"type": "file_change", "changes": list(changes)} if is_whole:
                self.on_tool_call("edit", {"path": ", ".join(change["path"] for change in changes)})
            case {"type": "mcp_tool_call" | "web_search" as tool} if not is_whole:
                self.on_tool_call(item.get("tool", tool), item)


def _without_shell(command: str) -> str:
    """Strip the `bash -c` that Codex wraps around each command, which tells a person who is watching nothing."""
    match first_words(command):
        case (shell, "-c" | "-lc", script) if shell.endswith("sh"):
            return script
    return command


def _status(text: str) -> int:
    """Return the HTTP status that an error message names or amounts to."""
    if found := _STATUS.search(text):
        return int(found[1])
    return next((status for words, status in _STATUS_BY_WORDS.items() if words in text), 400)


def _seconds_until_reset(text: str) -> float | None:
    """Return the seconds until a usage limit resets. Codex gives the local minute, and the date unless it is today."""
    if not (found := _RESET.search(text)):
        return None
    now = datetime.now()
    day = found[1] + found[2] if found[1] else f"{now:%b %d, %Y }"
    return (datetime.strptime(day + found[3], "%b %d, %Y %I:%M %p") + timedelta(minutes=1) - now).total_seconds()


def _expire(login: Any, by: float) -> bool:
    tokens = login["tokens"]
    try:
        expiry = json.loads(urlsafe_b64decode(tokens["access_token"].split(".")[1] + "=="))["exp"]
    except (LookupError, ValueError):
        expiry = datetime.fromisoformat(login["last_refresh"]).timestamp() + _SECONDS_OF_A_LOGIN
    if is_due := bool(tokens["refresh_token"]) and expiry < by:
        # The token's own expiry is signed. Without a token, Codex goes by the date.
        tokens["access_token"], login["last_refresh"] = "", "2000-01-01T00:00:00Z"
    return is_due


def _toml(value: object) -> str:
    """Return a value as TOML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


class Codex(CliAgent):
    program, package, oldest, stream = "codex", "@openai/codex", (0, 177), _Stream
    variables = ("OPENAI_*", "CODEX_*")
    how_to_log_in = "Run `codex login`, or correct the key that it uses."

    def logins(self) -> Sequence[Login]:
        return [Login(KNOWN_CLIS["codex"].settings_folder, ".codex", "auth.json", "CODEX_HOME", expire=_expire)]

    def payer(self) -> str:
        config = self.logins()[0].folder / "config.toml"
        if config.is_file() and re.search(rb"(?m)^model_provider *=", config.read_bytes()):
            return "the provider in its config.toml"
        return first_set("CODEX_API_KEY") or OWN_LOGIN

    def describe(self) -> str:
        if None in (models := self.settings.models_in_use()):
            return f"{super().describe()}; the cost limit cannot be held until `model` is set"
        return super().describe() + unknown_prices(filter(None, models), self.settings)

    def arguments(self, session: Session) -> list[str]:
        # Codex's own sandbox cannot start inside another.
        own_sandbox = "danger-full-access" if self.sandbox.confines else "workspace-write"
        settings = [
            'approval_policy="never"',
            "allow_login_shell=false",  # /etc/profile would drop the workspace's tools from PATH.
            "sandbox_workspace_write.network_access=true",
            *flag("model_reasoning_effort", self.settings.effort_or()),
        ]
        return [
            *("exec", "--json", "--ephemeral", "-s", own_sandbox),
            *(f"--add-dir={folder}" for folder in session.shell.policy.write),
            *(f"--disable={feature}" for feature in ("hooks", "plugins", "apps")),
            *(f"--config={setting}" for setting in settings),
            *flag("--model", session.model),
            "-",
        ]

    def extras(self, offer: Offer, loan: Loan) -> Extras:
        if not offer.servers:
            return Extras()
        if not isinstance(listed := self.ask(offer.shell, "mcp", "list", "--json", "--disable=plugins"), list):
            raise self.unlisted_servers("mcp list --json")
        table: dict[str, object] = {each["name"]: {"enabled": False} for each in listed}
        env: dict[str, str] = {}
        usual = {"default_tools_approval_mode": "approve", "startup_timeout_sec": _SECONDS_FOR_A_SERVER}
        # Codex would start a session before an optional server is ready, and pass a server few of its variables.
        usual, passed = {**usual, "required": True}, sorted({*offer.shell.policy.env, *_PROXY_VARIABLES})
        for server in offer.apart_from(set(table)):
            if server.url:
                variables = {header: f"RALPHKIT_MCP_KEY_{len(env) + n}" for n, header in enumerate(server.headers)}
                env |= {variable: server.headers[header] for header, variable in variables.items()}
                table[server.name] = {**usual, "url": server.url, "env_http_headers": variables}
            else:
                table[server.name] = {**usual, "command": server.argv[0], "args": server.argv[1:], "env_vars": passed}
        return Extras([f"--config=mcp_servers={_toml(table)}"], env)
