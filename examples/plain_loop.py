"""An agent in one file, on the bare Anthropic SDK. Set ANTHROPIC_API_KEY, then: python examples/plain_loop.py"""

from collections.abc import Callable

from anthropic import Anthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam


def count_words(text: str) -> str:
    return str(len(text.split()))


FUNCTIONS: dict[str, Callable[..., str]] = {"count_words": count_words}
# The model never sees a function. It sees only this description, and a JSON schema of the arguments.
TOOL: ToolParam = {
    "name": "count_words",
    "description": "Count the words in a text.",
    "input_schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}

client = Anthropic()
messages: list[MessageParam] = [{"role": "user", "content": "How many words are in 'to be or not to be'?"}]
while True:
    # 1. Ask the model. It remembers nothing, so every request carries the whole conversation.
    reply = client.messages.create(model="claude-sonnet-5-6", max_tokens=4096, tools=[TOOL], messages=messages)
    messages.append({"role": "assistant", "content": reply.content})
    calls = [block for block in reply.content if block.type == "tool_use"]
    if not calls:  # A reply with no tool call is the answer.
        break
    # 2. Run the calls. The model only wrote them; this program does the work.
    results: list[ToolResultBlockParam] = []
    for call in calls:
        result = FUNCTIONS[call.name](**call.input)
        print(f"{call.name}({call.input}) -> {result}")
        results.append({"type": "tool_result", "tool_use_id": call.id, "content": result})
    # 3. Add the results and repeat. To the API, all that the model did not write comes from the "user".
    messages.append({"role": "user", "content": results})
print("".join(block.text for block in reply.content if block.type == "text"))
