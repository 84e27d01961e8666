"""How each provider's API words a scripted reply, or an error."""

import json

from support import api_rules

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


class Messages:
    """Anthropic's."""

    path = "/v1/messages"
    check = staticmethod(api_rules.check_messages)

    def error(self, error):
        return {"type": "error", "error": {"type": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "cache_read_input_tokens": None}
        usage |= reply.usage
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(self._blocks(body, reply, number, thoughts)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if reply.breaks == "overloaded":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        if not reply.breaks:
            stop = reply.stop or ("tool_use" if reply.calls else "end_turn")
            yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
            yield {"type": "message_stop"}

    def _blocks(self, body, reply, number, thoughts):
        thought, signature = f"Thought {number}.", f"signature-{number}"
        thoughts[signature] = (thought, api_rules.prefix_of(body, body["messages"]))
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            [{"type": "thinking_delta", "thinking": thought}, {"type": "signature_delta", "signature": signature}],
        )
        if reply.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": part} for part in _parts(reply.text)]
        for position, (name, arguments) in enumerate(reply.calls):
            yield (
                {"type": "tool_use", "id": f"toolu_{number}_{position}", "name": name, "input": {}},
                [{"type": "input_json_delta", "partial_json": part} for part in _arguments(arguments, reply)],
            )


class ChatCompletions:
    """OpenAI's, which local servers imitate."""

    path = "/v1/chat/completions"
    check = staticmethod(api_rules.check_chat)

    def error(self, error):
        return {"error": {"type": error.kind, "code": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        def chunk(delta, finish=None):
            return {**frame, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        frame = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        yield chunk({"role": "assistant"})
        yield from (chunk({"content": part}) for part in _parts(reply.text))
        for index, (name, arguments) in enumerate(reply.calls):
            opening = {"id": f"call_{number}_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
            pieces = ({"function": {"arguments": part}} for part in _arguments(arguments, reply))
            yield from (chunk({"tool_calls": [{"index": index, **piece}]}) for piece in (opening, *pieces))
        if reply.breaks == "overloaded":
            yield {"error": {"type": "server_error", "message": "Overloaded"}}
        if not reply.breaks:
            stops = {"max_tokens": "length", "refusal": "content_filter", None: "tool_calls" if reply.calls else "stop"}
            yield chunk({}, stops[reply.stop])
            if reply.usage is not None and body.get("stream_options", {}).get("include_usage"):
                usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, **reply.usage}
                total = usage["prompt_tokens"] + usage["completion_tokens"]
                yield {**frame, "choices": [], "usage": {**usage, "total_tokens": total}}


class Responses(ChatCompletions):
    """OpenAI's newer one, as far as Codex uses it. A call's arguments are a program for its `exec` tool."""

    path = "/v1/responses"

    def events(self, body, reply, number, thoughts):
        yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
        text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
        calls = (
            {"type": "custom_tool_call", "call_id": f"call_{number}_{index}", "name": name, **arguments}
            for index, (name, arguments) in enumerate(reply.calls)
        )
        for item in (*[text] * bool(reply.text), *calls):
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, **reply.usage}
        usage["total_tokens"] = usage["input_tokens"] + usage["output_tokens"]
        if not reply.breaks:
            yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


class GenerateContent:
    """Google's, as far as the Gemini CLI uses it."""

    path = ":streamGenerateContent"

    def error(self, error):
        return {"error": {"code": error.status, "status": error.kind, "message": error.message, **error.more}}

    def events(self, body, reply, number, thoughts):
        parts = [{"text": part} for part in _parts(reply.text)]
        parts += [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
        yield from ({"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts[:-1])
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, **reply.usage}
        usage["totalTokenCount"] = usage["promptTokenCount"] + usage["candidatesTokenCount"]
        last = {"content": {"role": "model", "parts": parts[-1:]}, "finishReason": "STOP"}
        if not reply.breaks:
            yield {"candidates": [last], "usageMetadata": usage}


def dialect_at(path):
    return next((each for each in (ChatCompletions(), Responses(), GenerateContent()) if each.path in path), Messages())


def _arguments(arguments, reply):
    """Text stands for itself, so that a script can hold what is not JSON."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return _parts(text[:-1] if reply.stop == "max_tokens" else text)


def _parts(text):
    return [text[start : start + 17] for start in range(0, len(text), 17)]
