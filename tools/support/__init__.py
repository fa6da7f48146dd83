"""What the built-in tools are made with. Nothing here imports a large library before its first use."""

from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
