#!/usr/bin/env python3
"""Times eager layers, losses and optimizers beside PyTorch's, and exits 1 if one is below 0.9 times as fast.

    cmake --build build --target time_layers
    PEERS/bin/python -B tools/conformance/time_layers.py build/tools/conformance/time_layers [PREFIX...]

Each runs in f32 and f64, at three sizes of up to about a million elements. PyTorch runs at its better thread count.
Its times include Python's share, which is most of them at the smallest size.
"""
import argparse
import functools
import importlib
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy
import torch
from torch import Tensor, nn

from time_ops import THREADS, least_us
from twin import Twin, plain_descent, tracked
from wire import DTYPES, as_list

SIZES = [(4, 2, 4), (16, 8, 8), (64, 32, 24)]  # channels, batch, and the side of an image or the steps of a sequence


def resized(x: Tensor, width: int) -> Tensor:
    """An input of a loss with `width` rows and classes, and the same kind of values."""
    shape = [width if size in (4, 5) else 1 for size in x.shape]
    if not x.is_floating_point():
        return torch.randint(width, shape)
    return x.detach().flatten()[torch.randint(x.numel(), shape)]


def twins(c: int, batch: int, side: int) -> Iterator[Twin]:
    """As in sized_subject of time_layers.cpp, and then the subjects of layers/ on inputs of the same size."""
    wide, hidden = c * c // 4, 4 * c
    rows, signals, images = tracked(wide, wide), tracked(batch, c, side * side), tracked(batch, c, side, side)
    tokens, state, steps = torch.randint(10 * wide, (wide,)), tracked(batch, hidden), tracked(side, batch, hidden)
    plain: dict[str, tuple[nn.Module, Tensor]] = {
        "Linear": (nn.Linear(wide, wide), rows),
        "PReLU/channels": (nn.PReLU(c), images),
        "Dropout": (nn.Dropout(), rows),
        "Embedding": (nn.Embedding(10 * wide, wide), tokens),
        "Embedding/padding": (nn.Embedding(10 * wide, wide, 0), tokens),
        "LayerNorm": (nn.LayerNorm(wide), rows),
        "BatchNorm1d": (nn.BatchNorm1d(wide), rows),
        "BatchNorm2d": (nn.BatchNorm2d(c), images),
        "BatchNorm2d/eval": (nn.BatchNorm2d(c).eval(), images),
        "Conv1d": (nn.Conv1d(c, c, 3), signals),
        "Conv2d": (nn.Conv2d(c, c, 3, padding=1), images),
        "Conv2d/1x1": (nn.Conv2d(c, c, 1), images),
        "Conv2d/strided": (nn.Conv2d(c, c, 3, 2), images),
        "Conv2d/depthwise": (nn.Conv2d(c, c, 3, groups=c), images),
        "ConvTranspose2d": (nn.ConvTranspose2d(c, c, 2, 2), images),
        "MaxPool1d": (nn.MaxPool1d(2), signals),
        "MaxPool2d": (nn.MaxPool2d(2), images),
        "MaxPool2d/overlapping": (nn.MaxPool2d(3, 2, 1), images),
        "AvgPool1d": (nn.AvgPool1d(2), signals),
        "AvgPool2d": (nn.AvgPool2d(2), images),
        "AdaptiveMaxPool2d": (nn.AdaptiveMaxPool2d(3), images),
        "AdaptiveAvgPool2d": (nn.AdaptiveAvgPool2d(1), images),
        "RNN": (nn.RNN(hidden, hidden), steps),
        "GRU": (nn.GRU(hidden, hidden), steps),
        "LSTM": (nn.LSTM(hidden, hidden), steps),
        "TransformerEncoderLayer": (nn.TransformerEncoderLayer(hidden, 4, 2 * hidden), steps),
    }
    yield from (Twin(name, module, [x]) for name, (module, x) in plain.items())
    form, heads = nn.Bilinear(c, c, c), nn.MultiheadAttention(hidden, 4)
    rnn, gru, lstm = (cell(hidden, hidden) for cell in (nn.RNNCell, nn.GRUCell, nn.LSTMCell))
    yield Twin("Bilinear", form, [tracked(wide, c)], lambda x: form(x, x))
    yield Twin("RNNCell", rnn, [state], lambda x: rnn(x, x))
    yield Twin("GRUCell", gru, [state], lambda x: gru(x, x))
    yield Twin("LSTMCell", lstm, [state], lambda x: lstm(x, (x, x)))
    yield Twin("MultiheadAttention", heads, [steps], lambda x: heads(x, x, x, need_weights=False))
    yield Twin("MultiheadAttention/weights", heads, [steps], lambda x: heads(x, x, x))

    dense, losses, optimizers = (importlib.import_module(f"layers.{x}") for x in ("dense", "losses", "optimizers"))
    for twin in dense.twins():
        if twin.name == "PReLU" or not list(twin.module.parameters()):
            yield replace(twin, inputs=[rows])
    for twin in losses.twins():
        if twin.name.endswith(":mean"):  # with a gradient by the input alone, as in training
            yield replace(twin, inputs=[resized(x, wide).requires_grad_(i == 0) for i, x in enumerate(twin.inputs)])
    for twin in optimizers.twins():
        if not twin.name.startswith("LBFGS"):  # how much it does in a step depends on the loss
            yield replace(twin, inputs=[rows, tracked(wide)])


