"""Keyword search in the sample documents and the attached ones."""

from typing import Annotated

from pydantic import Field

from vitrina import Link, Links, Output, ToolContext, ToolError, tool
from vitrina.tools.support.documents import attach, index, words
from vitrina.tools.support.workspace import SAMPLE_MARK

LEFT_OUT = "Only attached documents were searched. samples=true searches the invented samples instead."


@tool
def search_knowledge_base(
    query: Annotated[str, Field(max_length=2000)],
    context: ToolContext,
    max_results: Annotated[int, Field(ge=1, le=20)] = 4,
    samples: bool = False,
) -> Output:
    """Search the documents.

    The samples are a shop's policies and a school's handbook in English, with a guide in Spanish and one in Catalan.

    Args:
        query: Keywords, in the document's language.
        samples: Search the samples even though the person has attached documents.
    """
    if not words.words(query):
        raise ToolError("The query has no words. Give a few keywords.")
    attach.read_replaced(context)
    database = attach.database(context)
    samples = samples or not index.files(database, samples=False)
    mark = f" ({SAMPLE_MARK})" if samples else ""
    found = index.search(database, query, max_results, samples)
    passages = [(f"{file}{mark}, {place}", text) for file, place, text in found]
    remarks = [] if samples else [LEFT_OUT]
    if not passages:
        searched = ", ".join(file + mark for file in index.files(database, samples))
        nothing = f"No passage has those words. Try others, or another language. Searched: {searched}."
        return Output("\n\n".join([nothing, *remarks]))
    links = Links([Link(title, snippet=" ".join(text.split())) for title, text in passages])
    return Output("\n\n".join([*(f"[{title}]\n{text}" for title, text in passages), *remarks]), links)
