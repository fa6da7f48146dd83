"""Fetching a web page, and finding its text."""
