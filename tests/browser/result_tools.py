"""Tools that return what an engineer's own code would, for test_results.py."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from vitrina import tool


@dataclass
class Report:
    title: str
    owner: dict
    tags: list
    by_team: pd.DataFrame


@tool
def tickets(rows: int):
    """List tickets."""
    numbers = range(rows)
    opened = pd.date_range("2027-01-01", periods=rows, freq="min", tz="UTC")
    subjects = [f"Printer {number} is out of paper" for number in numbers]
    return pd.DataFrame({"id": numbers, "opened": opened, "subject": subjects, "hours": [n / 8 for n in numbers]})


@tool
def report():
    """Sum the tickets up."""
    by_team = pd.DataFrame({"open": [3, 5]}, index=pd.Index(["Desk", "Network"], name="team"))
    return Report("<b>Week 1</b>", {"name": "Ana", "room": {"floor": 2}}, list(range(30)), by_team)


@tool
def plot():
    """Plot the tickets."""
    axes = Figure(figsize=(6, 2)).subplots()
    axes.bar(["Desk", "Network"], [3, 5])
    return axes


@tool
def sync():
    """Fetch tickets, wait until the test releases it, and fail."""
    print("Connecting to the desk")
    yield "Fetched page 1 of 2"
    while "sync" not in Path(os.environ["RAN"]).with_name("released").read_text():
        time.sleep(0.02)
    yield {"page": 1}["next"]
