"""The five workloads in CasADi, each as many uses of one formula."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import casadi as ca
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Tables = dict[str, Floats]
Values = Sequence[ca.SX]

GAMMA = 1.4


@dataclass(frozen=True)
class Elements:
    """A use for each column. It reads `x` at `reads`, where `len(x)` stands for zero, and adds to `y` at `writes`."""

    formula: Callable[[Values, Values], Values]
    reads: Indices
    writes: Indices
    constants: Floats | None = None

    def terms(self, x: ca.MX) -> ca.MX:
        constants = ca.DM(0, self.reads.shape[1]) if self.constants is None else ca.DM(self.constants)
        own, given = ca.SX.sym("x", len(self.reads)), ca.SX.sym("constants", constants.size1())
        results = ca.vcat(self.formula(ca.vertsplit(own), ca.vertsplit(given)))
        every = ca.Function("element", [own, given], [results]).map(self.reads.shape[1])
        return every(ca.vertcat(x, 0)[self.reads.ravel("F").tolist()].reshape(self.reads.shape), constants)


def laplacian(u: Values) -> ca.SX:
    return u[1] + u[2] + u[3] + u[4] - 4 * u[0]


def brusselator(tables: Tables) -> list[Elements]:
    n = math.isqrt(len(tables["x"]) // 2)
    alpha = 10.0 * (n - 1) ** 2

    def formula(x: Values, _: Values) -> Values:
        u, v = x[:5], x[5:]
        reaction = u[0] * u[0] * v[0]
        return [alpha * laplacian(u) + 1 + reaction - 4.4 * u[0], alpha * laplacian(v) + 3.4 * u[0] - reaction]

    cell = np.arange(n * n).reshape(n, n)
    stencil = np.reshape([cell, *(np.roll(cell, step, axis) for axis in (0, 1) for step in (1, -1))], (5, -1))
    reads = np.vstack([stencil, n * n + stencil])
    return [Elements(formula, reads, reads[::5])]


def bratu(tables: Tables) -> list[Elements]:
    n = math.isqrt(len(tables["x"]))
    at = np.pad(np.arange(n * n).reshape(n, n), 1, constant_values=n * n)
    reads = np.reshape([at[1:-1, 1:-1], at[:-2, 1:-1], at[2:, 1:-1], at[1:-1, :-2], at[1:-1, 2:]], (5, -1))
    return [Elements(lambda u, _: [-laplacian(u) - 6 / (n + 1) ** 2 * ca.exp(u[0])], reads, reads[:1])]


def power_flow(tables: Tables) -> list[Elements]:
    def end(y: Values, near: ca.SX, far: ca.SX, sin: ca.SX, cos: ca.SX) -> Values:
        own_g, own_b, g, b = y
        return [near * (near * own_g + far * (g * cos + b * sin)), near * (far * (g * sin - b * cos) - near * own_b)]

    def branch(x: Values, y: Values) -> Values:
        difference = x[0] - x[1]
        sin, cos = ca.sin(difference), ca.cos(difference)
        (p_from, q_from), (p_to, q_to) = end(y[:4], x[2], x[3], sin, cos), end(y[4:], x[3], x[2], -sin, cos)
        return [p_from, p_to, q_from, q_to]

    def shunt(x: Values, y: Values) -> Values:
        squared = x[0] * x[0]
        return [y[0] * squared, -y[1] * squared]

    n, ends = len(tables["shunts"]), tables["branches"].T[:2].astype(np.int64)
    resistance, reactance, charging, tap, shift = tables["branches"].T[2:]
    series, turn = 1 / (resistance + 1j * reactance), np.exp(1j * shift)
    own = series + 0.5j * charging
    admittances = [own / tap**2, -series * turn / tap, own, -series / turn / tap]
    parts = np.array([part for y in admittances for part in (y.real, y.imag)])
    at_ends, at_bus = np.vstack([ends, n + ends]), np.arange(2 * n).reshape(2, n)
    return [Elements(branch, at_ends, at_ends, parts), Elements(shunt, at_bus[1:], at_bus, tables["shunts"].T)]


def euler(tables: Tables) -> list[Elements]:
    n = len(tables["x"]) // 3

    def minmod(a: ca.SX, b: ca.SX) -> ca.SX:
        return ca.if_else(a * b <= 0, 0.0, ca.if_else(ca.fabs(a) < ca.fabs(b), a, b))

    def flux_and_speed(density: ca.SX, momentum: ca.SX, energy: ca.SX) -> tuple[Values, ca.SX]:
        velocity = momentum / density
        pressure = (GAMMA - 1) * (energy - 0.5 * momentum * velocity)
        flux = [momentum, momentum * velocity + pressure, (energy + pressure) * velocity]
        return flux, ca.fabs(velocity) + ca.sqrt(GAMMA * pressure / density)

    def face(x: Values, _: Values) -> Values:
        a, b, c, d = x[:3], x[3:6], x[6:9], x[9:]
        left = [b[k] + 0.5 * minmod(b[k] - a[k], c[k] - b[k]) for k in range(3)]
        right = [c[k] - 0.5 * minmod(c[k] - b[k], d[k] - c[k]) for k in range(3)]
        (flux_left, speed_left), (flux_right, speed_right) = flux_and_speed(*left), flux_and_speed(*right)
        speed = ca.fmax(speed_left, speed_right)
        flux = [0.5 * n * (flux_left[k] + flux_right[k] - speed * (right[k] - left[k])) for k in range(3)]
        return [-f for f in flux] + flux

    reads = np.add.outer(np.arange(-3, 9), 3 * np.arange(n)) % (3 * n)
    return [Elements(face, reads, reads[3:9])]


def bundle(tables: Tables) -> list[Elements]:
    def rotate(w: ca.SX, p: ca.SX) -> ca.SX:
        squared, across = ca.sumsqr(w), ca.cross(w, p)
        angle = ca.sqrt(squared)
        cos = ca.cos(angle)
        exact = cos * p + ca.sin(angle) / angle * across + ca.dot(w, p) * (1 - cos) / squared * w
        return ca.if_else(squared < sys.float_info.epsilon, p + across, exact)

    def reprojection(x: Values, pixel: Values) -> Values:
        rotated = rotate(ca.vcat(x[:3]), ca.vcat(x[9:]))
        depth = -(rotated[2] + x[5])
        u, v = (rotated[0] + x[3]) / depth, (rotated[1] + x[4]) / depth
        r2 = u * u + v * v
        scale = x[6] * (1 + r2 * (x[7] + x[8] * r2))
        return [scale * u - pixel[0], scale * v - pixel[1]]

    observations = tables["observations"].T
    camera, point = observations[:2].astype(np.int64)
    reads = np.vstack([np.add.outer(np.arange(9), camera), np.add.outer(np.arange(3), point)])
    return [Elements(reprojection, reads, np.arange(2 * len(camera)).reshape(-1, 2).T, observations[2:])]


MODELS = {model.__name__: model for model in (brusselator, bratu, power_flow, euler, bundle)}


def residual(name: str, tables: Tables) -> ca.Function:
    model, x = MODELS[name](tables), ca.MX.sym("x", len(tables["x"]))
    targets = np.concatenate([elements.writes.ravel("F") for elements in model])
    # CasADi offers a sum into targets as the adjoint of a gather.
    total = ca.MX.sym("total", int(targets.max()) + 1)
    y = ca.jtimes(total[targets.tolist()], total, ca.veccat(*(elements.terms(x) for elements in model)), True)
    return ca.Function("residual", [x], [y])
