#!/usr/bin/env python3
"""Compares layers, losses and optimizers with PyTorch's, and exits 1 on a difference.

    cmake --build build --target layer_conformance
    PEERS/bin/python -B tools/conformance/conform_layers.py build/tools/conformance/layer_conformance

Each starts from PyTorch's parameters, which must have the same names and shapes. Its outputs, its gradients, the losses
of ten steps and the values that those end at are compared: in f32 and f64, eager and compiled.
To add one, give it a name in layers/NAME.cpp (see subject.hpp) and in layers/NAME.py (see twin.py).
"""
import argparse
import importlib
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from twin import Twin
from wire import DTYPES, as_list, read_tensors, written

# The most that an element may differ, in roundings of its tensor's largest one, or of 1. Steps compound them.
ROUNDINGS = {"outputs": 256, "gradients": 256, "losses": 4096, "final values": 4096}


def state_of(twin: Twin) -> dict[str, Tensor]:
    return dict(twin.module.named_parameters()) | dict(twin.module.named_buffers())


def question(twin: Twin, compiled: bool) -> str:
    """One line in the form that train.cpp describes."""
    state = state_of(twin)
    return (f"{twin.name} {DTYPES.index(torch.get_default_dtype())} {int(compiled)} {as_list(list(state))} "
            f"{written(list(state.values()))} {written(twin.inputs)} "
            f"{as_list([int(x.requires_grad) for x in twin.inputs])}\n")


def ask_pytorch(twin: Twin) -> list[list[Tensor]]:
    """The parts of the answer, in the order of ROUNDINGS."""
    inputs = [x.detach().clone().requires_grad_(x.requires_grad) for x in twin.inputs]
    state = [*state_of(twin).values(), *inputs]
    leaves = [x for x in state if x.requires_grad]
    outputs: list[Tensor] = []

    def closure() -> Tensor:
        for leaf in leaves:
            leaf.grad = None
        results = (twin.run or twin.module)(*inputs)
        outputs[:] = [results] if isinstance(results, Tensor) else results
        loss = torch.stack([(y.flatten() + torch.arange(y.numel())).sin().sum() / y.numel() ** 0.5
                            if y.dim() > 0 else y for y in outputs]).sum()
        loss.backward()
        return loss.detach()

    closure()
    start = [[y.detach().clone() for y in outputs],
             [torch.zeros_like(x) if x.grad is None else x.grad.clone() for x in leaves]]
    step = twin.trainer(leaves)
    return [*start, [torch.stack([step(closure) for _ in range(10)])], [x.detach() for x in state]]


def complaints(line: str, expected: Sequence[Sequence[Tensor]]) -> Iterator[str]:
    verdict, rest = line.split(" ", 1)
    if verdict == "error":
        yield rest
        return
    words = iter(rest.split())
    for (part, roundings), theirs in zip(ROUNDINGS.items(), expected):
        ours = read_tensors(words)
        forms = [[(t.dtype, list(t.shape)) for t in tensors] for tensors in (ours, theirs)]
        if forms[0] != forms[1]:
            yield f"the {part} are {forms[0]}, but PyTorch's are {forms[1]}"
            continue
        for index, (a, b) in enumerate(zip(ours, theirs)):
            if torch.equal(a, b):
                continue
            unit = torch.finfo(b.dtype).eps * max(float(b.abs().max()), 1) if b.is_floating_point() else 0
            if not torch.isclose(a, b, rtol=0, atol=roundings * unit).all():
                yield f"{part}[{index}] differ by {float((a.double() - b.double()).abs().max()):.3g}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the CMake target layer_conformance, built")
    parser.add_argument("prefixes", nargs="*", default=[""], help="how the names to compare start; all by default")
    parser.add_argument("--seed", type=int, default=0, help="of the inputs and the starting values")
    options = parser.parse_args()
    torch.set_num_threads(1)

    runs: Counter[str] = Counter()
    failures = 0
    for path in sorted((Path(__file__).parent / "layers").glob("*.py")):
        for dtype in (torch.float32, torch.float64):
            torch.set_default_dtype(dtype)
            torch.manual_seed(options.seed)
            for twin in list(importlib.import_module(f"layers.{path.stem}").twins()):
                if not twin.name.startswith(tuple(options.prefixes)):
                    continue
                done = subprocess.run([options.program], input=question(twin, False) + question(twin, True),
                                      stdout=subprocess.PIPE, text=True, check=True)
                expected = ask_pytorch(twin)
                for mode, line in zip(("eager", "compiled"), done.stdout.splitlines(), strict=True):
                    runs[twin.name] += 1
                    if found := list(complaints(line, expected)):
                        failures += 1
                        print(f"{twin.name}, {dtype}, {mode}: {'; '.join(found)}")
    if not runs:
        parser.error(f"no name starts with {' or '.join(options.prefixes)}")
    print(f"{runs.total()} runs of {len(runs)} subjects against PyTorch {torch.__version__}: "
          f"{runs.total() - failures} agree, and {failures} differ")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
