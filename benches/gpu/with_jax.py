#!/usr/bin/env python3
"""The GPU benchmark's Brusselator in JAX: colored JVPs and one gather into CSR order, under jit.

Usage: benches/gpu/with_jax.py [SIDE]
"""

import argparse
import statistics
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

A, B = 3.4, 1.0
COLORS = 8
RUNS = 21

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def diffusion(n: int) -> float:
    return 10.0 * (n - 1) ** 2


def brusselator(x: Array) -> Array:
    """Time derivatives of the concentrations `x[species, i, j]`."""
    u, v = x
    around = jnp.roll(x, 1, 1) + jnp.roll(x, -1, 1) + jnp.roll(x, 1, 2) + jnp.roll(x, -1, 2)
    reaction = u * u * v
    sources = jnp.stack([B + reaction - (A + 1.0) * u, A * u - reaction])
    return jnp.add(sources, diffusion(len(u)) * (around - 4.0 * x))


def colors(n: int) -> Array:
    """No row has two columns of one color, if `n` is a multiple of 8."""
    species, i, j = jnp.indices((2, n, n))
    return (4 * species + i + 3 * j) % COLORS


@jax.jit
def value_and_entries(x: Array, places: Array) -> tuple[Array, Array]:
    seeds = (colors(x.shape[1]) == jnp.arange(COLORS).reshape(-1, 1, 1, 1)).astype(x.dtype)
    value, push = jax.linearize(brusselator, x)
    return value, jax.vmap(push)(seeds).ravel().at[places].get(mode="promise_in_bounds")


def point(n: int) -> Floats:
    position = np.linspace(0.0, 1.0, n)
    along_j = np.tile((position * (1.0 - position)) ** 1.5, (n, 1))
    return np.stack([22.0 * along_j, 27.0 * along_j.T])


def by_hand(x: Floats) -> tuple[Indices, Floats]:
    """The sorted columns and the entries of each row."""
    (u, v), alpha = x, diffusion(x.shape[1])
    own = np.arange(x.size).reshape(x.shape)
    neighbors = [np.roll(own, step, axis) for axis in (1, 2) for step in (1, -1)]
    diagonal = np.stack([2.0 * u * v - (A + 1.0), -u * u]) - 4.0 * alpha
    coupling = np.stack([u * u, A - 2.0 * u * v])
    columns = np.stack([own, own[::-1], *neighbors], axis=-1).reshape(-1, 6)
    entries = np.stack([diagonal, coupling, *[np.full(x.shape, alpha)] * 4], axis=-1).reshape(-1, 6)
    order = columns.argsort(axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(entries, order, axis=1)


def report(name: str, moved: int, work: Callable[[], object]) -> None:
    """Prints the median time, from the call until the device has finished. The first call is not counted."""
    times: list[float] = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - start)
    seconds = statistics.median(times[1:])
    print(f"{name:<12} {seconds * 1e3:>10.3f} ms {moved / seconds / 1e9:>9.1f} GB/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=int, nargs="?", default=2048)
    n: int = parser.parse_args().side
    if n <= 0 or n % COLORS:
        parser.error(f"the side must be a positive multiple of {COLORS}")
    jax.config.update("jax_enable_x64", True)

    host = point(n)
    columns, expected = by_hand(host)
    places = np.asarray(colors(n)).ravel()[columns] * host.size + np.arange(host.size)[:, None]
    x, on_device = jnp.asarray(host), jnp.asarray(places.ravel(), dtype=jnp.int32)
    np.testing.assert_allclose(value_and_entries(x, on_device)[1], expected.ravel(), rtol=1e-12, atol=1e-12)

    # As in main.rs: the input, the value, and the two entries of each row that change.
    moved = 4 * host.nbytes
    print(f"Brusselator {n} x {n} with JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    source = jnp.concatenate([x, x])
    report("device copy", moved, source.copy)
    report("jax", moved, lambda: value_and_entries(x, on_device))


if __name__ == "__main__":
    main()
