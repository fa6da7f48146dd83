"""Keyword search in the sample documents and the attached ones."""

from typing import Annotated

from pydantic import Field

from vitrina import Link, Links, Output, ToolContext, ToolError, tool
from vitrina.tools.support.documents import index, words


@tool
def search_knowledge_base(
    query: Annotated[str, Field(max_length=2000)],
    context: ToolContext,
    max_results: Annotated[int, Field(ge=1, le=20)] = 4,
) -> Output:
    """Search the documents.

    The samples are a shop's policies and a school's handbook in English, with a guide in Spanish and one in Catalan.

    Args:
        query: Keywords, in the document's language.
    """
    if not words.words(query):
        raise ToolError("The query has no words. Give a few keywords.")
    passages = index.search(query, max_results, context)
    if not passages:
        searched = ", ".join(index.names(context))
        return Output(f"No passage has those words. Try others, or another language. Searched: {searched}.")
    links = Links([Link(title, snippet=" ".join(text.split())) for title, text in passages])
    return Output("\n\n".join(f"[{title}]\n{text}" for title, text in passages), links)
