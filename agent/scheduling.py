"""When each tool call starts. Calls run side by side, unless one must wait for the person."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from vitrina.agent import execute
from vitrina.agent.actions import closing_inside
from vitrina.agent.activity import Activity
from vitrina.agent.approval import reason_to_ask
from vitrina.agent.conversation import Conversation
from vitrina.agent.delegation import AgentTool
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.hosting import limits, slots
from vitrina.agent.paging import cap
from vitrina.agent.repairs.arguments import repaired, tool_named
from vitrina.agent.storage.serial import dump_entry
from vitrina.agent.tool import Tool
from vitrina.agent.transcript import Call, Entry, Halt, Preview, Result, last_setup, unrun

NO_ROOM = "Error: The chat is full, so the call did not run."
CUT = "\n\n[The chat is nearly full, so the rest was not kept. Tell the person to start a new chat.]"
CUT_CHARACTERS = 1000


class CallScheduler:
    """`still_on` says whether a tool is switched on now. `on_conflict` is called if another server took the chat.

    `delegate` runs a sub-agent on a task, and returns its result, or None if it has stopped to wait for the person.
    """

    def __init__(
        self,
        chat: Conversation,
        equipment: Equipment,
        still_on: Callable[[str], bool],
        on_conflict: Callable[[], None],
        delegate: Callable[[str, AgentTool, str], Awaitable[Result | None]],
    ) -> None:
        self.chat, self.equipment = chat, equipment
        self.started: set[str] = set()  # the ids of the calls whose tools have been called
        self.waiting: set[str] = set()  # of those, the ones that wait for a child process
        self.results: dict[str, Result] = {}  # by call id, in the order in which they finished
        self.activity: dict[str, Activity] = {}  # what each running call has last reported
        self.wake = asyncio.Event()  # set when a call finishes, or the person decides on one
        self._still_on, self._on_conflict, self._delegate = still_on, on_conflict, delegate
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(limits.CALLS_AT_ONCE)
        self._taken = 0  # how many of the results have been handed to the loop
        self._untaken_bytes = 0  # and the size of the others

    @property
    def running(self) -> bool:
        return len(self.results) < len(self._tasks)

    @property
    def may_have_acted(self) -> set[str]:
        """The calls that have started, but for those that only read and are still waiting their turn."""
        gated = {call.id for call in self.chat.turn.calls if call.gate == "approval"}
        return self.started - (self.waiting - gated)

    def start_early(self, call: Call, earlier: Sequence[Call]) -> Call:
        """Start a call that the model has just written, or else return it marked with what it waits for."""
        tools = self.equipment.offered
        call = repaired(call, tools)  # first, so that approval judges what will really run
        if why := reason_to_ask(call, tools, self.chat.context):
            return replace(call, gate="approval", why=why)
        if self.equipment.config.stepping:
            return replace(call, gate="step")
        if isinstance(tools.get(call.name), AgentTool):  # its entries must come after the reply that calls it
            return call

        def may_wait(other: Call) -> bool:
            if other.whole:
                return bool(other.gate)
            name = tool_named(other.name, tools)
            return name is not None and tools[name].may_ask

        if not any(map(may_wait, earlier)):  # no call overtakes one that needs approval
            self._tasks[call.id] = asyncio.create_task(self._run(call, after_decision=False))
        return call

    def start(self, calls: Iterable[Call]) -> None:
        """Start those of the last reply's calls that have not started yet."""
        after_decision = any(call.gate for call in self.chat.turn.replies[-1].calls)
        for call in calls:
            if call.id not in self._tasks:
                self._tasks[call.id] = asyncio.create_task(self._run(call, after_decision))

    async def wait_for_results(self) -> list[Result]:
        """Wait until a call has finished, or the person has decided on one, and return the new results."""
        if self._taken == len(self.results):
            self.wake.clear()
            await self.wake.wait()
        return self.take_results()

    def take_results(self) -> list[Result]:
        """The results that have not been taken before."""
        new, self._taken = list(self.results.values())[self._taken :], len(self.results)
        self._untaken_bytes = 0
        return new

    async def preview(self, call: Call) -> Preview | Result:
        """What allowing the call would do, or its result if it cannot run at all."""
        return self._switched_off(call) or await execute.preview(call, self._tools, self.chat.context)

    def with_prints(self, entry: Entry) -> Entry:
        """A stopped call's result keeps what its tool had printed, which may show where it hung."""
        if entry.kind == "result" and entry.call_id in self.activity:
            return replace(entry, printed=self.activity[entry.call_id].printed)
        return entry

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _run(self, call: Call, after_decision: bool) -> None:
        # The decision must be saved first. Otherwise a restart could run the call twice, or say that it never ran.
        if after_decision and self.chat.record and not await self.chat.record.settled():
            self._on_conflict()
            return
        async with self._slots:
            result = self._switched_off(call) or await self._execute(call)
        if result:
            self.chat.append(*closing_inside(self.chat.turn, call.id, Halt("stopped")))
            self.results[call.id] = self._fitted(cap(result, last_setup(self.chat.entries)))
        else:  # the person's decision will start it again
            del self._tasks[call.id]
        self.wake.set()
        self.chat.notify()

    async def _execute(self, call: Call) -> Result | None:
        if self.chat.room <= self._untaken_bytes:
            return Result(call.id, "failed", NO_ROOM)
        decision = self.chat.turn.decisions.get(call.id)
        edited = decision.arguments if decision else None
        if edited is not None:
            call = replace(call, arguments=edited)
        self.started.add(call.id)
        self.chat.notify()
        tools = self._tools
        if isinstance(agent := tools.get(call.name), AgentTool):
            result = await self._hand_over(call, agent)
        else:
            with slots.watching(partial(self._note_wait, call.id)):
                result = await execute.execute(call, tools, self.chat.context, partial(self._note_activity, call.id))
        return replace(result, arguments=edited) if result else None

    async def _hand_over(self, call: Call, agent: AgentTool) -> Result | None:
        try:
            _, arguments = execute.resolve(call, self._tools, self.chat.context)
            return await self._delegate(call.id, agent, arguments["task"])
        except (ToolError, Refused) as error:
            return Result(call.id, "failed", f"Error: {error}")

    def _note_activity(self, call_id: str, activity: Activity) -> None:
        """A tool's thread may call this."""
        self.activity[call_id] = activity
        self.chat.notify(urgent=False)

    def _note_wait(self, call_id: str, waiting: bool) -> None:
        (self.waiting.add if waiting else self.waiting.discard)(call_id)
        self.chat.notify()

    def _fitted(self, result: Result) -> Result:
        """The result, cut to its start if the whole would take a visitor's chat past its limit."""
        if self.chat.access.owner:
            return result
        size = len(dump_entry(result).encode())
        if size > max(self.chat.room - self._untaken_bytes, 2 * CUT_CHARACTERS):
            result = replace(result, text=result.text[:CUT_CHARACTERS] + CUT, full="", displays=(), printed="")
            size = len(dump_entry(result).encode())
        self._untaken_bytes += size
        return result

    @property
    def _tools(self) -> dict[str, Tool]:
        """The tools that the model had when it wrote its calls. Calls to others were never checked for approval."""
        setup = last_setup(self.chat.entries)
        offered_then = {spec.name for spec in setup.tools} if setup else set()
        return {name: tool for name, tool in self.equipment.offered.items() if name in offered_then}

    def _switched_off(self, call: Call) -> Result | None:
        return unrun(call.id, "switched off") if call.name in self._tools and not self._still_on(call.name) else None
