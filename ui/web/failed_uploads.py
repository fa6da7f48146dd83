"""Files that the browser did not upload. ui/static/box.js names them at the end of the message's text."""

import re

from vitrina.agent.hosting.access import Access
from vitrina.agent.transcript import Attachment
from vitrina.tools.support import attachments
from vitrina.tools.support.decoding import shortened

NOTE = re.compile("\u2063([^\u2063]+)\u2063(Error: [^\u2063]*)\u2063")  # the file's name, and Streamlit's reason
TOO_LARGE = re.compile(r"or smaller|\b413\b")
MOST = 100
NAMED = 3


def split(text: str, access: Access) -> tuple[str, list[Attachment], list[str]]:
    """Return what the person typed, a failed attachment for each file that is too large, and the others' names."""
    too_large, missing = [], []
    for name, reason in NOTE.findall(text)[:MOST]:
        if TOO_LARGE.search(reason):
            too_large.append(attachments.refused(name, attachments.too_large(name, access)))
        else:
            missing.append(shortened(name, 80))
    return NOTE.sub("", text), too_large, missing


def not_sent(names: list[str], why: str) -> str:
    """Return what tells the person that their message has waited for these files."""
    listed = ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED} more" if len(names) > NAMED else "")
    cause = why or "The upload failed: attach again."
    return f"Your message was not sent, because {listed} did not arrive. {cause} You can also send it as it is."
