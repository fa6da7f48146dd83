"""The code that the built-in tools are built on. Large libraries are imported only when first used."""

from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
