"""Data to try fsvm on. Each loader gives (points, labels); the shapes' labels are +1 and −1."""

from fsvm.datasets.handwriting import digits, parse, render, semeion
from fsvm.datasets.shapes import circle, large, loose, noisy, tight

__all__ = ["circle", "digits", "large", "loose", "noisy", "parse", "render", "semeion", "tight"]
