"""A cold public copy of the app under a memory cap, with a scripted model and stand-ins for the online tools."""

import sys
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from benchmarks.apps import App, launch
from benchmarks.bench import Model
from benchmarks.report import OURS, Figure
from benchmarks.soak.cgroup import Cgroup, capped
from benchmarks.targets import at_most
from benchmarks.visitor import PUBLIC, NotOnPage, visit
from tests.browser import stand_ins
from tests.browser_rig import serve
from tests.tools.web_stubs import Proxy

CAP_MB = 690
PATIENCE_SECONDS = 900  # work may queue for minutes on two cores
INVENTED_NAME = "harbour.test"
BROKEN_VISIT = (OSError, aiohttp.ClientError, NotOnPage)  # a timeout is an OSError
FAULTS_LISTED = 12


@dataclass(frozen=True)
class Site:
    """`web` is the address of the stand-ins' web site. `faults` counts what went wrong, by (kind, what)."""

    app: App
    model: Model
    web: str
    cgroup: Cgroup | None
    cap_note: str
    faults: Counter

    @property
    def temp(self):
        return self.app.folder / "temp"

    @asynccontextmanager
    async def visit(self, secret=""):
        async with visit(self.app.url, secret, PATIENCE_SECONDS) as visitor:
            visitor.widget("checkbox", "invented_name")  # without that tool file, the scraper would ask DNS
            yield visitor

    def verdict(self, *kinds):
        """Yield a figure for each kind of fault, and notes on the commonest faults and on the cap."""
        self.faults["Errors", "a traceback in the app's log"] += self.app.log.count("Traceback")
        if (status := self.app.process.poll()) is not None:
            self.faults["Errors", f"the app ended with status {int(status)}"] += 1
        for kind in (*kinds, "Errors"):
            yield Figure(kind, OURS, sum(n for (each, _), n in self.faults.items() if each == kind), at_most(0))
        if self.cgroup:
            yield Figure("Processes killed for lack of memory", OURS, self.cgroup.oom_kills, at_most(0))
        yield self.cap_note
        if "Traceback" in self.app.log:
            print(self.app.log[self.app.log.index("Traceback") :][:5000], file=sys.stderr)
        yield from (f"{kind} ({n}): {what}" for (kind, what), n in (+self.faults).most_common(FAULTS_LISTED))


@contextmanager
def public_site(bench):
    folder = bench.folder()
    (folder / "temp").mkdir()
    with ExitStack() as stack:
        cgroup, note = _cap(stack, bench.options.no_cap)
        model = Model(*stack.enter_context(serve([sys.executable, "-m", "benchmarks.soak.light_model", "{port}"], {})))
        proxy = stack.enter_context(Proxy(stand_ins.answer))
        settings = {
            "ANTHROPIC_BASE_URL": model.url,
            "VITRINA_ALLOW_HOSTS": model.url.removeprefix("http://"),  # for the keys that visitors paste
            "VITRINA_TOOL_FILES": str(Path(__file__).with_name("public_name.py")),
            "VITRINA_VISITOR_TOOLS": "invented_name",
            "INVENTED_NAME": INVENTED_NAME,
            "TMPDIR": str(folder / "temp"),
        }
        prefix = cgroup.prefix if cgroup else ()
        app = stack.enter_context(launch(OURS, folder, prefix, **PUBLIC | proxy.environment | settings))
        yield Site(app, model, f"http://{INVENTED_NAME}:{proxy.server_port}", cgroup, note, Counter())


def _cap(stack, unwanted):
    if unwanted:
        return None, "There was no memory cap, as asked."
    try:
        cgroup = stack.enter_context(capped(CAP_MB))
    except OSError as error:
        return None, f"There was **no memory cap**, because a cgroup could not be made: {error}."
    return cgroup, (
        f"The app and its children ran in a cgroup (v{cgroup.version}) of {CAP_MB} MB with no swap. "
        "Its figure leaves out page cache, such as the code of libraries, which the kernel can take back."
    )
