#!/usr/bin/env python3
"""Compares each op's values and gradients with PyTorch's, and exits 1 on a difference that is not deliberate.

    cmake --build build --target conformance
    PEERS/bin/python tools/conformance/conform.py build/tools/conformance/conformance

PEERS is a folder that tools/bench/setup.sh has filled. differences.py lists the deliberate differences.
"""
import argparse
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

import peer
from cases import Case, Cases
from differences import Difference, reason_for
from wire import as_list, read_tensors, written


@dataclass(frozen=True)
class Answer:
    results: Sequence[Tensor] = field(default_factory=list)
    gradients: Sequence[Tensor] = field(default_factory=list)
    error: str = ""


def question(case: Case) -> str:
    """One line in the form that answer.cpp describes."""
    return f"{case.op} {as_list(case.integers)} {written(case.inputs)}\n"


def read_answer(line: str) -> Answer:
    verdict, rest = line.split(" ", 1)
    if verdict == "error":
        return Answer(error=rest)
    words = iter(rest.split())
    return Answer(read_tensors(words), read_tensors(words))


def ask_gradus(program: str, cases: Sequence[Case]) -> list[Answer]:
    done = subprocess.run([program], input="".join(map(question, cases)), stdout=subprocess.PIPE, text=True, check=True)
    return [read_answer(line) for line in done.stdout.splitlines()]


def ask_pytorch(case: Case) -> Answer:
    inputs = [x.clone().requires_grad_(x.is_floating_point()) for x in case.inputs]
    try:
        results = peer.call(case.op, inputs, case.integers)
        tracked = [y for y in results if y.requires_grad]
        weights = [(torch.arange(y.numel(), dtype=y.dtype) / 8 + 0.5).reshape(y.shape) for y in tracked]
        floats = [x for x in inputs if x.requires_grad]
        gradients = torch.autograd.grad(tracked, floats, weights, materialize_grads=True) if tracked else ()
    except (RuntimeError, IndexError, ValueError) as error:
        return Answer(error=str(error).splitlines()[0])
    return Answer([y.detach() for y in results], gradients)


def unequal(case: Case, ours: Tensor, theirs: Tensor) -> Tensor:
    """Which elements differ by more than 256 roundings of the largest one, or of 1 unless the inputs are extreme."""
    if not theirs.is_floating_point() or theirs.numel() == 0:
        return ours != theirs
    limits = torch.finfo(theirs.dtype)
    size = max(float(theirs.nan_to_num(0, 0, 0).abs().max()), 0 if case.kind == "extreme" else 1)
    return ~torch.isclose(ours, theirs, rtol=0, atol=max(256 * limits.eps * size, limits.tiny), equal_nan=True)


def differences(case: Case, ours: Answer, theirs: Answer) -> Iterator[Difference]:
    if ours.error or theirs.error:
        if not (ours.error and theirs.error):
            yield Difference(case, "error", our_error=ours.error, their_error=theirs.error)
        return
    for part, mine, others in (("value", ours.results, theirs.results), ("gradient", ours.gradients, theirs.gradients)):
        forms = [[(t.dtype, tuple(t.shape)) for t in tensors] for tensors in (mine, others)]
        if forms[0] != forms[1]:
            yield Difference(case, "form", our_error=str(forms[0]), their_error=str(forms[1]))
            return
        for a, b in zip(mine, others):
            wrong = unequal(case, a, b)
            yield from (Difference(case, part, x, y) for x, y in zip(a[wrong].tolist(), b[wrong].tolist()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the CMake target conformance, built")
    parser.add_argument("ops", nargs="*", help="the ops to compare; all by default")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # PyTorch remarks on the variance of too few elements
    torch.set_num_threads(1)

    cases = [case for dtype in (torch.float32, torch.float64) for case in Cases(dtype)
             if not options.ops or case.op in options.ops]
    if not cases:
        parser.error(f"no op is called {' or '.join(options.ops)}")
    verdicts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for case, ours in zip(cases, ask_gradus(options.program, cases), strict=True):
        found: dict[str | None, Difference] = {}
        for difference in differences(case, ours, ask_pytorch(case)):
            found.setdefault(reason_for(difference), difference)
        if None in found:
            print(found[None])
        reasons.update(reason for reason in found if reason is not None)
        verdicts["wrong" if None in found else "deliberate" if found else "same"] += 1

    for reason, count in reasons.most_common():
        print(f"{count:6}  {reason}")
    print(f"{len(cases)} calls against PyTorch {torch.__version__}: {verdicts['same']} agree, "
          f"{verdicts['deliberate']} differ on purpose, and {verdicts['wrong']} differ for no listed reason")
    return 1 if verdicts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
