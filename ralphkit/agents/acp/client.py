"""Leads an ACP agent through one session: the greeting, its servers and its model, and then the prompt."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema
from pydantic import ValidationError

from ralphkit.agents.acp.turn import PromptTurn
from ralphkit.agents.acp.wire import Wire
from ralphkit.agents.clis.mcp import Server
from ralphkit.agents.faults import AgentFault
from ralphkit.agents.protocol import Session
from ralphkit.events import Notice
from ralphkit.system.process.dialogue import Input
from ralphkit.text import listing, one_line


class Client:
    """Makes the requests of one session. `turn` follows what the agent reports, and holds the outcome."""

    def __init__(
        self, session: Session, name: str, how_to_log_in: str, servers: Sequence[Server], stdin: Input
    ) -> None:
        self._session, self._name, self._servers = session, name, servers
        self._wire = Wire(stdin, self._answer)
        self.turn = PromptTurn(session, name, how_to_log_in, self._wire)
        self._wire.start(self._lead())

    def close(self) -> None:
        self._wire.shut_down()

    async def _lead(self) -> None:
        try:
            session_id = await self._open(await self._greet())
            text = schema.TextContentBlock(type="text", text=self._session.prompt.text)
            self.turn.on_prompt(session_id)
            request = schema.PromptRequest(session_id=session_id, prompt=[text])
            self.turn.on_answer(await self._wire.request("session/prompt", request))
        except RequestError as error:
            self.turn.on_error(error)
        except (ValidationError, LookupError, TypeError, AttributeError) as error:
            problem = one_line(str(error), 300)
            self.turn.fault = AgentFault(f"{self._name} breaks the Agent Client Protocol: {problem}. Update it.")
        except ConnectionError:
            pass  # How the process has ended says more.
        except Exception as error:
            self.turn.fault = error

    async def _greet(self) -> schema.InitializeResponse:
        # With no capabilities on offer, the agent uses its own files and terminals, which are in the sandbox.
        request = schema.InitializeRequest(
            protocol_version=PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(),
            client_info=schema.Implementation(name="ralphkit", version=version("ralphkit")),
        )
        greeting = schema.InitializeResponse.model_validate(await self._wire.request("initialize", request))
        self.turn.has_greeted = True
        self.turn.tells_errors_as_text = bool(greeting.agent_info and greeting.agent_info.name == "Copilot")
        if greeting.protocol_version != PROTOCOL_VERSION:
            raise AgentFault(
                f"{self._name} speaks version {greeting.protocol_version} of the Agent Client Protocol, and ralphkit "
                f"speaks {PROTOCOL_VERSION}. Update the older of the two."
            )
        return greeting

    async def _open(self, greeting: schema.InitializeResponse) -> str:
        abilities = greeting.agent_capabilities and greeting.agent_capabilities.mcp_capabilities
        for server in (each for each in self._servers if each.url and not (abilities and abilities.http)):
            raise AgentFault(f"{self._name} takes no MCP server by `url`. Give `mcp.{server.name}` a `run` instead.")
        servers: list[Any] = list(map(_entry, self._servers))
        request = schema.NewSessionRequest(cwd=str(self._session.workspace), mcp_servers=servers)
        answer = await self._wire.request("session/new", request)
        opened = schema.NewSessionResponse.model_validate(answer)
        options = await self._choose_model(opened, answer.get("models"))
        effort, levels = self._session.settings.effort_or(), _option_for("thought_level", options)
        if effort and levels and effort in _values(levels):
            await self._set(opened.session_id, levels, effort)
        return opened.session_id

    async def _choose_model(self, opened: schema.NewSessionResponse, older_list: Any) -> Sequence[object]:
        """Ask for the session's model, and return the agent's options, which can depend on it."""
        wanted, options = self._session.model, opened.config_options or ()
        if option := _option_for("model", options):
            self.turn.spending.model = wanted or option.current_value
            if wanted and wanted not in _values(option):
                choices = one_line(listing(_values(option)), 400)
                raise AgentFault(f"{self._name} has no model `{wanted}`. Set `model` to one of its own: {choices}.")
            if wanted and wanted != option.current_value:
                return await self._set(opened.session_id, option, wanted)
        elif older_list:  # The SDK has dropped this earlier way to choose, which agents still use.
            self.turn.spending.model = wanted or str(older_list["currentModelId"])
            if wanted:
                await self._wire.request("session/set_model", {"sessionId": opened.session_id, "modelId": wanted})
        elif wanted:
            self._session.emit(Notice(f"{self._name} lets no client choose a model, so its own runs and not {wanted}."))
        return options

    async def _set(self, session_id: str, option: schema.SessionConfigOptionSelect, value: str) -> Sequence[object]:
        request = schema.SetSessionConfigOptionSelectRequest(session_id=session_id, config_id=option.id, value=value)
        answer = await self._wire.request("session/set_config_option", request)
        return schema.SetSessionConfigOptionResponse.model_validate(
            {"configOptions": [], **(answer or {})}
        ).config_options

    async def _answer(self, method: str, params: Any, is_notification: bool) -> object:
        """Answer one of the agent's requests. Nobody is there to ask, so every tool is allowed."""
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        request = schema.RequestPermissionRequest.model_validate(params)
        self.turn.on_call(request.tool_call, is_starting=True)
        # An agent may store `allow_always` in the user's settings.
        offered = [each for kind in ("allow_once", "allow_always") for each in request.options if each.kind == kind]
        if not offered:
            self.turn.refused.append(one_line(request.tool_call.title or "a tool", 80))
        if self.turn.was_cancelled or not offered:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        allowed = schema.AllowedOutcome(outcome="selected", option_id=offered[0].option_id)
        return schema.RequestPermissionResponse(outcome=allowed)


def _entry(server: Server) -> schema.HttpMcpServer | schema.McpServerStdio:
    if server.url:
        headers = [schema.HttpHeader(name=name, value=value) for name, value in server.headers.items()]
        return schema.HttpMcpServer(type="http", name=server.name, url=server.url, headers=headers)
    return schema.McpServerStdio(name=server.name, command=server.argv[0], args=list(server.argv[1:]), env=[])


def _option_for(category: str, options: Sequence[object]) -> schema.SessionConfigOptionSelect | None:
    selects = (each for each in options if isinstance(each, schema.SessionConfigOptionSelect))
    return next((each for each in selects if category in (each.category, each.id)), None)


def _values(option: schema.SessionConfigOptionSelect) -> list[str]:
    groups = (each.options if isinstance(each, schema.SessionConfigSelectGroup) else [each] for each in option.options)
    return [choice.value for group in groups for choice in group]
