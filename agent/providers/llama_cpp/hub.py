"""Fetches a model's file from Hugging Face. huggingface_hub is slow to import, so import this only when needed."""

import errno
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import WeakFileLock, build_hf_headers  # type: ignore[attr-defined]

from vitrina.agent.errors import Fault
from vitrina.agent.providers.llama_cpp.source import Source

ANSWER_SECONDS = 10
FULL_DISK = "The disk is too full for the model: free {}, then try again."


@dataclass(frozen=True)
class Remote:
    """One version of a file."""

    url: str
    size: int
    etag: str


def find(source: Source) -> Remote:
    """Look up the file's latest version. Raises Fault."""

    def url(revision: str | None) -> str:
        return hf_hub_url(source.repo, source.file, revision=revision, endpoint=os.environ.get("HF_ENDPOINT"))

    with _explain_errors(source):
        found = get_hf_file_metadata(url(None), timeout=ANSWER_SECONDS)
    if not (found.commit_hash and found.etag and found.size):
        raise Fault("Something other than Hugging Face answered: check your proxy or network sign-in, then try again.")
    return Remote(url(found.commit_hash), found.size, found.etag)


def fetch(source: Source, remote: Remote) -> None:
    """Download the file, resuming an earlier attempt. It gets its final name only once complete. Raises Fault.

    `hf_hub_download` would be shorter, but it throws an interrupted download away.
    """
    with _explain_errors(source):
        source.parts.mkdir(parents=True, exist_ok=True)
        with WeakFileLock(f"{source.path}.lock"):  # Another copy of the app may be downloading it too.
            if not source.present:
                part = _part(source, remote)
                _append_the_rest(part, remote)
                _check(part, remote)
                part.replace(source.path)
            shutil.rmtree(source.parts, ignore_errors=True)


def _part(source: Source, remote: Remote) -> Path:
    """Return the path of this version's partial file, and delete those of other versions."""
    part = source.parts / hashlib.sha256(remote.etag.encode()).hexdigest()[:16]
    for other in set(source.parts.iterdir()) - {part}:
        other.unlink()
    return part


def _append_the_rest(part: Path, remote: Remote) -> None:
    with part.open("ab") as file:
        lack = remote.size - file.tell() - shutil.disk_usage(part.parent).free
        if lack > 0:
            raise Fault(FULL_DISK.format(f"{lack // 10**6 + 1:,} MB more"))
        if file.tell() < remote.size:
            http_get(remote.url, file, resume_size=file.tell(), headers=build_hf_headers(), expected_size=remote.size)


def _check(part: Path, remote: Remote) -> None:
    """Check the size and, where the ETag is a SHA-256 as it is for large files, the hash."""
    with part.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if part.stat().st_size != remote.size or (re.fullmatch("[0-9a-f]{64}", remote.etag) and digest != remote.etag):
        part.unlink()
        raise Fault("The model arrived damaged and was deleted: try again.")


@contextmanager
def _explain_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        raise Fault(_refusal(source, error.response.status_code)) from None
    except OfflineModeIsEnabled:
        raise Fault("Downloads are switched off: unset HF_HUB_OFFLINE, then restart Vitrina.") from None
    except httpx2.RequestError:
        raise Fault("Hugging Face could not be reached: check your connection, then try again.") from None
    except ValueError:
        raise Fault(f"{source.repo} is not a name that Hugging Face allows: check VITRINA_LOCAL_MODEL.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Fault(FULL_DISK.format("some space")) from None
        if error.errno:
            raise Fault(f"The model could not be saved ({error.strerror}): check VITRINA_HOME.") from None
        raise Fault("The download ended early: try again to carry on.") from None


def _refusal(source: Source, status: int) -> str:
    if status == 404:
        return f"Hugging Face has no {source.file} in {source.repo}: check VITRINA_LOCAL_MODEL."
    if status in (401, 403):
        return (
            f"The download of {source.repo} was refused: check its name, set HF_TOKEN if it needs a sign-in, "
            "or name another model in VITRINA_LOCAL_MODEL."
        )
    return f"Hugging Face is not serving the model right now (error {status}): try again later."
