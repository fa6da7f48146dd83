"""Markdown as models write it: rules for markdown-it, for the places where CommonMark would lose a word or a sign."""
