"""Teach a kernel that a digit is the same digit when it moves by a pixel."""

from math import isqrt
from time import perf_counter

import numpy as np
from digit_data import load, parser, split

from fsvm import averaged, normalized, predict, radial_bias, svc


def nine_shifts(pixels):
    """The image, and the image moved by a pixel in each direction, with zeros shifted in."""
    side = isqrt(len(pixels))
    padded = np.pad(pixels.reshape(side, side), 1)
    return [padded[i : i + side, j : j + side].ravel() for i in range(3) for j in range(3)]


training, (pixels, digits) = split(*load(parser(__doc__).parse_args()))
plain = radial_bias(8.0)
invariant = normalized(averaged(radial_bias(5.0)).on(nine_shifts))

for kernel in plain, invariant:
    start = perf_counter()
    model = svc(kernel, C=10.0)(*training)
    right = np.sum(predict(model, pixels) == digits)
    print(f"{right}/{len(digits)} right in {perf_counter() - start:.1f} s: {kernel}")
