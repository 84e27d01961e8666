"""A plug-in that uses everything in docs/plugins.md. It runs the project's agent.sh for a quarter a session."""

from ralphkit.agents import Agent, AgentFault, PassingFault, Result, Session, ToolCalled, Usage


class Priced(Agent):
    def __init__(self, settings, root):
        super().__init__(settings, root)
        self.has_waited = False

    def describe(self):
        return "agent.sh, at a price"

    def run(self, session: Session):
        if session.model == "refused":
            raise AgentFault("The model is refused.")
        if session.model == "busy" and not self.has_waited:
            self.has_waited = True
            raise PassingFault("The model is busy.", seconds=0.01)
        session.meter.check()
        assert (session.workspace / "agent.sh").exists()
        session.emit(ToolCalled(tool="bash", subject="agent.sh"))
        finished = session.run(command="bash agent.sh", stdin=session.prompt.text)
        assert (finished.passed, finished.code, type(finished.verdict)) == (True, 0, str)
        session.transcribe({"noted": f"The plug-in ran {session.mode} {session.item} {session.attempt}."})

        usage = Usage(cost_usd=0.25, input_tokens=1000, output_tokens=200, cache_read_tokens=30, cache_write_tokens=4)
        tokens = usage.input_tokens + usage.output_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        assert (usage.cost_usd, tokens) == (0.25, 1234)
        session.meter.add(usage)

        result = Result(message=finished.output, cut_short="was cut short" if session.model == "hasty" else None)
        assert (result.message, bool(result.cut_short)) == (finished.output, session.model == "hasty")
        return result
