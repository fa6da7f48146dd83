"""Reading a web page."""

import datetime as dt
from importlib import import_module
from tempfile import TemporaryFile
from typing import Annotated

from pydantic import Field

from vitrina import Code, Link, Links, Output, ToolContext, ToolError, tool
from vitrina.agent import settings
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.programs import run_in_child

READER = "vitrina.tools.support.webpage.text"
READ_SECONDS = 20
SHOWN_CHARACTERS = 1500
TOO_COMPLEX = "The page is too complex to read within the limits of time and memory. Try another source."


@tool(address="url", timeout=60)
async def scrape_website(
    url: Annotated[str, Field(max_length=4000)], context: ToolContext, part: Annotated[int, Field(ge=1)] = 1
) -> Output:
    """Read a web page or an online PDF.

    Args:
        part: Only when a result says that there are more.
    """
    await in_thread(_load)
    from vitrina.tools.support.webpage.download import download

    allowed = settings.listed("VITRINA_ALLOW_HOSTS") if context.access.owner else []
    with TemporaryFile() as file:  # On disk, many downloads at once take no memory.
        got = await download(url, file, allowed)
        arguments = {"url": got.url, "media_type": got.media_type, "charset": got.charset, "part": part}
        try:
            page = await run_in_child(READER, arguments, context.access, READ_SECONDS, file)
        except TimeoutError, MemoryError, ChildProcessError:
            raise ToolError(TOO_COMPLEX) from None

    # A URL that appears in a tool result needs no approval afterwards, so the one that the model wrote is not repeated.
    note = f"Source: {got.url if got.redirected else got.host}, read on {dt.date.today()}."
    if page["parts"] > 1:
        note += f" Part {part} of {page['parts']}."
    title, text = page["title"], page["text"]
    heading = f"{title}\n{note}" if title else note
    shown = text[:SHOWN_CHARACTERS]
    if len(text) > SHOWN_CHARACTERS:
        shown += f"\n… and {len(text) - SHOWN_CHARACTERS:,} more characters"
    return Output(f"{heading}\n\n{text}", Links([Link(title or got.host, got.url, note)]), Code(shown, "markdown"))


def _load() -> None:
    """Do the slow imports and load the certificates. On the event loop, this would pause every other chat."""
    import_module("vitrina.tools.support.webpage.download").PublicTransport()
    import_module("anyio._backends._asyncio")
