"""Downloads from a public address, within a size limit and a deadline."""

import asyncio
import re
from collections.abc import Collection
from contextlib import aclosing
from dataclasses import dataclass
from typing import IO

import httpx2

from vitrina import ToolError
from vitrina.agent.hosting.addresses import PublicTransport
from vitrina.agent.hosting.limits import MB

SECONDS = 20
REDIRECTS = 10
PAGE_BYTES = 5 * MB
PDF_BYTES = 20 * MB
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Vitrina/0.1)", "Accept": "text/html,application/pdf,*/*;q=0.8"}


@dataclass(frozen=True)
class Download:
    """What is known about a downloaded page. `url` is the last one, after any redirects."""

    url: str
    host: str
    redirected: bool
    media_type: str
    charset: str


async def download(address: str, file: IO[bytes], allowed: Collection[str]) -> Download:
    """Write the body to `file`. Raises ToolError, or Refused for a private address that is not `allowed`."""
    address = address.strip()
    try:
        url = httpx2.URL(address if re.match(r"[\w+.-]+:(?!\d)", address) else f"https://{address}")
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ToolError("Give an http or https address, without a user name or password.")
        client = httpx2.AsyncClient(transport=PublicTransport(allowed), headers=HEADERS, timeout=10, trust_env=False)
        async with asyncio.timeout(SECONDS), client:
            request = client.build_request("GET", url)
            # The client's own way of following redirects reads their bodies whole, however large.
            for hop in range(REDIRECTS + 1):
                async with aclosing(await client.send(request, stream=True)) as response:
                    if not response.next_request:
                        media_type = await _save(response, file)
                        charset = response.charset_encoding or ""
                        return Download(str(response.url), response.url.host, hop > 0, media_type, charset)
                    request = response.next_request
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise ToolError(f"That is not a valid address ({error}).") from None
    except TimeoutError, httpx2.TimeoutException:
        raise ToolError(f"The site was too slow: the limit is {SECONDS} seconds. Try another source.") from None
    except httpx2.HTTPError as error:
        cause = str(error) or "the connection broke"
        raise ToolError(f"The page could not be fetched: {cause}. Check the address, or try another source.") from None
    raise ToolError(f"The page redirects more than {REDIRECTS} times. Try another source.")


async def _save(response: httpx2.Response, file: IO[bytes]) -> str:
    """Write the response's body to the file, and return its media type."""
    if not response.is_success:
        status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()
        raise ToolError(f"The site answered {status}. Check the address, or try another source.")
    media_type: str = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type.startswith(("image/", "audio/", "video/", "font/")):
        raise ToolError(f"The address holds {media_type}. Only web pages, text and PDFs can be read.")
    limit = PAGE_BYTES if media_type.startswith("text/") else PDF_BYTES  # PDFs come under many types.
    too_big = ToolError(f"It is larger than the limit of {PAGE_BYTES / MB:g} MB ({PDF_BYTES / MB:g} MB for a PDF).")
    if int(response.headers.get("content-length", 0)) > limit:
        raise too_big
    size = 0
    async for chunk in response.aiter_bytes():  # Decompressed, in bounded pieces.
        size += file.write(chunk)
        if size > limit:
            raise too_big
    file.seek(0)
    if file.read(5) == b"%PDF-":
        return "application/pdf"
    if size > PAGE_BYTES and media_type != "application/pdf":
        raise too_big
    return media_type
