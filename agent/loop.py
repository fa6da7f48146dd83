"""The agent loop: ask the model, run the tools that it calls, and repeat until it answers.

The model only ever writes text. A tool call is text too: a tool's name, and its arguments as JSON. This loop runs the
tool, adds the result to the transcript, and sends the whole transcript to the model again.

examples/plain_loop.py is the same idea with nothing around it. This loop keeps no state of its own, but reads its next
action from the transcript. That is why it can stop to wait for the person, and carry on even after a restart.
"""

from vitrina.agent.actions import next_action, ready_calls
from vitrina.agent.config import Config
from vitrina.agent.conversation import Conversation
from vitrina.agent.problems import problem
from vitrina.agent.retries import RetryingModel
from vitrina.agent.scheduling import CallScheduler
from vitrina.agent.transcript import Halt


async def loop(chat: Conversation, config: Config, model: RetryingModel, tools: CallScheduler) -> Halt | None:
    """Work on the chat's last turn. Returns a Halt if it runs out of steps, and raises Fault if a request fails."""
    while True:
        match next_action(chat.turn, config.max_steps, config.stepping):
            case "ask model":
                # To save time, a call may start, and even finish, while the model is still writing the next one.
                reply = await model.ask(on_call=tools.start_early)
                chat.append(reply, *tools.take_results())

            case "run tools":
                tools.start(ready_calls(chat.turn))
                results = await tools.wait_for_results()
                chat.append(*results)

            case "prepare approval":
                preview = await tools.preview(chat.turn.open_calls[0])
                chat.append(preview)

            case "out of steps":
                return Halt("limit", problem("step limit", steps=config.max_steps))

            case "wait for person" | "done":
                return None
