"""Files that the browser did not upload. ui/static/box.js names them at the end of the message's text."""

import re

from vitrina.agent.hosting.access import Access
from vitrina.agent.transcript import Attachment
from vitrina.tools.support import attachments

NOTE = re.compile("\u2063([^\u2063]+)\u2063(Error: [^\u2063]*)\u2063")  # the file's name, and Streamlit's reason
TOO_LARGE = "or smaller"
MOST = 100


def split(text: str, access: Access) -> tuple[str, list[Attachment]]:
    """Return what the person typed, and a failed attachment for each file that did not arrive."""
    refused = []
    for name, reason in NOTE.findall(text)[:MOST]:
        why = attachments.too_large(name, access) if TOO_LARGE in reason else "Its upload failed. Attach it again."
        refused.append(attachments.refused(name, why))
    return NOTE.sub("", text), refused
