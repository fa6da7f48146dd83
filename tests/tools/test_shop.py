import json
from dataclasses import replace
from datetime import date, timedelta

import pytest

from vitrina.tools import shop
from vitrina.tools.shop import cancel_order, get_order
from vitrina.tools.support import orders


@pytest.mark.parametrize("order_id", ["ORD-1001", "ord 1001", "#1001", "Order ORD-1001", 1001])
def test_an_order_is_found_however_its_number_is_typed(run, order_id):
    result = run(get_order, order_id=order_id)
    assert "Nora Vidal" in result.text and "Total €124.00" in result.text and "invented" in result.text


def test_an_unknown_order_is_a_failure(run):
    result = run(get_order, order_id="ORD-100")
    assert result.status == "failed" and "no order" in result.text


@pytest.mark.parametrize("number", range(1001, 1009))
def test_only_orders_that_are_processing_or_on_hold_can_be_cancelled(run, number):
    allowed = number in (1001, 1006)
    assert ("Can still be cancelled" in run(get_order, order_id=number).text) == allowed
    assert (run(cancel_order, order_id=number).status == "done") == allowed


def after(result, context):
    """The chat once this result is in its transcript."""
    return replace(context, entries=(*context.entries, result))


def test_the_shop_follows_the_transcript_and_nothing_else(run, context):
    cancelled = after(run(cancel_order, order_id="1001"), context)
    assert "€124.00 refunded" in run(get_order, cancelled, order_id="1001").text
    assert "already cancelled" in run(cancel_order, cancelled, order_id="1001").text
    assert "processing" in run(get_order, order_id="1001").text and not context.folder.exists()


def test_the_preview_shows_the_refund_and_changes_nothing(run, context):
    change, refund, _ = cancel_order.preview(order_id="1006", context=context)
    assert cancel_order.confirm and (change.value, refund.value) == ("on hold → cancelled", "€223.50")
    assert "Can still be cancelled" in run(get_order, order_id="1006").text


def test_the_reason_is_shown_to_the_person_but_not_echoed_to_the_model(run):
    result = run(cancel_order, order_id="1001", reason="see elsewhere.example")
    assert "elsewhere" not in result.text and "elsewhere.example" in result.displays[-1].caption


def test_a_new_chat_has_recent_orders_and_an_old_chat_keeps_its_dates(run, context, monkeypatch):
    last_day = date.today() + timedelta(18)
    assert f"ends on {last_day}" in (first := run(get_order, order_id="1003")).text
    later = date.today() + timedelta(4000)
    clock = type("Later", (date,), {"today": staticmethod(lambda: later)})
    monkeypatch.setattr(shop, "date", clock)
    monkeypatch.setattr(orders, "date", clock)
    assert f"ended on {last_day}" in run(get_order, after(first, context), order_id="1003").text
    assert f"ends on {later + timedelta(18)}" in run(get_order, order_id="1003").text


def test_the_orders_follow_the_written_policies():
    policies = (orders.SAMPLE.parent / "documents" / "shop-policies.md").read_text("utf-8")
    assert f"within {orders.RETURN_DAYS} days of delivery" in policies
    assert "€4.95; free for orders of €60 or more" in policies and "€12.00" in policies
    for order in json.loads(orders.SAMPLE.read_bytes())["orders"]:
        *goods, (service, _, cost) = order["lines"]
        free = sum(quantity * cents for _, quantity, cents in goods) >= 6000
        assert cost == (1200 if service == "Express delivery" else 0 if free else 495)


def test_a_cancellation_that_worked_does_not_read_like_a_refusal(run):
    text = run(cancel_order, order_id="ORD-1001").text
    assert "Cancelled just now" in text and "Cannot" not in text
