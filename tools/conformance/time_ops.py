#!/usr/bin/env python3
"""Times every op beside PyTorch's, forward and with its gradients, and exits 1 if one is below 0.9 times as fast.

    cmake --build build --target time_ops
    PEERS/bin/python -B tools/conformance/time_ops.py build/tools/conformance/time_ops [OP...]

PyTorch runs at its better thread count, through its autograd engine's own entry. The time of a call that only asks for
a tensor's size is taken off, as Python's share.
"""
import argparse
import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy
import torch
from torch import Tensor

import peer
from timed_cases import Input, TimedCase, timed_cases
from wire import as_list

Job = tuple[TimedCase, torch.dtype]
THREADS = torch.get_num_threads()

# Where peer.py does more than the op, in order to compare its values.
PLAIN: dict[str, peer.Op] = {
    "topk": lambda x, n: x[0].topk(n[0], n[1], bool(n[2])),
    "prod": lambda x, n: x[0].prod(n[0]) if len(n) == 1 else x[0].prod(),
    "eigh": lambda x, n: torch.linalg.eigh(x[0]),
    "lstsq": lambda x, n: torch.linalg.lstsq(x[0], x[1]).solution,
}


@functools.cache
def drawn(x: Input, dtype: torch.dtype, _position: int) -> Tensor:
    return x.draw(dtype)


def least_us(call: Callable[[], object]) -> float:
    """As in time_ops.cpp."""
    def us(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) * 1e6

    call()
    calls = 1
    while (first := us(calls)) < 500:
        calls *= 4
    return min(first, us(calls), us(calls)) / calls


def time_pytorch(case: TimedCase, dtype: torch.dtype) -> list[float]:
    x = [drawn(each, dtype, i) for i, each in enumerate(case.inputs)]
    x = [(t.T if each.turned else t).detach().requires_grad_(t.is_floating_point()) for t, each in zip(x, case.inputs)]
    op, n = PLAIN.get(case.op) or peer.op_named(case.op), case.integers
    tracked = tuple(t for t in x if t.requires_grad)

    def first() -> Tensor:
        results = op(x, n)
        return results if isinstance(results, Tensor) else results[0]

    def both_ways() -> None:
        torch.autograd.Variable._execution_engine.run_backward(
            (first(),), (upstream,), False, False, tracked, True, accumulate_grad=False)

    y, idle = first(), peer.op_named("numel")
    upstream = torch.randn(y.shape, dtype=dtype)
    times = []
    for threads in {1, THREADS} if max(t.numel() for t in [y, *x]) > 30_000 else {THREADS}:
        torch.set_num_threads(threads)
        with torch.no_grad():
            forward = least_us(lambda: op(x, n))
        times.append((forward, least_us(both_ways) if y.requires_grad else 0))
    python = least_us(lambda: idle(x[:1], ()))
    return [max(min(each) - python, 0) for each in zip(*times)]


def time_gradus(program: str, jobs: Sequence[Job]) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        def argument(x: Input, dtype: torch.dtype, position: int) -> str:
            path = Path(folder) / f"{id(drawn(x, dtype, position))}.npy"
            if not path.exists():
                numpy.save(path, drawn(x, dtype, position).numpy())
            return f"{path} {int(x.turned)}"

        lines = [f"{case.op} {as_list(case.integers)} "
                 f"{as_list([argument(x, dtype, i) for i, x in enumerate(case.inputs)])}\n" for case, dtype in jobs]
        done = subprocess.run([program], input="".join(lines), stdout=subprocess.PIPE, text=True, check=True)
    return [list(map(float, line.split())) for line in done.stdout.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="time_ops.cpp, built")
    parser.add_argument("ops", nargs="*", help="the ops to time; all by default")
    parser.add_argument("--below", type=float, default=0, metavar="RATIO", help="list each timing below this")
    options = parser.parse_args()
    jobs = [(case, dtype) for case in timed_cases() for dtype in (torch.float32, torch.float64)
            if not options.ops or case.op in options.ops]

    rows: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for (case, dtype), times in zip(jobs, time_gradus(options.program, jobs)):
        for way, ours, theirs in zip(("forward", "both ways"), times, time_pytorch(case, dtype)):
            if ours > 0 and theirs > 0:
                rows[case.op].append((theirs / ours, f"{case}, {dtype}, {way}: {ours:.1f} us against {theirs:.1f}"))

    print(f"{'op':18}  mean  slow  worst")
    for op, own in sorted(rows.items(), key=lambda item: min(item[1]), reverse=True):
        mean, slow = statistics.geometric_mean(ratio for ratio, _ in own), sum(ratio < 0.9 for ratio, _ in own)
        print(f"{op:18} {mean:5.1f} {slow:5} {min(own)[0]:6.2f}  {min(own)[1]}")
        for ratio, timing in sorted(own)[1:]:
            if ratio < options.below:
                print(f"{ratio:37.2f}  {timing}")
    ratios = [ratio for own in rows.values() for ratio, _ in own]
    slow = sum(ratio < 0.9 for ratio in ratios)
    print(f"{len(ratios)} timings: geometric mean {statistics.geometric_mean(ratios):.2f}, {slow} below 0.9")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
