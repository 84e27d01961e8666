"""Runs Claude Code as the agent."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralphkit.agents.clis.agent import OWN_LOGIN, CliAgent, Extras, first_set, flag
from ralphkit.agents.clis.login import Loan, Login
from ralphkit.agents.clis.mcp import Offer, Server
from ralphkit.agents.clis.private_files import save
from ralphkit.agents.clis.stream import Stream
from ralphkit.agents.prices import priced
from ralphkit.agents.protocol import Session
from ralphkit.events import Notice, Usage
from ralphkit.sandbox.known_clis import KNOWN_CLIS

_STATUS_BY_ERROR = {"authentication_failed": 401, "billing_error": 402, "model_not_found": 404, "rate_limit": 429}
_TOKEN_KEYS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
}

_USUAL_VARIABLES = {
    "DISABLE_AUTOUPDATER": "1",
    # CLAUDE.md and .claude/rules come with the prompt, and would be read twice.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    # A session is fresh, so it keeps no notes for the next.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}


class _Stream(Stream):
    untranscribed_prefixes = ('{"type":"stream_event"',)
    _model = ""
    # Claude Code's own safety check denied these calls, as for a file in .vscode/. No setting would allow them.
    _denied_for_safety: frozenset[str] = frozenset()
    _resets_at: float | None = None
    _error: str | None = None
    # These messages have been charged. Ids are kept because a message's usage is repeated for each of its blocks.
    _charged_messages: frozenset[str] = frozenset()
    _charged = Usage(cost_usd=0)

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": int(tokens)}}}:
                self._charge_estimate(Usage(None, output_tokens=tokens))
            case {"type": "stream_event", "event": {"type": "message_start", "message": dict(message)}}:
                self.on_progress()
                self._charge_input(message)
            case {"type": "system", "subtype": "init", "mcp_servers": list(servers)}:
                for server in (each for each in servers if each["status"] in ("failed", "needs-auth")):
                    self.session.emit(
                        Notice(f"claude goes on without the MCP server `{server['name']}`, which failed.")
                    )
            case {"type": "system", "subtype": "permission_denied", "decision_reason_type": "safetyCheck"}:
                self._denied_for_safety |= {event["tool_use_id"]}
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                self._charge_input(message)
                for block in blocks:
                    self._read_block(block)
            case {"type": "user", "tool_use_result": str(text), "message": {"content": [{"is_error": True}]}}:
                if " is disabled for this session" in text:
                    self.refused.append(text.partition("available: ")[2].partition(".")[0])
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as info}:
                self._resets_at = info.get("resetsAt")
            case {"type": "system", "subtype": "api_retry", "error_status": status, "error": error}:
                # Left alone, the CLI would retry a refused key for three minutes. One try lets it renew a token.
                if status in (401, 403) and event.get("attempt") != 1:
                    self.on_failure(status, f"{error} ({status})")
                elif (seconds := event.get("retry_delay_ms", 0) / 1000) > self._most_retry_seconds:
                    self.on_rate_limit(f"the API answered {status}, {error}", seconds)
                else:
                    self.on_retry(f"the API answered {status}, {error}" if status else "the API cannot be reached")
            case {"type": "result", "is_error": bool(is_error)}:
                self._charge_remainder(event)
                self.on_end()
                denials = event.get("permission_denials", ())
                self.refused += [
                    each["tool_name"] for each in denials if each.get("tool_use_id") not in self._denied_for_safety
                ]
                if is_error:
                    self._read_failure(event)
                else:
                    self.message = str(event.get("result") or "")

    def _read_block(self, block: dict[str, Any]) -> None:
        match block:
            case {"type": "text", "text": str(text)}:
                self.on_text(text)
            case {"type": "tool_use", "name": str(name), "input": arguments}:
                self.on_tool_call(name, arguments)

    def _read_failure(self, event: dict[str, Any]) -> None:
        reason = str(event.get("result") or " ".join(event.get("errors", ())) or event.get("subtype"))
        status = _STATUS_BY_ERROR.get(self._error or "") or event.get("api_error_status")
        if event.get("subtype") == "error_max_budget_usd":
            self.cut_short = "reached the cost limit"
            self.session.meter.check()
        elif self._resets_at or status == 429:
            self.on_rate_limit(reason, self._resets_at and self._resets_at - time.time() + 1)
        elif str(event.get("subtype")).startswith("error") or "too long" in reason or status is None:
            self._read_failure_without_status(reason)
        else:
            self.on_failure(status, reason)

    def _read_failure_without_status(self, reason: str) -> None:
        if self._charged_messages and self._error not in ("server_error", "unknown"):
            self.cut_short = f"failed: {reason[:200]}"
        else:
            self.on_failure(503 if self._error in ("server_error", "unknown") else 400, reason)

    def _charge_input(self, message: dict[str, Any]) -> None:
        """Charge a message's input at once, in case no result ever comes. Output tokens are reported when it ends."""
        if (id := message.get("id", "")) not in self._charged_messages:
            self._charged_messages |= {id}
            self._model = message.get("model", "")
            usage = Usage(None, *(message.get("usage", {}).get(name) or 0 for name in _TOKEN_KEYS))
            self._charge_estimate(replace(usage, output_tokens=0))

    def _charge_estimate(self, tokens: Usage) -> None:
        self._charge(replace(tokens, cost_usd=priced(tokens, self._model, self.session.settings).cost_usd or 0))
        self.has_unreported_cost = True

    def _charge_remainder(self, event: dict[str, Any]) -> None:
        """Charge the result's total, less what is charged already. `modelUsage` includes subagents, unlike `usage`."""
        settings, own = self.session.settings, event.get("usage", {})
        total = Usage(event.get("total_cost_usd"), *(own.get(name) or 0 for name in _TOKEN_KEYS))
        if by_model := event.get("modelUsage"):
            total = Usage(cost_usd=0)
            for model, used in by_model.items():
                usage = Usage(used.get("costUSD"), *(used.get(name, 0) for name in _TOKEN_KEYS.values()))
                total = total.plus(priced(usage, model, settings) if model in settings.prices else usage)
            if settings.prices.keys().isdisjoint(by_model):
                total = replace(total, cost_usd=event.get("total_cost_usd"))
        if total.cost_usd is not None:
            self._charge(total.plus(self._charged, -1))
        self.has_unreported_cost = total.cost_usd is None

    def _charge(self, usage: Usage) -> None:
        self._charged = self._charged.plus(usage)
        self.session.meter.add(usage)


