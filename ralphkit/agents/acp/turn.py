"""Follows what an ACP agent reports as it works on a prompt, and cancels that work at a limit."""

import json
import re
from collections.abc import Callable
from math import inf
from typing import Any

from acp import RequestError, schema

from ralphkit.agents.acp.spending import Spending
from ralphkit.agents.acp.wire import Wire
from ralphkit.agents.clis.stream import Stream, seconds_named_in
from ralphkit.agents.conversation import CONTEXT_FULL, REFUSED
from ralphkit.agents.protocol import Session
from ralphkit.events import Usage
from ralphkit.system.process.clock import awake_seconds
from ralphkit.text import MEGABYTE, one_line

# A command such as `npx` may first have to download the agent.
_SECONDS_TO_GREET = 120
_SECONDS_TO_EXIT = 3
# An agent renews its login before its first request, however long the model then takes to answer.
_SECONDS_TO_LOG_IN = 20
_MOST_OF_AN_ERROR = 2000
_CUT_SHORT_BY_REASON = {
    "end_turn": None,
    "max_tokens": "reached the agent's limit on tokens",
    "max_turn_requests": "reached the agent's limit on requests",
    "refusal": REFUSED,
    "cancelled": "was cancelled by the agent",
}
_STATUS_BY_CODE = {-32000: 401, -32003: 429, -32004: 503}
# Few agents use the protocol's codes, and some use the one for a missing login for every error. So words come first.
_STATUS_BY_WORDS = {
    r"limit: 0\b|insufficient.(credit|quota|funds)|credit balance|out of credits|payment required": 402,
    r"rate.?limit|usage limit|too many requests|quota|resource.exhausted": 429,
    r"api.key|unauthori[sz]ed|authenticat|not logged in|(log|sign) ?in again": 401,
    r"model.{0,80} not (found|supported|available)|(unknown|invalid) model|entity was not found": 404,
    r"overloaded|high demand|at capacity|service unavailable|bad gateway|server error|error encountered": 503,
    r"econnre|etimedout|fetch failed|socket hang up": 503,
}
_NAMED_STATUS = re.compile(r"(?:HTTP|status|error):? ([45]\d\d)\b", re.IGNORECASE)
_TOO_LONG = re.compile(r"context (window|length)|prompt is too long", re.IGNORECASE)


