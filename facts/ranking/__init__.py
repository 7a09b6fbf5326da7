"""Keyword and embedding scores, repeats, and packing to a budget. Nothing here imports Django."""