def _without_other_projects(name: str, text: str) -> str:
    if name != ".claude.json":
        return text
    with suppress(ValueError, AttributeError):
        return json.dumps(
            {key: value for key, value in json.loads(text).items() if key not in ("projects", "mcpServers")}
        )
    return "{}"


def _expire(tokens: Any, by: float) -> bool:
    login = tokens["claudeAiOauth"]
    if is_due := bool(login["refreshToken"]) and login["expiresAt"] / 1000 < by:
        login["expiresAt"] = 1
    return is_due


def _entry(server: Server) -> dict[str, object]:
    if server.url:
        return {"type": "http", "url": server.url, "headers": server.headers}
    return {"command": server.argv[0], "args": server.argv[1:]}


class Claude(CliAgent):
    program, package, oldest, stream = "claude", "@anthropic-ai/claude-code", (2, 1), _Stream
    variables = ("ANTHROPIC_*", "CLAUDE_*")
    how_to_log_in = (
        "Run `claude auth login`, or correct ANTHROPIC_API_KEY if that is set. A sandbox cannot reach the macOS "
        "keychain: for that, set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`."
    )

    def logins(self) -> Sequence[Login]:
        folder, account = KNOWN_CLIS["claude"].settings_folder, Path.home() / ".claude.json"
        tokens, variable = ".credentials.json", "CLAUDE_CONFIG_DIR"
        return [Login(folder, ".claude", tokens, variable, [account], _without_other_projects, _expire)]

    def payer(self) -> str:
        if key := first_set("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
            return f"{key}, and not by a subscription: unset it to use your login"
        return first_set("CLAUDE_CODE_OAUTH_TOKEN") or OWN_LOGIN

    def environment(self, session: Session) -> dict[str, str]:
        return {**_USUAL_VARIABLES, **super().environment(session), "CLAUDE_CODE_PLUGIN_DIRS": ""}

    def arguments(self, session: Session) -> list[str]:
        return [
            *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
            "--include-partial-messages",  # Tokens are then reported as used, and thinking does not look idle.
            *("--permission-mode", "acceptEdits", "--strict-mcp-config"),
            f"--max-budget-usd={max(session.meter.dollars_left(), 0.0001):.4f}",
            *flag("--model", session.model),
            *flag("--effort", self.settings.effort_or()),
        ]

    def extras(self, offer: Offer, loan: Loan) -> Extras:
        # `--safe-mode` would drop the project's skills too, and no other flag turns off all plug-ins.
        listed = self.ask(offer.shell, "plugin", "list", "--json")
        ids = [str(each.get("id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        plugins = {id: False for id in ids if not id.endswith("@builtin")}
        tools = ["Bash", "Read", "WebFetch", "WebSearch", "Skill", *(f"mcp__{each.name}" for each in offer.servers)]
        arguments = [
            *flag("--settings", json.dumps({"disableAllHooks": True, "enabledPlugins": plugins})),
            *flag("--allowedTools", ",".join(tools)),
        ]
        if offer.servers:
            servers = {server.name: _entry(server) for server in offer.servers}
            save(file := offer.folder / "claude.json", json.dumps({"mcpServers": servers}))
            arguments += flag("--mcp-config", str(file))
        return Extras(arguments)
