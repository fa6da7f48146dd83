"""Reading a web page."""

import datetime as dt
from importlib import import_module
from tempfile import TemporaryFile
from typing import Annotated

from pydantic import Field

from vitrina import Code, Link, Links, Output, ToolContext, tool
from vitrina.agent import settings
from vitrina.agent.event_loop import in_thread
from vitrina.tools.support.webpage.process import read_part

SHOWN_CHARACTERS = 1500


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
        page = await read_part(file, got.url, got.media_type, got.charset, part, context.access)

    # An address in a result counts as given, so the model's own is not repeated.
    note = f"Source: {got.url if got.redirected else got.host}, read on {dt.date.today()}."
    if page.parts > 1:
        note += f" Part {part} of {page.parts}."
    more = len(page.text) - SHOWN_CHARACTERS
    return Output(
        "\n".join(filter(None, (page.title, note))) + f"\n\n{page.text}",
        Links([Link(page.title or got.host, got.url, note)]),
        Code(page.text[:SHOWN_CHARACTERS] + (f"\n… and {more:,} more characters" if more > 0 else ""), "markdown"),
    )


def _load() -> None:
    """Make the slow imports and load the certificates, which would hold up the loop."""
    import_module("vitrina.tools.support.webpage.download").PublicTransport()
    import_module("anyio._backends._asyncio")
