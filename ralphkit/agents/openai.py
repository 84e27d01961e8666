"""Runs ralphkit's tool loop on OpenAI's Chat Completions API, which is the one that local servers imitate."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ralphkit.agents.conversation import (
    CONTEXT_FULL,
    REFUSED,
    SMALLER_STEPS,
    TOO_LONG,
    Answer,
    Call,
    Conversation,
    Turn,
)
from ralphkit.agents.faults import AgentFault, PassingFault, fault_of_api
from ralphkit.agents.prices import priced, unknown_prices
from ralphkit.agents.protocol import Session
from ralphkit.agents.tool_loop import BuiltInAgent
from ralphkit.agents.tools import definition
from ralphkit.events import Usage
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import settings_error
from ralphkit.text import count_tokens

try:
    import openai
    from openai.types.chat import ChatCompletionChunk
except ModuleNotFoundError:
    raise AgentFault(
        "The `openai` agent is an extra. Install ralphkit again from its clone, with `pip install '.[openai]'`."
    ) from None

_CONTEXT_FULL_PHRASES = ("context_length_exceeded", "context length", "context size", "context window")


class OpenAIAgent(BuiltInAgent):
    def __init__(self, settings: Settings, root: Path) -> None:
        super().__init__(settings, root)
        if not settings.model:
            raise settings_error(root, "agent", "`agent: openai` needs a model. Add a line such as `model: gpt-5`.")
        key, self._address = os.environ.get("OPENAI_API_KEY"), os.environ.get("OPENAI_BASE_URL")
        if not (key or self._address):
            raise AgentFault("The `openai` agent needs OPENAI_API_KEY or, for a server of your own, OPENAI_BASE_URL.")
        self._payer = "paid for by OPENAI_API_KEY" if key else "with no key"
        self._client = openai.OpenAI(api_key=key or "none", max_retries=0, timeout=float(settings.limits.idle))

    def describe(self) -> str:
        models = list(filter(None, self.settings.models_in_use()))
        place = f" at {self._client.base_url.host}" if self._address else ""
        return f"{' and '.join(models)}{place}, {self._payer}{unknown_prices(models, self.settings)}"

    def converse(self, session: Session, tools: Sequence[str]) -> Conversation:
        return _Conversation(self._client, session, tools)


@dataclass
class _Reply:
    """Assembles a streamed reply. The SDK's own helper raises if a stream leaves out keys, as local servers do."""

    text: str = ""
    calls: dict[int, dict[str, str]] = field(default_factory=dict)
    finish: str | None = None
    usage: Usage | None = None

    def add(self, chunk: ChatCompletionChunk) -> None:
        if used := chunk.usage:
            cached = (used.prompt_tokens_details and used.prompt_tokens_details.cached_tokens) or 0
            self.usage = Usage(None, (used.prompt_tokens or 0) - cached, used.completion_tokens or 0, cached)
        for choice in chunk.choices or ():
            self.finish = choice.finish_reason or self.finish
            self.text += (choice.delta and choice.delta.content) or ""
            for part in (choice.delta and choice.delta.tool_calls) or ():
                index = len(self.calls) - (not part.id) if part.index is None else part.index
                call = self.calls.setdefault(index, {"id": part.id or f"call_{index}", "name": "", "arguments": ""})
                if part.function:
                    call["name"] = part.function.name or call["name"]
                    call["arguments"] += part.function.arguments or ""


class _Conversation:
    def __init__(self, client: openai.OpenAI, session: Session, tools: Sequence[str]) -> None:
        self._client, self._session, self._model = client, session, str(session.model)
        self._tools: list[Any] = [{"type": "function", "function": definition(name, "parameters")} for name in tools]
        self._messages: list[Any] = [{"role": "user", "content": session.prompt.text}]

    def next_turn(self) -> Turn:
        if (reply := self._request()) is None:
            return Turn("", cut_short=CONTEXT_FULL)
        if reply.finish == "content_filter":
            return Turn(reply.text, cut_short=REFUSED)
        if reply.finish == "length":
            self._messages.append({"role": "user", "content": SMALLER_STEPS})
            return Turn("", cut_short=TOO_LONG)
        calls = [Call(each["id"], each["name"], _parse_arguments(each["arguments"])) for each in reply.calls.values()]
        echoes = [
            {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": json.dumps(call.input)}}
            for call in calls
        ]
        self._messages.append({"role": "assistant", "content": reply.text, **({"tool_calls": echoes} if calls else {})})
        return Turn(reply.text, calls, tokens=reply.usage.tokens if reply.usage else count_tokens(str(self._messages)))

    def answer(self, answers: Sequence[Answer]) -> None:
        self._messages += [{"role": "tool", "tool_call_id": each.id, "content": each.content} for each in answers]

    def _request(self) -> _Reply | None:
        """Return the model's next whole reply, or None if the conversation no longer fits its context."""
        reply, effort = _Reply(), self._session.settings.effort_or()
        try:
            with self._client.chat.completions.create(
                model=self._model,
                messages=self._messages,
                tools=self._tools,
                reasoning_effort=effort or openai.omit,
                stream=True,
                stream_options={"include_usage": True},
            ) as stream:
                for chunk in stream:
                    reply.add(chunk)
                    self._session.shell.halt.check()
        except openai.APIStatusError as error:
            if error.status_code == 413 or any(words in str(error.body) for words in _CONTEXT_FULL_PHRASES):
                return None
            raise _fault(error) from None
        except openai.APIConnectionError as error:
            raise PassingFault(f"the connection to the API failed ({error.__cause__ or error})") from None
        except (openai.APIError, ValueError) as error:
            raise PassingFault(f"the API's reply broke off ({error})") from None
        if reply.finish is None:
            raise PassingFault("the API's reply was incomplete")
        settings = self._session.settings
        self._session.meter.add(priced(reply.usage, self._model, settings) if reply.usage else Usage(None))
        return reply


def _parse_arguments(arguments: str) -> object:
    with suppress(ValueError):
        return json.loads(arguments or "{}")
    return arguments


def _fault(error: openai.APIStatusError) -> Exception:
    reason = error.body.get("message") if isinstance(error.body, dict) else None
    # A lack of credit comes as a 429, but no wait will cure it.
    status = 402 if "insufficient_quota" in (error.code, error.type) else error.status_code
    return fault_of_api("OpenAI", status, str(reason or error.message), error.response.headers.get("retry-after", ""))
