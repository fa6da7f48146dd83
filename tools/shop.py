"""Orders of an invented shop, to show a tool that changes something and so needs approval.

Nothing is stored. A tool returns each change as an Effect, and later calls read those back from the transcript.
"""

from datetime import date
from typing import Annotated

from pydantic import Field

from vitrina import Figure, Output, ToolContext, tool
from vitrina.agent.displays import Display
from vitrina.agent.transcript import Effect, Json, effects
from vitrina.tools.support import orders

OPENED, CANCELLED = "shop opened", "order cancelled"

OrderId = Annotated[str, Field(coerce_numbers_to_str=True)]


@tool
def get_order(order_id: OrderId, context: ToolContext) -> Output:
    """Look up an order in the sample shop.

    Args:
        order_id: Such as ORD-1001.
    """
    return orders.describe(_find(order_id, context), [_opening(context)])


def _preview(order_id: str, context: ToolContext, reason: str = "") -> list[Display]:
    """Show what the call would do, while it waits for approval."""
    order = _find(order_id, context)
    orders.check_cancellable(order)
    change = Figure(order["id"], f"{order['status']} → cancelled", order["customer"])
    return [change, Figure("Refund", orders.total(order), f"to {order['payment']}"), orders.items(order)]


@tool(confirm=True, preview=_preview)
def cancel_order(order_id: OrderId, context: ToolContext, reason: Annotated[str, Field(max_length=500)] = "") -> Output:
    """Cancel and refund a sample order.

    Args:
        reason: The customer's reason, if they gave one.
    """
    order, today = _find(order_id, context), str(date.today())
    orders.check_cancellable(order)
    orders.cancel(order, today, reason)
    changes = [_opening(context), Effect(CANCELLED, {"order": order["id"], "on": today, "reason": reason})]
    return orders.describe(order, changes, f"Cancelled just now, and {orders.total(order)} refunded.")


def _opening(context: ToolContext) -> Effect:
    """Record the day on which the chat first looked at the shop, since the sample orders are dated back from it."""
    first = next(iter(effects(context.entries, OPENED)), {})
    return Effect(OPENED, {"on": first.get("on", str(date.today()))})


def _find(order_id: str, context: ToolContext) -> Json:
    opened = date.fromisoformat(_opening(context).values["on"])
    return orders.find(order_id, opened, effects(context.entries, CANCELLED))
