import asyncio

from tests.scripted.model import call, until
from vitrina import tool
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.limits import CALLS_AT_ONCE
from vitrina.agent.live_updates import snapshot


def test_calls_past_the_cap_wait_for_a_free_slot_and_all_finish(model, bench):
    running, crowds, released = set(), [], asyncio.Event()

    @tool
    async def hold(number: int) -> int:
        running.add(number)
        crowds.append(len(running))
        await released.wait()
        running.remove(number)
        return number

    async def release():
        released.set()

    numbers = range(CALLS_AT_ONCE + 5)
    play = model.play({"calls": [call("hold", number=number) for number in numbers]}, "Finished.")
    bench.chat.send(play, bench.agent(tools=[hold]))
    until(lambda: bench.chat.turn.replies and len(running) >= CALLS_AT_ONCE)
    submit(asyncio.sleep(0)).result()  # every call's task has now had its first turn on the event loop
    _, live = snapshot(bench.chat)
    assert len(live.started) == CALLS_AT_ONCE

    submit(release()).result()
    assert bench.settle().answer == "Finished."
    assert bench.texts == [str(number) for number in numbers] and max(crowds) == CALLS_AT_ONCE


def test_a_stopped_call_keeps_what_it_had_printed(model, bench):
    async def hang() -> None:
        print("Got this far")
        await asyncio.sleep(60)

    bench.chat.send(model.play({"calls": [call("hang")]}), bench.agent(tools=[hang]))
    until(lambda: any("far\n" in each.printed for each in snapshot(bench.chat)[1].activity.values()))
    bench.chat.stop()
    assert [(each.status, each.printed) for each in bench.chat.turn.results.values()] == [("stopped", "Got this far\n")]
