from pathlib import Path
from tempfile import TemporaryDirectory

from vitrina.tools.support import attachments


def attach(name, data, context):
    """Attach a file that is given as bytes."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "upload")
        source.write_bytes(data)
        return attachments.attach(name, source, context)
