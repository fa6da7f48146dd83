"""The sample shop's orders: loading them, the rules for cancelling one, and describing one."""

import json
import re
from datetime import date, timedelta

from vitrina import Figure, Output, Table, ToolError
from vitrina.agent.transcript import Effect, Json
from vitrina.tools.support import SAMPLES

SAMPLE = SAMPLES / "orders.json"
RETURN_DAYS = 30
NO_CANCELLING = {
    "in production": "its personalised item is already being made",
    "shipped": f"it has left the warehouse; it can be returned within {RETURN_DAYS} days of delivery",
    "delivered": "it has been delivered; see the returns policy",
    "cancelled": "it is already cancelled",
}


def find(order_id: str, opened: date, cancellations: list[Json]) -> Json:
    """Return the order as one chat knows it: dated back from the day `opened`, and cancelled if the chat did that."""
    wanted = "ORD-" + re.sub(r"^(ORDER|ORD)+", "", re.sub(r"[\W_]", "", order_id.upper()))
    orders: dict[str, Json] = {order["id"]: order for order in json.loads(SAMPLE.read_bytes())["orders"]}
    if wanted not in orders:
        span = f"{min(orders)} to {max(orders)}"
        raise ToolError(f"There is no order {order_id!r}. Ask the customer for the number; the samples are {span}.")
    order = orders[wanted]
    order["history"] = [[str(opened - timedelta(ago)), event] for ago, event in order["history"]]
    if cancellation := {each.get("order"): each for each in cancellations}.get(wanted):
        cancel(order, cancellation["on"], cancellation["reason"])
    return order


def cancel(order: Json, day: str, reason: str) -> None:
    order.update(status="cancelled", reason=reason)
    order["history"].append([day, f"Cancelled; {total(order)} refunded in full"])


def check_cancellable(order: Json) -> None:
    if why := NO_CANCELLING.get(order["status"]):
        raise ToolError(f"{order['id']} cannot be cancelled: {why}.")


def describe(order: Json, changes: list[Effect], news: str = "") -> Output:
    why = NO_CANCELLING.get(order["status"])
    options = news or (f"Cannot be cancelled: {why}." if why else "Can still be cancelled.")
    if order["status"] == "delivered":
        delivered = next(day for day, event in order["history"] if event.startswith("Delivered"))
        last = date.fromisoformat(delivered) + timedelta(RETURN_DAYS)
        options += f" The {RETURN_DAYS}-day return period {'ended' if last < date.today() else 'ends'} on {last}."
    lines = [
        f"Order {order['id']} (invented sample) of {order['customer']}, {order['city']}: {order['status']}. {options}",
        *(f"{quantity} × {item} at {euros(cents)}" for item, quantity, cents in order["lines"]),
        f"Total {total(order)}, by {order['payment']}.",
        *(f"{day}: {event}" for day, event in order["history"]),
    ]
    return Output(
        "\n".join(lines),
        Figure(order["id"], order["status"].capitalize(), options),
        Figure("Total", total(order), f"by {order['payment']}"),
        items(order),
        Table(["Date", "Event"], order["history"], f"Reason given: {order['reason']}" if order.get("reason") else ""),
        effects=changes,
    )


def items(order: Json) -> Table:
    rows = [[item, quantity, euros(cents), euros(quantity * cents)] for item, quantity, cents in order["lines"]]
    caption = f"Invented sample order of {order['customer']}, {order['city']}"
    return Table(["Item", "Quantity", "Price", "Amount"], rows, caption)


def total(order: Json) -> str:
    return euros(sum(quantity * cents for _, quantity, cents in order["lines"]))


def euros(cents: int) -> str:
    return f"€{cents / 100:,.2f}"