class PromptTurn(Stream):
    """Reads the updates of one session, and passes the agent's requests and answers on to the SDK."""

    def __init__(self, session: Session, name: str, how_to_log_in: str, wire: Wire) -> None:
        super().__init__(session, name, how_to_log_in)
        self._wire, self.spending = wire, Spending(session)
        self.has_greeted = self.was_cancelled = False
        # This is set once the prompt is sent.
        self.session_id: str | None = None
        # This is called again and again, once the agent must be past any renewal of its login.
        self.when_logged_in: Callable[[], None] = lambda: None
        self._greet_by = awake_seconds() + _SECONDS_TO_GREET
        self._logged_in_by = self._end_at = inf
        # This maps the id of each tool call that is not shown yet to what is known of it, and others to None.
        self._calls: dict[str, dict[str, Any] | None] = {}
        self._message_id: str | None = None
        # Copilot tells of retries and failures in the model's voice, and then ends its turn as if all were well.
        self.tells_errors_as_text = False
        self._told_error: str | None = None

    def read(self, event: dict[str, Any]) -> None:
        if event.get("method") == "session/update":
            if event["params"]["sessionId"] == self.session_id:
                self._read_update(schema.SessionNotification.model_validate(event["params"]).update)
        elif "id" in event:
            self._wire.deliver(event)

    def has_heard_enough(self) -> bool:
        self._wire.advance()
        if self.has_answered or awake_seconds() > self._logged_in_by:
            self.when_logged_in()
        if self.is_over or (self.fault and not self.was_cancelled):
            self._wire.hang_up()
            self._end_at = min(self._end_at, awake_seconds() + _SECONDS_TO_EXIT)
        return awake_seconds() > (self._end_at if self.has_greeted else min(self._end_at, self._greet_by))

    def wind_up(self) -> None:
        """Cancel the prompt, so that the agent can stop its tools and say what it has used."""
        if not (self.is_over or self.was_cancelled):
            self.was_cancelled = True
            self._end_at = awake_seconds() + (_SECONDS_TO_EXIT if self.session_id else 0)
            if self.session_id:
                self._wire.notify("session/cancel", schema.CancelNotification(session_id=self.session_id))

    def on_prompt(self, session_id: str) -> None:
        self.session_id, self._logged_in_by = session_id, awake_seconds() + _SECONDS_TO_LOG_IN

    def on_progress(self) -> None:
        if not self.is_over:  # A late update does not take back the answer to the prompt.
            self.has_answered = self.has_unreported_cost = True
            self._told_error = None

    def on_call(
        self, call: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate, is_starting: bool
    ) -> None:
        """Show a tool call once. An agent may announce a call before it knows the arguments."""
        if (known := self._calls.setdefault(call.tool_call_id, {})) is None:
            return
        known |= {key: value for key in ("title", "kind", "raw_input", "locations") if (value := getattr(call, key))}
        given = known["raw_input"] if isinstance(known.get("raw_input"), dict) else {}
        if is_starting or given.keys() - {"cwd"}:
            self._calls[call.tool_call_id] = None
            paths = {"path": ", ".join(each.path for each in known["locations"])} if "locations" in known else {}
            self.on_tool_call(known.get("kind", "other"), {"description": known.get("title", ""), **paths, **given})
            self._check_limits()

    def on_answer(self, answer: dict[str, Any]) -> None:
        """Take in the answer to the prompt, which ends the agent's work."""
        reason = answer["stopReason"]
        self.cut_short = _CUT_SHORT_BY_REASON.get(reason, f"was stopped by the agent ({one_line(str(reason), 50)})")
        is_reported = self.spending.count(answer.get("usage"))
        # After a cancellation, only a fresh report covers the last call.
        self.has_unreported_cost &= self.was_cancelled and not is_reported
        self.on_end()
        if self._told_error:
            self.on_error(RequestError(0, self._told_error))

    def on_error(self, error: RequestError) -> None:
        """Take in the error with which the agent has answered a request."""
        self.on_end()
        if self.was_cancelled:
            return
        details = error.data if isinstance(error.data, str) else json.dumps(error.data) if error.data else ""
        text = f"{error} {details}".strip()
        status = _status(error.code, text[:_MOST_OF_AN_ERROR])
        if status == 429:
            self.on_rate_limit(text, seconds_named_in(text))
        elif self.has_answered and _TOO_LONG.search(text):
            self.cut_short = CONTEXT_FULL
        elif self.has_answered and status is None:
            self.cut_short = f"failed: {one_line(text, 200)}"
        else:
            # Gemini answers 500 to whatever it cannot name, such as an unknown model.
            self.on_failure(400 if status is None or (status == 500 and not self.has_answered) else status, text)

    def report_unknown_cost(self) -> None:
        if self.spending.is_cost_known:
            super().report_unknown_cost()
        elif self.has_answered or self.spending.has_tokens:
            self.session.meter.add(Usage(cost_usd=None))

    def _read_update(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=piece)) if (
                self.tells_errors_as_text and piece.startswith(("Info: ", "Error: "))
            ):
                self._told_error = piece.removeprefix("Error: ") if piece.startswith("Error: ") else None
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=piece), message_id=id):
                if id != self._message_id:
                    self._message_id = id
                    self.on_text("")
                self.message = (self.message + piece)[-MEGABYTE:]
                self.on_progress()
            case schema.AgentThoughtChunk():
                self.on_progress()
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.on_call(update, is_starting=update.status not in (None, "pending"))
            case schema.UsageUpdate(cost=cost, cumulative_usage=tokens):
                if self.spending.count(tokens and tokens.model_dump(by_alias=True), cost):
                    self.has_unreported_cost = False

    def _check_limits(self) -> None:
        """Cancel the work if it is going on past a limit. Work that has ended is kept, whatever it has cost."""
        try:
            self.session.meter.check()
        except BaseException as limit:  # A halt's reason can be a KeyboardInterrupt.
            if not self.is_over and isinstance(limit, Exception):
                self.fault = self.fault or limit
            self.wind_up()


def _status(code: object, text: str) -> int | None:
    """Return the HTTP status that an error amounts to, if any. Some agents pass on their provider's as the code."""
    by_words = (status for words, status in _STATUS_BY_WORDS.items() if re.search(words, text, re.IGNORECASE))
    if status := next(by_words, None):
        return status
    if named := _NAMED_STATUS.search(text):
        return int(named[1])
    return (code if 400 <= code < 600 else _STATUS_BY_CODE.get(code)) if isinstance(code, int) else None
