"""Guessing what a table's columns hold, from their cells. The core never asks.

Terms:
    amounts: Numbers that measure something, as opposed to naming a class or a category.
    level: One of the values that a category can take.
    id: A value that names its own row, and so says nothing of any other.
"""
