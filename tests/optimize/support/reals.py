"""Floating-point instructions on bit patterns, for the interpreter. Only rounding to nearest, and only
numbers far from the ends of the range."""

import math
import struct
from collections.abc import Callable
from fractions import Fraction

FORMATS = {"f32": ("<f", "<I", 24), "f64": ("<d", "<Q", 53)}
OPERATIONS: dict[str, Callable[..., Fraction]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "rcp": lambda a: 1 / a,
    "neg": lambda a: -a,
    "fma": lambda a, b, c: a * b + c,
    "sqrt": lambda a: Fraction(math.sqrt(a)),  # Rounding a root twice does no harm
    "cvt": lambda a: a,
}


def from_bits(bits: int, kind: str) -> Fraction:
    real, integer, _ = FORMATS[kind]
    return Fraction(struct.unpack(real, struct.pack(integer, bits))[0])


def to_bits(value: Fraction, kind: str) -> int:
    real, integer, digits = FORMATS[kind]
    step = Fraction(2) ** (math.frexp(value)[1] - digits)
    return struct.unpack(integer, struct.pack(real, round(value / step) * step if digits < 53 else value))[0]


def compute(name: str, kinds: list[str], inputs: list[int]) -> int:
    values = [from_bits(each, kinds[-1]) if kinds[-1] in FORMATS else Fraction(each) for each in inputs]
    return to_bits(OPERATIONS[name](*values), kinds[0])
