"""A call of each built-in tool and its right result, for the tests and the soak benchmark."""

from dataclasses import dataclass

HOURS = "SELECT name, weekly_hours FROM subjects ORDER BY name"


@dataclass
class Case:
    """The values that a call's card shows, and those that the command prints, if they are other ones."""

    arguments: dict
    shown: list[str]
    printed: list[str] | None = None

    @property
    def in_text(self):
        return self.printed or self.shown


def tool_cases(url, port):
    """`url` and `port` are those of a server that gives the answers of stand_ins.py."""
    return {
        "convert_currency": Case(
            {"amount": 100, "from_currency": "USD", "to_currency": "MXN"},
            ["1,843.21 MXN", "1 USD = 18.4321 MXN on 2026-03-06"],
            ["100.00 USD = 1843.21 MXN"],
        ),
        "get_weather": Case({"city": "Madrid"}, ["Madrid, Spain", "14.5°C", "Partly cloudy", "Light rain", "70%"]),
        "stock_price": Case({"company": "Marn"}, ["Marn Ferries (MRN, NYSE)", "50.00 USD", "+4.17%", "+25.00%"]),
        "run_python": Case({"code": "round(5000 * 1.045**12, 2)"}, ["8479.41"]),
        "list_tables": Case({}, ["students 120", "grades 2142"], ["students: 120 rows", "grades: 2142 rows"]),
        "query_database": Case({"sql": HOURS}, ["Art 2", "Mathematics 5"], ["Art,2", "Mathematics,5"]),
        "plot_chart": Case({"sql": HOURS, "title": "Hours a week"}, ["Art", "Spanish"], ["bar chart", "Science,4"]),
        "web_search": Case({"query": "Marn ferry"}, ["Marn ferry times", "leave at 09:40", "costs 18 euros"]),
        "wikipedia": Case({"query": "Isle of Marn"}, ["412 inhabitants", "last edited 2026-02-11"]),
        "scrape_website": Case({"url": f"{url}/notices"}, ["Harbour notices", "17:25"]),
        "search_knowledge_base": Case({"query": "refund"}, ["shop-policies.md", "3 to 5 working days"]),
        "list_directory": Case({}, ["1 file", "sample-server.log"]),
        "read_file": Case(
            {"path": "sample-server.log", "start_line": 2, "max_lines": 3},
            ["lines 2 to 4 of 1006", "3: 2026-11-16 17:01:01 INFO web: POST /checkout"],
        ),
        "search_files": Case({"pattern": "error"}, ["Matching lines 29 among 1,006"], ["29 matching lines"]),
        "write_file": Case(
            {"path": "plan.md", "content": "Take the ferry.\n"},
            ["+Take the ferry.", "Download plan.md"],
            ["Created plan.md (16 "],
        ),
        "get_order": Case({"order_id": "ORD-1001"}, ["Nora Vidal", "€124.00", "Can still be cancelled"]),
        "cancel_order": Case({"order_id": "ORD-1001"}, ["Cancelled; €124.00 refunded in full"]),
        "ping_host": Case({"host": "127.0.0.1"}, ["Answers from 127.0.0.1 3 of 3"], ["answered 3 of 3"]),
        "run_diagnostic": Case(
            {"check": "port", "host": "127.0.0.1", "port": port},
            [f"Port {port} open"],
            [f"Port {port} on 127.0.0.1 is open"],
        ),
    }
