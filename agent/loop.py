"""The agent loop: ask the model, run the tools that it calls, and repeat until it answers.

The model only ever writes text. A tool call is text too: a tool's name, and its arguments as JSON. This loop runs the
tool, adds the result to the transcript, and sends the whole transcript to the model again.

examples/plain_loop.py is the same idea with nothing around it. This loop keeps no state of its own: `next_action` reads
what to do from the transcript. That is why it can stop to wait for the person, and carry on even after a restart.
"""

from vitrina.agent.actions import next_action, ready_calls
from vitrina.agent.config import Config
from vitrina.agent.conversation import Conversation
from vitrina.agent.problems import problem
from vitrina.agent.retries import RetryingModel
from vitrina.agent.scheduling import CallScheduler
from vitrina.agent.transcript import Halt


async def loop(chat: Conversation, config: Config, model: RetryingModel, scheduler: CallScheduler) -> Halt | None:
    """Work on the chat's last turn. Returns a Halt if it runs out of steps, and raises Fault if a request fails."""
    while True:
        match next_action(chat.turn, config.max_steps, config.stepping):
            case "ask model":  # Send the whole transcript. The reply has text, tool calls, or both.
                reply = await model.ask(on_call=scheduler.start_early)
                chat.append(reply, *scheduler.take_results())  # A quick call can finish while the model still writes.

            case "run tools":  # Run the reply's calls side by side, and record each result as it comes.
                scheduler.start(ready_calls(chat.turn))
                results = await scheduler.wait_for_results()
                chat.append(*results)

            case "prepare approval":  # The next call needs approval, so work out what it would do.
                preview = await scheduler.preview(chat.turn.open_calls[0])
                chat.append(preview)

            case "out of steps":  # A model could go on calling tools for ever.
                return Halt("limit", problem("step limit", steps=config.max_steps))

            case "wait for person" | "done":  # After a wait, the person's click starts this loop again.
                return None
