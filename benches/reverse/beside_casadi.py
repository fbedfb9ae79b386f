"""Times `cargo bench --bench reverse` beside CasADi's SX graph, and checks that the results agree.

Usage, with casadi and numpy installed:  beside_casadi.py [--grids FOLDER] [CASE ...]
FOLDER holds grid1354/ and grid9241/. Without it the grids are generated.
"""

import argparse
import math
import subprocess
import tempfile
import time
from pathlib import Path

import casadi as ca
import numpy as np
from models import MODELS, Floats, residual

BUSES = {"power_flow": 9241, "hessian": 1354}


def ours(case: str, folder: str, grids: Path | None) -> tuple[float, float]:
    """The time and the checksum. The input is left in `folder`."""
    grid = [str(grids.resolve() / f"grid{BUSES[case]}")] if grids and case in BUSES else []
    command = ["cargo", "bench", "--quiet", "--bench", "reverse", "--", case, folder, *grid]
    _, seconds, checksum = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return float(seconds), float(checksum)


def graph(case: str, tables: dict[str, Floats]) -> tuple[ca.Function, list[Floats]]:
    """A function whose last result is the derivative, and its arguments."""
    point = tables["x"]
    x = ca.SX.sym("x", len(point))
    y = residual("power_flow" if case == "hessian" else case, tables)(x)
    if case != "hessian":
        squares = ca.sumsqr(y)
        return ca.Function("gradient", [x], [squares, ca.gradient(squares, x).T]), [point]
    multipliers = ca.SX.sym("multipliers", len(point))
    hessian, gradient = ca.hessian(ca.dot(multipliers, y), x)
    results = [y, gradient, ca.tril(hessian)]
    return ca.Function("hessian", [x, multipliers], results), [point, np.cos(np.arange(len(point)))]


def theirs(function: ca.Function, arguments: list[Floats]) -> tuple[float, float]:
    """The least time of at least five calls and one second, through the buffer API, and the checksum."""
    buffer, call = function.buffer()
    results = [np.empty(function.nnz_out(k)) for k in range(function.n_out())]
    for k, argument in enumerate(arguments):
        buffer.set_arg(k, argument.data)
    for k, result in enumerate(results):
        buffer.set_res(k, result.data)
    times: list[float] = []
    deadline = time.perf_counter() + 1
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    rows, columns = map(np.array, function.sparsity_out(function.n_out() - 1).get_triplet())
    return min(times), float(np.sum(results[-1] * (1 + (7 * rows + 13 * columns) % 17 / 17)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grids", type=Path)
    parser.add_argument("cases", nargs="*", default=[*MODELS, "hessian"])
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            own_time, own_sum = ours(case, folder, options.grids)
            tables = {path.stem: np.loadtxt(path) for path in Path(folder).glob("*.txt")}
        peer_time, peer_sum = theirs(*graph(case, tables))
        if not math.isclose(own_sum, peer_sum, rel_tol=1e-7):
            raise SystemExit(f"{case}: our checksum is {own_sum}, and CasADi's is {peer_sum}")
        print(f"{case}\tours {own_time:.2e} s\tCasADi {peer_time:.2e} s\tratio {own_time / peer_time:.2f}", flush=True)


if __name__ == "__main__":
    main()
