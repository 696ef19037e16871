"""The calls that time_ops.py times: each op on small, middling and large inputs, in several layouts."""
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

import peer

SIDES = [4, 64, 1000]  # of a square input


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    kind: str = "real"  # or "fraction", "definite", "condition" or "position"
    limit: int = 0  # of a position
    turned: bool = False  # the op gets its transpose

    def draw(self, dtype: torch.dtype) -> Tensor:
        if self.kind == "position":
            return torch.randint(self.limit, self.shape)
        if self.kind == "fraction":
            return torch.rand(self.shape, dtype=dtype) * 0.98 + 0.01
        x = torch.randn(self.shape, dtype=dtype)
        if self.kind == "definite":
            return x @ x.T / len(x) + torch.eye(len(x), dtype=dtype)
        return x > 0 if self.kind == "condition" else x


@dataclass(frozen=True)
class TimedCase:
    op: str
    inputs: Sequence[Input]
    integers: Sequence[int] = ()

    def __str__(self) -> str:
        shapes = [("x".join(map(str, x.shape)) or "scalar") + "T" * x.turned for x in self.inputs]
        return " ".join([self.op, *shapes, *map(str, self.integers)])


def pointwise(n: int, turned: bool) -> Iterator[TimedCase]:
    positive = "log log1p log2 log10 sqrt rsqrt asin acos lgamma digamma polygamma pow".split()
    for op in [*peer.UNARY, *peer.BINARY]:
        kind = "fraction" if op in positive else "real"
        x = Input((n, n), kind, turned=turned)
        if op in peer.UNARY:
            yield TimedCase(op, [x], [1] if op == "polygamma" else [])
            continue
        yield TimedCase(op, [x, Input((n, n), kind)])
        if not turned:
            yield TimedCase(op, [x, Input((n,), kind)])
    x = Input((n, n), turned=turned)
    yield TimedCase("clamp", [x, Input(()), Input(())])
    yield TimedCase("where", [Input((n, n), "condition"), x, x])
    yield TimedCase("masked_fill", [x, Input((n, n), "condition"), Input(())])


def along_axes(n: int, turned: bool) -> Iterator[TimedCase]:
    x, rows, places = Input((n, n), turned=turned), Input((n,), "position", n), Input((n, n), "position", n)
    for op in peer.REDUCTIONS:
        source = Input((n, n), "condition", turned=turned) if op in ("any", "all") else x
        yield from (TimedCase(op, [source], axes) for axes in ([0], [1], [0, 1]))
    for axis in (0, 1):
        for op in ("argmax", "argmin", "softmax", "log_softmax", "cumsum", "flip"):
            yield TimedCase(op, [x], [axis])
        yield from (TimedCase(op, [x], [axis, 0]) for op in ("sort", "argsort"))
        yield from (TimedCase(op, [x, x], [axis]) for op in ("cat", "stack"))
        yield TimedCase("topk", [x], [3, axis, 1])
        yield TimedCase("roll", [x], [3, axis])
        yield TimedCase("slice", [x], [axis, 1, n, 2])
        yield TimedCase("select", [x], [axis, 1])
        yield TimedCase("index_select", [x, rows], [axis])
        yield TimedCase("index_add", [x, rows, x], [axis])
        yield TimedCase("gather", [x, places], [axis])
        yield TimedCase("scatter_add", [x, places, x], [axis])
    yield from (TimedCase(op, [x], [0]) for op in ("tril", "triu", "diag"))
    yield from (TimedCase("pad", [x], [0, 1, 1, 2, 2]), TimedCase("repeat", [x], [2, 1]), TimedCase("trace", [x]))
    yield from (TimedCase("reshape", [x], [n * n]), TimedCase("transpose", [x], [0, 1]))


def products(n: int) -> Iterator[TimedCase]:
    x, turned, vector, long = Input((n, n)), Input((n, n), turned=True), Input((n,)), Input((n * n,))
    for factors in ([x, x], [x, turned], [turned, x], [x, vector], [vector, x]):
        yield TimedCase("matmul", factors)
    yield from (TimedCase("dot", [long, long]), TimedCase("outer", [vector, vector]))
    yield TimedCase("matmul", [Input((n, 8, 8))] * 2)
    yield TimedCase("one_hot", [Input((n,), "position", n)], [n])
    side = min(n, 256)
    definite, right = Input((side, side), "definite"), Input((side, side))
    yield from (TimedCase(op, [definite]) for op in ("inv", "det", "logdet", "cholesky", "eigh"))
    yield from (TimedCase(op, [definite, right]) for op in ("solve", "lstsq"))
    yield TimedCase("solve_triangular", [definite, right], [1, 1, 0])


def timed_cases() -> Iterator[TimedCase]:
    for n in SIDES:
        for turned in (False, True):
            yield from pointwise(n, turned)
            yield from along_axes(n, turned)
        yield from products(n)
