"""The settings that steer the model: tool choice, and a schema for the answer."""

from vitrina.ui.web.session import Session


def draw(session: Session) -> None:
    pass
