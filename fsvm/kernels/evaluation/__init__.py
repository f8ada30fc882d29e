"""How a kernel's formula is evaluated on whole blocks of points. Start at measure.py."""