def time_pytorch(twin: Twin) -> list[float]:
    x = [t.detach().clone().requires_grad_(t.requires_grad) for t in twin.inputs]
    leaves = tuple(t for t in [*x, *twin.module.parameters()] if t.requires_grad)

    def first() -> Tensor:
        results = (twin.run or twin.module)(*x)
        return results if isinstance(results, Tensor) else results[0]

    def both_ways() -> None:
        torch.autograd.Variable._execution_engine.run_backward(
            (first(),), (upstream,), False, False, leaves, True, accumulate_grad=False)

    if is_optimizer := twin.trainer is not plain_descent:
        for t in x:
            t.grad = torch.randn_like(t)
        step = functools.partial(twin.trainer(x), lambda: x[0])
    else:
        upstream = torch.randn_like(first())
    times = []
    for threads in {1, THREADS}:
        torch.set_num_threads(threads)
        with torch.no_grad():
            once = least_us(step) if is_optimizer else least_us(first)
        times.append((once, 0 if is_optimizer else least_us(both_ways)))
    return [min(each) for each in zip(*times)]


def time_gradus(program: str, channels: int, chosen: Sequence[Twin]) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        def argument(x: Tensor) -> str:
            path = Path(folder) / f"{id(x)}.npy"
            if not path.exists():
                numpy.save(path, x.detach().numpy())
            return f"{path} {int(x.requires_grad)}"

        lines = [f"{twin.name} {DTYPES.index(torch.get_default_dtype())} {channels} "
                 f"{int(twin.trainer is not plain_descent)} {as_list([argument(x) for x in twin.inputs])}\n"
                 for twin in chosen]
        done = subprocess.run([program], input="".join(lines), stdout=subprocess.PIPE, text=True, check=True)
    return [list(map(float, line.split())) for line in done.stdout.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="time_layers.cpp, built")
    parser.add_argument("prefixes", nargs="*", default=[""], help="how the names to time start; all by default")
    options = parser.parse_args()

    ratios: defaultdict[str, list[float]] = defaultdict(list)
    for dtype in (torch.float32, torch.float64):
        torch.set_default_dtype(dtype)
        for size in SIZES:
            chosen = [twin for twin in twins(*size) if twin.name.startswith(tuple(options.prefixes))]
            for twin, times in zip(chosen, time_gradus(options.program, size[0], chosen)):
                ratios[twin.name] += [theirs / ours for ours, theirs in zip(times, time_pytorch(twin)) if ours > 0]

    print("PyTorch's time over ours: f32 and then f64, each from small to large, forward and then both ways")
    for name, own in sorted(ratios.items(), key=lambda item: min(item[1]), reverse=True):
        print(f"{name:38}" + "".join(f"{ratio:7.2f}" for ratio in own))
    every = [ratio for own in ratios.values() for ratio in own]
    slow = sum(ratio < 0.9 for ratio in every)
    print(f"{len(every)} timings: geometric mean {statistics.geometric_mean(every):.2f}, {slow} below 0.9")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
