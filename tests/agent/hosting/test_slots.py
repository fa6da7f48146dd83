import asyncio
from random import Random

import pytest

from tests.scripted.model import call, until
from vitrina import ToolContext, tool
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.hosting.slots import TimeLimit, child_slot
from vitrina.agent.live_updates import snapshot
from vitrina.tools.support import attachments


@pytest.fixture
def busy_server():
    """Holds all the owner's slots. Calling it lets them go."""
    taken, free = [], asyncio.Event()

    async def hold():
        async with child_slot(OWNER):
            taken.append(True)
            await free.wait()

    async def let_go():
        free.set()

    holders = [submit(hold()) for _ in range(limits.CHILDREN)]
    until(lambda: len(taken) == limits.CHILDREN)
    yield lambda: submit(let_go()).result()
    submit(let_go())
    for holder in holders:
        holder.result()


@tool(timeout=0.2)
async def work(context: ToolContext) -> str:
    """Work in a slot."""
    async with child_slot(context.access):
        return "worked"


def test_a_call_waits_its_turn_for_longer_than_any_time_limit(model, bench, busy_server):
    bench.chat.send(model.play({"calls": [call("work")]}, "Done."), bench.agent(tools=[work], max_seconds=5))
    until(lambda: bench.chat.run.scheduler.waiting)
    assert not snapshot(bench.chat)[1].started  # so its card says that it is waiting its turn
    used = bench.chat.run._limit._left
    submit(asyncio.sleep(0.4)).result()
    assert bench.chat.run._limit._left == used and bench.chat.run._limit._deadline.when() is None
    busy_server()
    assert bench.settle().answer == "Done." and bench.texts == ["worked"]
    (reply, _), (result,) = bench.chat.turn.replies, bench.chat.turn.results.values()
    assert result.at > reply.at + 0.4  # Its time begins after the wait.


def test_a_time_limit_goes_on_after_the_wait(busy_server):
    async def wait_then_hang():
        async with TimeLimit(0.05).running(), child_slot(OWNER):
            began.append(True)
            await asyncio.Event().wait()

    began = []
    hanging = submit(wait_then_hang())
    submit(asyncio.sleep(0.2)).result()
    busy_server()
    assert isinstance(hanging.exception(20), TimeoutError) and began


def test_a_message_waits_with_its_file_and_stop_ends_the_wait(model, bench, busy_server):
    chat, agent = bench.chat, bench.agent(reader=attachments)
    chat.send(play := model.play("Read."), agent, [("a.csv", b"a,b\n1,2\n")])
    until(lambda: chat.reading.waiting)
    reader = chat._reader
    chat.stop()
    until(reader.done)
    assert model.seen(play) == [] and chat.queue[0].uploads
    chat.send_queued(chat.queue[0].message.id, agent)
    until(lambda: chat.reading.waiting)
    busy_server()
    turn = bench.settle()
    assert turn.answer == "Read." and "SQL table a" in turn.user.attachments[0].summary


def test_calls_go_before_files_and_one_visitor_cannot_fill_the_queue():
    order = []

    async def job(user, name, for_a_file=False):
        async with child_slot(Access(user=user), for_a_file):
            order.append(name)
            await asyncio.sleep(0.01)

    async def everyone():
        greedy = [job("greedy", f"greedy {number}") for number in range(5)]
        await asyncio.gather(*greedy, job("a", "first"), job("b", "file", for_a_file=True), job("c", "call"))

    submit(everyone()).result()
    assert order.index("call") < order.index("file") < order.index("greedy 4")


@pytest.mark.parametrize("seed", range(5))
def test_stopping_at_any_moment_neither_loses_a_slot_nor_makes_one(seed):
    random, running, most = Random(seed), [], []

    async def job(user, pauses):
        async with child_slot(Access(user=user)), child_slot(Access(user=user)):
            running.append(user)
            most.append(len(running) if running.count(user) == 1 else 99)
            try:
                for _ in range(pauses):
                    await asyncio.sleep(0)
            finally:
                running.remove(user)

    async def everyone():
        tasks = [asyncio.create_task(job(random.choice("abcd"), random.randrange(4))) for _ in range(200)]
        for _ in range(150):
            await asyncio.sleep(0)
            random.choice(tasks).cancel()
        await asyncio.wait(tasks)
        assert max(most) == limits.ALL_VISITORS_CHILDREN
        most.clear()
        await asyncio.gather(*(job(user, 3) for user in "abcd"))

    submit(everyone()).result(20)
    assert max(most) == limits.ALL_VISITORS_CHILDREN


def test_a_call_that_is_stopped_while_it_waits_did_not_run(model, bench, busy_server):
    bench.chat.send(model.play({"calls": [call("work")]}), bench.agent(tools=[work]))
    until(lambda: bench.chat.run.scheduler.waiting and bench.chat.turn.calls)
    bench.chat.stop()
    assert bench.texts == ["Stopped before it ran."]
