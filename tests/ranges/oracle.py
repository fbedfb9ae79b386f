#!/usr/bin/env python3
"""Judges the lines of main.rs. Each operation is differentiated by differences, with as many bits as that takes."""

import math
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache

import mpmath as mp
from mpmath import mpf

# The largest number, the least normal one, the relative tolerance, and the least ordinary size. Its reciprocal is the largest.
PRECISIONS = {"f64": (sys.float_info.max, 2.0**-1022, 1e-9, 1e-14), "f32": (3.4e38, 2.0**-126, 1e-3, 1e-6)}
# Beyond this, an exponential is zero or infinite for any purpose.
FAR = 10**4


def exp(x: mpf) -> mpf:
    return mp.exp(max(x, -FAR))


def operations(tiny: mpf) -> dict[str, Callable[[mpf], mpf]]:
    named = {name: getattr(mp, name) for name in "sin cos tan asin acos atan sinh cosh asinh acosh atanh ln log10 sqrt".split()}
    return named | {
        "x": lambda x: x, "1+x": lambda x: 1 + x, "x*x": lambda x: x * x, "1/x": lambda x: 1 / x,
        "x/tiny": lambda x: x / tiny, "x*tiny": lambda x: x * tiny, "tiny/x": lambda x: tiny / x,
        "exp": exp, "1+exp": lambda x: 1 + exp(x), "exp(-x)": lambda x: exp(-x), "exp_m1": lambda x: exp(x) - 1,
        "exp2": lambda x: exp(x * mp.ln(2)), "tanh": lambda x: mp.tanh(max(-FAR, min(x, FAR))),
        "x*ln": lambda x: x * mp.ln(x), "ln_1p": lambda x: mp.ln(1 + x), "log2": lambda x: mp.log(x, 2),
        "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)), "recip": lambda x: 1 / x, "abs": abs, "to_degrees": mp.degrees,
        "x^3": lambda x: x**3, "x^-2": lambda x: x**-2, "x^1.5": lambda x: x**1.5, "x^0.25": lambda x: x**0.25,
        "x^-0.5": lambda x: x**-0.5, "x^x": lambda x: x**x, "log(x,3)": lambda x: mp.log(x, 3),
        "log(3,x)": lambda x: mp.log(3, x), "hypot(x,1)": lambda x: mp.hypot(x, 1),
        "atan2(x,1)": mp.atan, "mul_add": lambda x: x * x + x,
    }  # fmt: skip


@cache
def derivatives(name: str, tiny: float, at: float) -> tuple[mpf, mpf] | None:
    """None at the edge of the domain, and at a pole."""
    if abs(at) == 1 or (name == "x^x" and at < 0):
        return None
    with mp.workprec(1400 + 4 * abs(math.frexp(at)[1])):
        f, x = operations(mpf(tiny))[name], mpf(at)
        step = min(abs(x), abs(abs(x) - 1), 1) * mpf(2) ** -60
        left, middle, right = (f(x + k * step) for k in (-1, 0, 1))
        return (right - left) / (2 * step), (right - 2 * middle + left) / step**2


def main() -> int:
    judged: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    overflows: Counter[str] = Counter()
    for line in sys.stdin:
        precision, inner, outer, *numbers = line.split()
        largest, least, tolerance, floor = PRECISIONS[precision]
        tiny, x, y, z = map(float, numbers[:4])
        # Where a value has overflowed or underflowed, its derivatives mean nothing.
        if not (least <= abs(y) <= largest or y == x) or not (least <= abs(z) <= largest):
            continue
        if outer == "1+exp" and y < math.log(least):
            continue
        f, g = derivatives(inner, tiny, x), derivatives(outer, tiny, y)
        if f is None or g is None:
            continue
        if outer == "tanh" and abs(g[0]) < least:
            continue
        terms = {"1": [g[0] * f[0]], "2": [g[1] * f[0] ** 2, g[0] * f[1]]}
        partials_fit = all(least <= abs(partial) <= largest for partial in (f[0], g[0]))
        for mode, order, text in (result.split(":") for result in numbers[4:]):
            expected, size, found = sum(terms[order]), sum(map(abs, terms[order])), float(text)
            # Kernels and nested functions hold derivatives in plain floats, and kernels round `exp` in their own way.
            if mode in ("compiled", "nested") and not partials_fit:
                continue
            if mode == "compiled" and outer in ("sin", "cos", "tan") and abs(y) > 1e3:
                continue
            judged[mode] += 1
            if not math.isfinite(found) and (size > 1 / floor or min(abs(x), abs(y)) < 1e4 * least):
                overflows[mode] += size < largest
            elif not abs(found - expected) <= tolerance * size + floor:
                wrong[mode] += 1
                print(f"{precision} {mode}: {outer} of {inner} at {x:.3g} gives {found:.6g}, not {mp.nstr(expected, 6)}")
    print(f"judged {dict(judged)}, wrong {dict(wrong)}; not finite, for a huge derivative or an argument at the lower end: {dict(overflows)}")
    return int(bool(wrong) or not judged)


if __name__ == "__main__":
    sys.exit(main())
