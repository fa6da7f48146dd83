"""The IT helpdesk's ticket system."""

from .models import Priority, Ticket

__all__ = ["Priority", "Ticket"]
