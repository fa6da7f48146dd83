"""What a person does on Vitrina's pages that takes more than one request."""

import asyncio
from dataclasses import dataclass

import aiohttp

from benchmarks.bench import new_id

BOUNDARY = "benchmark-form-boundary"
PIECE_BYTES = 256 * 1024
TIMER_SECONDS = 1.5


@dataclass(frozen=True)
class File:
    """A right result about the file holds `expected`. Its bytes are `data`, repeated `copies` times."""

    name: str
    data: bytes
    expected: str = ""
    copies: int = 1
    chunked: bool = False  # it is sent with no Content-Length


async def upload(visitor, files):
    """Upload the files at once, as a browser does. Return the state of those that arrived, and why others did not."""
    async with visitor.http.get("/_stcore/health") as health:
        token = health.cookies["_streamlit_xsrf"].value
    request = {"request_id": new_id(), "file_names": [file.name for file in files], "session_id": visitor.session}
    response = await visitor.request(request["request_id"], file_urls_request=request)
    if response.error_msg:
        return [], [response.error_msg] * len(files)
    places = list(zip(files, response.file_urls, strict=True))
    refusals = await asyncio.gather(*(_put(visitor.http, urls.upload_url, token, file) for file, urls in places))
    arrived = [
        {"name": file.name, "size": len(file.data) * file.copies, "file_id": urls.file_id, "file_urls": urls}
        for (file, urls), refusal in zip(places, refusals, strict=True)
        if not refusal
    ]
    return arrived, [refusal for refusal in refusals if refusal]


async def send(visitor, text, files=()):
    """Send a message with its files, and see its turn out. Return the refusals and errors that were shown."""
    arrived, refusals = await upload(visitor, files) if files else ([], [])
    await visitor.ask(text, files=arrived)
    return refusals + await see_out(visitor)


async def see_out(visitor):
    """Allow every call that asks, until the turn is over. Return the errors that were shown."""
    problems = set(visitor.problems)
    async with asyncio.timeout(visitor.seconds):
        while visitor.widgets("button", "Allow") or visitor.widgets("button", "Stop"):
            if visitor.widgets("button", "Allow"):
                await visitor.click("Allow")
            else:  # as the page's timer would
                await asyncio.sleep(TIMER_SECONDS)
                await visitor.run()
            problems.update(visitor.problems)
    return list(problems)


async def switch_on(visitor, tools):
    for name in tools:
        if not visitor.widget("checkbox", f"{name} ").default:
            await visitor.run(visitor.entry("checkbox", f"{name} ", bool_value=True))


async def download(visitor, label):
    """Press a download button whose file is made on demand. Return why that was refused, if it was."""
    file = {"file_id": visitor.widget("download_button", label).deferred_file_id}
    request = {"request_id": new_id(), "session_id": visitor.session, "deferred_file": file}
    response = await visitor.request(request["request_id"], backend_operation_request=request)
    if response.error_msg:
        return [response.error_msg]
    async with visitor.http.get(response.deferred_file.url, raise_for_status=True) as made:
        async for _ in made.content.iter_any():
            pass
    return []


async def _put(http, url, token, file):
    """Return why the upload was refused, or "". The form is written by hand, so that its length can be left out."""
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{file.name}"\r\n\r\n'.encode()
    parts = [head, *[file.data] * file.copies, f"\r\n--{BOUNDARY}--\r\n".encode()]

    async def pieces():
        for part in parts:
            for start in range(0, len(part), PIECE_BYTES):
                yield part[start : start + PIECE_BYTES]
                await asyncio.sleep(0)  # the other visitors share this event loop

    headers = {"X-Xsrftoken": token, "Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    if not file.chunked:
        headers["Content-Length"] = str(sum(map(len, parts)))
    try:
        async with http.put(url, data=pieces(), headers=headers) as response:
            return "" if response.ok else f"an upload got HTTP {response.status}: {(await response.text())[:150]}"
    except aiohttp.ClientConnectionError as error:  # a server may refuse by hanging up
        return f"an upload was cut off: {type(error).__name__}"
