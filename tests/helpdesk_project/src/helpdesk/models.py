from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from pydantic import BaseModel, Field


class Priority(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    URGENT = "urgent"


class NewTicket(BaseModel):
    subject: str = Field(min_length=3, description="One line, in the customer's words")
    priority: Priority = Priority.NORMAL


@dataclass
class Ticket:
    id: int
    subject: str
    priority: Priority
    opened: date
    status: str = "open"
    assignee: str | None = None
