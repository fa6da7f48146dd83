"""Repairs for the habits of small models. Only what has one meaning is repaired, and each repair is recorded.

`text_calls` finds calls that were written as text, and `intent` judges whether they were meant to run. `arguments`
mends a call's name and arguments, and `reasoning` separates reasoning from the answer.
"""
