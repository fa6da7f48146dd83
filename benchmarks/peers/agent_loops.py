"""Each framework's tool loop, the way its docs teach: `python agent_loops.py NAME PROMPT ...`."""

import asyncio
import logging
import sys
import warnings

from common import REQUEST, lookup, results, time_each


def strands():
    from strands import Agent, tool
    from strands.models.anthropic import AnthropicModel

    model = AnthropicModel(model_id="scripted", max_tokens=8000)
    return lambda prompt: Agent(model=model, tools=[tool(lookup)], callback_handler=None, context_manager=False)(prompt)


def langchain():
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic

    agent = create_agent(ChatAnthropic(model="scripted", streaming=True), [lookup])
    return lambda prompt: agent.invoke({"messages": [("user", prompt)]}, {"recursion_limit": 500})


def pydantic_ai():
    from pydantic_ai import Agent

    async def drain(_, events):
        async for _ in events:
            pass

    agent, runner = Agent("anthropic:scripted", tools=[lookup]), asyncio.Runner()
    return lambda prompt: runner.run(agent.run(prompt, event_stream_handler=drain))


def sdk():
    import anthropic

    client = anthropic.Anthropic()

    def run(prompt):
        history = [{"role": "user", "content": prompt}]
        while True:
            with client.messages.stream(messages=history, **REQUEST) as stream:
                content = stream.get_final_message().content
            history.append({"role": "assistant", "content": content})
            if not (calls := [block for block in content if block.type == "tool_use"]):
                return
            history.append(results(calls, [lookup(**c.input) for c in calls]))

    return run


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    loops = {"strands": strands, "langchain": langchain, "pydantic-ai": pydantic_ai, "sdk": sdk}
    time_each(loops[sys.argv[1]](), sys.argv[2:])
