#!/usr/bin/env python3
"""Times Gradus's transforms beside torch.func in one run, and exits 1 if a ratio misses its target.

    cmake --build build --target transforms
    PEERS/bin/python tools/bench/transforms.py build/tools/bench/transforms

PEERS is a folder that setup.sh has filled. Every result is checked against PyTorch's before anything is timed.
PyTorch is taken at its best thread count and with its fastest way to a result; Gradus runs with its defaults.
"""
import argparse
import math
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

func: Any = torch.func  # its transforms have no types
Workload = Callable[[], Sequence[Tensor]]


def pattern(*shape: int, size: float = 1) -> Tensor:
    return (size * torch.sin(torch.arange(math.prod(shape), dtype=torch.float64) ** 2 + 1)).reshape(shape).float()


def rosenbrock(x: Tensor) -> Tensor:
    head = x[:-1]
    return (100 * (x[1:] - head.square()).square() + (1 - head).square()).sum()


def mlp(w: Sequence[Tensor], x: Tensor) -> Tensor:
    return F.linear(F.linear(x, w[0], w[1]).tanh(), w[2], w[3])


def loss(w: Sequence[Tensor], x: Tensor, target: Tensor) -> Tensor:
    return F.mse_loss(mlp(w, x), target)


def orders(name: str, f: Callable[[Sequence[Tensor]], Tensor], x: list[Tensor]) -> dict[str, list[Workload]]:
    v = [each.cos() for each in x]
    return {name: [lambda: [f(x)]],
            f"{name}-gradient": [lambda: list(func.grad(f)(x))],
            f"{name}-hvp": [lambda: list(func.vjp(func.grad(f), x)[1](v)[0])]}


def long_model() -> Sequence[Tensor]:
    w, h = pattern(64, 64, size=0.15).requires_grad_(), pattern(512, 64)
    for _ in range(1000):
        h = h + 0.01 * (h @ w).tanh()
    return list(torch.autograd.grad(h.square().mean(), w))


def workloads() -> dict[str, list[Workload]]:
    """PyTorch's ways to the result of each workload of transforms.cpp."""
    weights = [pattern(*shape, size=0.1) for shape in ((128, 64), (128,), (64, 128), (64,))]
    point, rows = pattern(100), pattern(128, 64)
    row, targets = rows[0], rows.cos()
    ways: dict[str, list[Workload]] = {
        "hessian": [lambda: [func.hessian(rosenbrock)(point)], lambda: [func.jacrev(func.grad(rosenbrock))(point)]],
        "jacobian": [lambda: [func.jacrev(mlp, 1)(weights, row)], lambda: [func.jacfwd(mlp, 1)(weights, row)]],
        "per-sample": [lambda: list(func.vmap(func.grad(loss), (None, 0, 0))(weights, rows, targets))],
        "steps": [long_model],
        "steps-checkpoint": [long_model],
        "index-1000": [lambda: [2 * pattern(1000)]],
        "index-10000": [lambda: [2 * pattern(10_000)]],
    }
    return (ways | orders("mlp", lambda w: loss(w, rows, targets), weights)
            | orders("rosenbrock", lambda x: rosenbrock(x[0]), [point]))


def ask(program: str, mode: str, name: str) -> str:
    return subprocess.run([program, mode, name], stdout=subprocess.PIPE, text=True, check=True).stdout


def check(program: str, name: str, ways: Sequence[Workload]) -> None:
    ours = [torch.tensor(list(map(float, line.split()))) for line in ask(program, "values", name).splitlines()]
    for way in ways:
        for got, want in zip(ours, way(), strict=True):
            error = float((got - want.flatten()).abs().max() / want.abs().max())
            if not error < 1e-4:
                sys.exit(f"{name}: Gradus and PyTorch differ by {error:.1e} of the largest element")


def median_us(way: Workload, threads: int) -> float:
    """The same clock as timing.hpp."""
    torch.set_num_threads(threads)
    timer, calls = timeit.Timer(way), 1
    timer.timeit(8)
    while timer.timeit(calls) < 0.04:
        calls *= 2
    return statistics.median(timer.repeat(9, calls)) / calls * 1e6


def report(title: str, above: float, below: float, unit: str, least: float = 0, most: float = math.inf) -> bool:
    ratio = above / below
    is_met = least <= ratio <= most
    target = f"at least {least:g}" if least else f"at most {most:g}"
    print(f"{title:50} {above:10.1f} / {below:8.1f} {unit:3} = {ratio:6.2f}   {target}{'' if is_met else '   MISSED'}",
          flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="transforms.cpp, built")
    program = parser.parse_args().program
    theirs = workloads()
    for name, ways in theirs.items():
        check(program, name, ways)

    def time_us(name: str) -> float:
        return float(ask(program, "time", name))

    met = []
    for name in ("hessian", "jacobian", "per-sample"):
        before = time_us(name)
        best, threads = min((median_us(way, n), n) for way in theirs[name] for n in {1, len(os.sched_getaffinity(0))})
        ours = (before + time_us(name)) / 2
        met.append(report(f"{name}: torch.func on {threads} threads / Gradus", best, ours, "us", least=2))
    for name in ("mlp", "rosenbrock"):
        value, gradient, product = (time_us(name + order) for order in ("", "-gradient", "-hvp"))
        met.append(report(f"{name}: gradient / function", gradient, value, "us", most=4))
        met.append(report(f"{name}: hvp / gradient", product, gradient, "us", most=4))
    plain, saving = (float(ask(program, "memory", name)) / 1024 for name in ("steps", "steps-checkpoint"))
    met.append(report("1,000 steps: peak memory without / with checkpoint", plain, saving, "MiB", least=10))
    # Linear cost gives 10 and quadratic 100; the line between them is their geometric mean.
    met.append(report("x[i]: 10,000 / 1,000 elements", time_us("index-10000"), time_us("index-1000"), "us", most=32))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
