"""What tells one series from another: a colour, and also a marker, a dash and stripes, for those who cannot see it."""

from dataclasses import dataclass

COLOURS = (  # each stands out from both the light and the dark page
    *("#12918c", "#cf7a24", "#5b6ee1", "#c2477d", "#6f9a2e", "#9a62d6", "#77828a", "#d6453d", "#2b95d6", "#96702f"),
    *("#2f7d4a", "#e0679f", "#a68f12", "#4a72a0", "#b5533c", "#c45fd0", "#35a36b", "#8a88d8", "#9c6b78", "#6b7336"),
)
MARKERS = (  # SVG paths that fill a square from -4 to 4
    "M-4 0A4 4 0 1 0 4 0A4 4 0 1 0 -4 0Z",  # a circle
    "M-4 -4H4V4H-4Z",  # a square
    "M0 -4L4 4H-4Z",  # a triangle
    "M0 -4L4 0L0 4L-4 0Z",  # a diamond
    "M-1 -4H1V-1H4V1H1V4H-1V1H-4V-1H-1Z",  # a plus
    "M0 4L4 -4H-4Z",  # a triangle that points down
    "M-4 -3L-3 -4L4 3L3 4ZM3 -4L4 -3L-3 4L-4 3Z",  # a cross
    "M4 0L-4 4V-4Z",  # a triangle that points right
    "M-4 -4H4L-4 4H4Z",  # an hourglass
    "M-4 0L4 4V-4Z",  # a triangle that points left
)
DASHES = ((), (7, 3), (2, 2), (9, 3, 2, 3), (14, 4))
STRIPE_ANGLES = (45, -45, 0, 90)
STRIPE_GAPS = (5, 2, 8, 3, 11)
STRIPE_WIDTH = 2
STRIPE_COLOUR = "rgba(255,255,255,0.45)"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dash: tuple[int, ...]
    stripes: tuple[int, int] | None  # their angle in degrees, and the gap between them


def look(number: int) -> Look:
    """The look of the series at this index. The first is plain, and no two of the first twenty are alike."""
    rounds, angle = divmod(number - 1, len(STRIPE_ANGLES))
    stripes = (STRIPE_ANGLES[angle], STRIPE_GAPS[rounds % len(STRIPE_GAPS)]) if number else None
    dash = DASHES[(number + number // len(MARKERS)) % len(DASHES)]
    return Look(COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)], dash, stripes)
