"""Reads a Word file's XML directly. Conversion libraries lose numbering, styles or symbols, and don't say so."""
