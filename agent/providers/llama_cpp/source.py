"""Which file the built-in model is, and where it comes from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from vitrina.agent import settings

DEFAULT = "ggml-org/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q4_K_M.gguf"
DEFAULT_BYTES = 1_280_000_000  # An estimate, to show before Hugging Face has been asked.
ON_THE_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*\.gguf)", re.ASCII)


@dataclass(frozen=True)
class Source:
    """A model's file. `path` is where it is, or will be once downloaded. A user's own file has no `repo`."""

    path: Path
    repo: str = ""
    file: str = ""
    size: int | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def parts(self) -> Path:
        """The folder that holds an unfinished download."""
        return Path(f"{self.path}.part")

    @property
    def present(self) -> bool:
        return os.path.isfile(self.path)  # noqa: PTH113 (Path.is_file raises in a folder that may not be read)


def chosen() -> Source:
    """Read VITRINA_LOCAL_MODEL, which is `owner/repo/file.gguf` or a path. If it could be both, a real file wins."""
    setting = os.environ.get("VITRINA_LOCAL_MODEL", "").strip() or DEFAULT
    own = Source(Path(os.path.expanduser(setting)).absolute())  # noqa: PTH111 (Path's raises for an unknown user)
    if own.present or not (match := ON_THE_HUB.fullmatch(setting)):
        return own
    size = DEFAULT_BYTES if setting == DEFAULT else None
    return Source(settings.home() / "models" / setting, match[1], match[2], size)
