"""What each visitor in a class does, and what must come of it: a list of chats, each a list of tasks."""

from dataclasses import dataclass, field
from random import Random

from benchmarks.bench import new_id
from benchmarks.content import prose
from benchmarks.soak import inputs
from tests.browser.tool_cases import tool_cases
from tests.scripted.model import call
from vitrina.agent.delegation import AgentTool
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers.tour import Script, scripts
from vitrina.tools.catalog import catalog


@dataclass
class Task:
    """One turn: a tour, or a message. Each of `steps` is a list of (call, the texts that its result must hold)."""

    title: str
    tour: Script | None = None
    files: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    images: int = 0  # how many the model must get
    play: str = field(default_factory=new_id)
    seconds: float = 0
    shown: bool = False  # the page showed its end

    @property
    def calls(self):
        return [each for step in self.steps for each in step]

    @property
    def last_word(self):
        return f"end{self.play}"

    def script(self):
        """The steps for the scripted model."""
        steps = [{"calls": [made for made, _ in step]} for step in self.steps if step]
        steps.append({"text": prose(Random(self.play), 60) + self.last_word})
        return [step | {"wait": 0.4, "rate": 50} for step in steps]


def lesson(number, web):
    """The chats of one visitor, in an order of their own. `web` is the address of the site to scrape."""
    random = Random(number)
    chats = [[Task(f"the {tour.title} tour", tour)] for tour in scripts().values()]
    chats += [_every_tool(web), _attachments(number)]
    for tasks in chats:
        random.shuffle(tasks)
    random.shuffle(chats)
    return chats


def _every_tool(web):
    """A turn for each group in the catalog. A tool that changes something runs after the others."""
    cases = tool_cases(web, port=0)  # only the owner's tools use the port

    def step(tools):
        return [(call(tool.name, **cases[tool.name].arguments), cases[tool.name].in_text) for tool in tools]

    return [
        Task(title, steps=[step(t for t in tools if not t.confirm), step(t for t in tools if t.confirm)])
        for title, tools in catalog(Access()).groups.items()
        if not isinstance(tools[0], AgentTool)  # the Team tour runs those
    ]


def _attachments(number):
    """Every third visitor sends the three files in one message."""
    photo, sheet = inputs.photo(), inputs.spreadsheet()
    document = inputs.long_word_file() if number % 2 else inputs.long_pdf()
    query = call("query_database", sql="SELECT count(*), sum(units) FROM sales"), [sheet.expected]
    search = call("search_knowledge_base", query="zeppelin moored"), [document.expected]
    if number % 3 == 0:
        return [Task("three files", files=[photo, sheet, document], steps=[[query, search]], images=1)]
    return [
        Task(photo.name, files=[photo], images=1),
        Task(sheet.name, files=[sheet], steps=[[query]]),
        Task(document.name, files=[document], steps=[[search]]),
    ]
