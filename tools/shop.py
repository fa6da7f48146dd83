"""Orders of an invented shop. Nothing is stored: a chat's orders follow from the effects in its transcript."""

import json
import re
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field

from vitrina import Figure, Output, Table, ToolContext, ToolError, tool
from vitrina.agent.displays import Display
from vitrina.agent.transcript import Effect, Json, effects
from vitrina.tools.support import SAMPLES

OPENED, CANCELLED = "shop opened", "order cancelled"
SAMPLE = SAMPLES / "orders.json"
RETURN_DAYS = 30
NO_CANCELLING = {
    "in production": "its personalised item is already being made",
    "shipped": f"it has left the warehouse; it can be returned within {RETURN_DAYS} days of delivery",
    "delivered": "it has been delivered; see the returns policy",
    "cancelled": "it is already cancelled",
}

OrderId = Annotated[str, Field(coerce_numbers_to_str=True)]


@tool
def get_order(order_id: OrderId, context: ToolContext) -> Output:
    """Look up an order in the sample shop.

    Args:
        order_id: Such as ORD-1001.
    """
    return _describe(_find(order_id, _orders(context)), [_opening(context)])


def _preview(order_id: str, context: ToolContext, reason: str = "") -> list[Display]:
    order = _cancellable(order_id, _orders(context))
    change = Figure(order["id"], f"{order['status']} → cancelled", order["customer"])
    return [change, Figure("Refund", _euros(_total(order)), f"to {order['payment']}"), _items(order)]


@tool(confirm=True, preview=_preview)
def cancel_order(order_id: OrderId, context: ToolContext, reason: Annotated[str, Field(max_length=500)] = "") -> Output:
    """Cancel and refund a sample order.

    Args:
        reason: The customer's reason, if they gave one.
    """
    order, today = _cancellable(order_id, _orders(context)), str(date.today())
    _cancel(order, today, reason)
    changes = [_opening(context), Effect(CANCELLED, {"order": order["id"], "on": today, "reason": reason})]
    return _describe(order, changes, f"Cancelled just now, and {_euros(_total(order))} refunded.")


def _opening(context: ToolContext) -> Effect:
    """The orders are dated from the day on which the chat first looked at them."""
    first = next(iter(effects(context.entries, OPENED)), {})
    return Effect(OPENED, {"on": first.get("on", str(date.today()))})


def _orders(context: ToolContext) -> list[Json]:
    opened = date.fromisoformat(_opening(context).values["on"])
    cancellations = {each.get("order"): each for each in effects(context.entries, CANCELLED)}
    orders: list[Json] = json.loads(SAMPLE.read_bytes())["orders"]
    for order in orders:
        order["history"] = [[str(opened - timedelta(ago)), event] for ago, event in order["history"]]
        if cancellation := cancellations.get(order["id"]):
            _cancel(order, cancellation["on"], cancellation["reason"])
    return orders


def _cancel(order: Json, day: str, reason: str) -> None:
    order.update(status="cancelled", reason=reason)
    order["history"].append([day, f"Cancelled; {_euros(_total(order))} refunded in full"])


def _find(order_id: str, orders: list[Json]) -> Json:
    wanted = "ORD-" + re.sub(r"^(ORDER|ORD)+", "", re.sub(r"[\W_]", "", order_id.upper()))
    for order in orders:
        if order["id"] == wanted:
            return order
    span = f"{orders[0]['id']} to {orders[-1]['id']}"
    raise ToolError(f"There is no order {order_id!r}. Ask the customer for the number; the samples are {span}.")


def _cancellable(order_id: str, orders: list[Json]) -> Json:
    order = _find(order_id, orders)
    if why := NO_CANCELLING.get(order["status"]):
        raise ToolError(f"{order['id']} cannot be cancelled: {why}.")
    return order


def _describe(order: Json, changes: list[Effect], news: str = "") -> Output:
    why = NO_CANCELLING.get(order["status"])
    options = f"Cannot be cancelled: {why}." if why else "Can still be cancelled."
    options = news or options
    if order["status"] == "delivered":
        delivered = next(day for day, event in order["history"] if event.startswith("Delivered"))
        last = date.fromisoformat(delivered) + timedelta(RETURN_DAYS)
        options += f" The {RETURN_DAYS}-day return period {'ended' if last < date.today() else 'ends'} on {last}."
    lines = [
        f"Order {order['id']} (invented sample) of {order['customer']}, {order['city']}: {order['status']}. {options}",
        *(f"{quantity} × {item} at {_euros(cents)}" for item, quantity, cents in order["lines"]),
        f"Total {_euros(_total(order))}, by {order['payment']}.",
        *(f"{day}: {event}" for day, event in order["history"]),
    ]
    return Output(
        "\n".join(lines),
        Figure(order["id"], order["status"].capitalize(), options),
        Figure("Total", _euros(_total(order)), f"by {order['payment']}"),
        _items(order),
        Table(["Date", "Event"], order["history"], f"Reason given: {order['reason']}" if order.get("reason") else ""),
        effects=changes,
    )


def _items(order: Json) -> Table:
    rows = [[item, quantity, _euros(cents), _euros(quantity * cents)] for item, quantity, cents in order["lines"]]
    caption = f"Invented sample order of {order['customer']}, {order['city']}"
    return Table(["Item", "Quantity", "Price", "Amount"], rows, caption)


def _total(order: Json) -> int:
    return sum(quantity * cents for _, quantity, cents in order["lines"])


def _euros(cents: int) -> str:
    return f"€{cents / 100:,.2f}"
