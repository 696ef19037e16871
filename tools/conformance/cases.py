"""The calls that are put to both engines: each op on ordinary, broadcast, empty and extreme inputs."""
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

import peer

INF, NAN = math.inf, math.nan


@dataclass(frozen=True)
class Case:
    op: str
    kind: str
    inputs: Sequence[Tensor]
    integers: Sequence[int] = ()


class Cases:
    """Every case in one float dtype. Pointwise ops meet each extreme alone, so that none hides another."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.generator = torch.Generator().manual_seed(0)

    def __iter__(self) -> Iterator[Case]:
        return itertools.chain(self.pointwise(), self.reductions(), self.shapes(), self.indexing(), self.products(),
                               self.linalg())

    def random(self, *shape: int) -> Tensor:
        return torch.randn(shape, dtype=self.dtype, generator=self.generator)

    def positions(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self.generator)

    def exactly(self, values: object) -> Tensor:
        return torch.tensor(values, dtype=self.dtype)

    def extremes(self) -> list[Tensor]:
        limits = torch.finfo(self.dtype)
        sizes = [0.0, limits.tiny / 4, limits.tiny, 1e-10, 0.5, 1.0, 2.0, 30.5, 1000.0, limits.max, INF]
        return [self.exactly([NAN])] + [self.exactly([sign * size]) for size in sizes for sign in (1, -1)]

    def spoiled(self, *shape: int) -> Tensor:
        """Random numbers, with a NaN and both infinities among them."""
        x = self.random(*shape)
        x.view(-1)[:3] = self.exactly([INF, NAN, -INF])
        return x

    def pointwise(self) -> Iterator[Case]:
        arities = {op: 1 for op in peer.UNARY} | {op: 2 for op in peer.BINARY} | {"clamp": 3}
        forms: list[tuple[str, list[tuple[int, ...]]]] = [
            ("ordinary", [(67,)] * 3), ("ordinary", [()] * 3),
            ("broadcast", [(2, 1, 5), (3, 1), ()]), ("empty", [(0, 3), (1, 3), (3,)])]
        for op, arity in arities.items():
            for integers in ([1], [2], [5]) if op == "polygamma" else ([],):
                for kind, shapes in forms:
                    yield Case(op, kind, [self.random(*shape) for shape in shapes[:arity]], integers)
                values = self.extremes() if arity < 3 else [self.exactly([x]) for x in (NAN, -INF, 0, 1, INF)]
                for inputs in itertools.product(values, repeat=arity):
                    yield Case(op, "extreme", inputs, integers)
        yield Case("where", "ordinary", [self.random(19) > 0, self.random(19), self.random(19)])
        yield Case("where", "broadcast", [self.random(3, 1) > 0, self.random(5), self.random()])
        yield Case("where", "empty", [self.random(0, 1) > 0, self.random(5), self.random()])
        yield Case("where", "extreme", [self.random(4, 3) > 0, self.spoiled(3), self.spoiled(4, 1)])

    def reductions(self) -> Iterator[Case]:
        large = torch.finfo(self.dtype).max / 4
        lines = [[1, NAN, 2], [1, INF, 2], [1, -INF, 2], [-INF] * 3, [INF, -INF, INF], [1000, -1000, 999],
                 [20000, 20001, 20002], [large, large / 2, 1]]
        inputs = [("ordinary", self.random(3, 4, 5)), ("ordinary", self.random(67)), ("empty", self.random(0, 3)),
                  ("broadcast", self.random(3, 1).expand(3, 4))] + [("extreme", self.exactly(x)) for x in lines]
        inputs += [("singular", self.exactly(x)) for x in ([0, 0, 0], [7, 1, 7], [5, 0, 4], [0, 5, 0], [3])]
        for kind, x in inputs:
            for axis in range(x.dim()):
                for op in [*peer.REDUCTIONS, "argmax", "argmin", "softmax", "log_softmax", "cumsum"]:
                    yield Case(op, kind, [x], [axis])
                for descending in (0, 1):
                    yield Case("sort", kind, [x], [axis, descending])
                    yield Case("argsort", kind, [x], [axis, descending])
                    yield Case("topk", kind, [x], [2, axis, descending])
            if x.dim() > 1:
                yield from (Case(op, kind, [x], [-1, 0]) for op in peer.REDUCTIONS)

    def boxes(self) -> list[tuple[str, Tensor]]:
        return [("ordinary", self.random(2, 3, 4)), ("broadcast", self.random(1, 3, 1)),
                ("empty", self.random(0, 3, 4)), ("empty", self.random(2, 3, 0)), ("extreme", self.spoiled(2, 3, 4))]

    def shapes(self) -> Iterator[Case]:
        calls: dict[str, list[list[int]]] = {
            "reshape": [[3, -1], [-1], [5, 5]], "transpose": [[0, -1], [0, 3]], "permute": [[2, 0, 1], [0, 0, 1]],
            "movedim": [[0, 2], [-1, 0]], "squeeze": [[0], [-1]], "unsqueeze": [[1], [-1], [4]],
            "flatten": [[0, -1], [1, 2], [2, 1]], "expand": [[2, 2, -1, 4], [-1, -1, -1]],
            "repeat": [[2, 1, 3], [2, 0, 1, 1], [2]], "slice": [[2, 1, 99, 2], [1, -2, -9, 1], [0, 0, 1, 0]],
            "select": [[1, -1], [2, 3], [0, 2]], "split": [[2, 1], [3, -1], [9, 0]], "flip": [[0], [-1, 1]],
            "roll": [[5], [-7, 2], [1, 0]], "tril": [[0], [-1], [9]], "triu": [[0], [2], [-9]],
            "diagonal": [[0, 1, 2], [1, 2, 0], [-9, 0, 1], [0, 1, 1]],
            "pad": [[mode, *amounts] for mode in range(4) for amounts in ([1, 2], [3, 0, 1, 2], [-1, 2], [5, 0])],
        }
        for kind, x in self.boxes():
            yield from (Case(op, kind, [x], integers) for op, lists in calls.items() for integers in lists)
            yield from (Case(op, kind, [x, 2 * x], [axis]) for op in ("cat", "stack") for axis in (0, -1))
            matrix = x.flatten(0, 1)
            yield Case("trace", kind, [matrix])
            yield from (Case("diag", kind, [t], [offset]) for t in (matrix, x.flatten()[:4]) for offset in (0, -2))

    def indexing(self) -> Iterator[Case]:
        for kind, x in self.boxes():
            first, _, last = x.shape
            source = self.random(first, 5, last)
            for limit in (3, 99):  # the second is out of range
                yield Case("index_select", kind, [x, self.positions(limit, 5)], [1])
                yield Case("index_add", kind, [x, self.positions(limit, 5), source], [1])
                yield Case("gather", kind, [x, self.positions(limit, first, 5, last)], [1])
                yield Case("scatter_add", kind, [x, self.positions(limit, first, 5, last), source], [-2])
                yield Case("one_hot", kind, [self.positions(limit, first, 5)], [3])
            yield Case("slice_scatter", kind, [x, source[:, :2]], [1, 0, 3, 2])
            yield Case("select_scatter", kind, [x, source[:, 0]], [1, -1])
            yield Case("masked_fill", kind, [x, self.random(3, 1) > 0, self.exactly(-INF)])

    def products(self) -> Iterator[Case]:
        calls: list[tuple[str, list[tuple[int, ...]]]] = [
            ("matmul", [(5, 7), (7, 3)]), ("matmul", [(7,), (2, 7, 3)]), ("matmul", [(2, 1, 3, 4), (5, 4, 3)]),
            ("dot", [(19,), (19,)]), ("outer", [(3,), (5,)]), ("bij,bjk->bik", [(2, 3, 4), (1, 4, 5)]),
            ("kj,ij", [(3, 4), (2, 4)]), ("ii->", [(3, 3)]), ("iji->ji", [(3, 2, 3)]), ("aB,c", [(2, 3), (4,)]),
            ("ij,jk,kl->li", [(2, 5), (5, 3), (3, 2)]), ("...ij,...j->...i", [(2, 1, 3, 4), (2, 4)]),
            ("...i->i", [(2, 3, 4)]), ("ij,jk", [(2, 3), (4, 5)]),
        ]
        for op, shapes in calls:
            kind = "broadcast" if any(1 in shape for shape in shapes) else "ordinary"
            yield Case(op, kind, [self.random(*shape) for shape in shapes])
            yield Case(op, "extreme", [self.spoiled(*shapes[0])] + [self.random(*shape) for shape in shapes[1:]])
            for gone in sorted({size for shape in shapes for size in shape}):
                yield Case(op, "empty", [self.random(*(0 if n == gone else n for n in shape)) for shape in shapes])

    def linalg(self) -> Iterator[Case]:
        def regular(*shape: int) -> Tensor:
            return self.random(*shape) + 6 * torch.eye(*shape[-2:])

        scale = torch.finfo(self.dtype).max ** 0.2
        matrices = [("ordinary", regular(5, 5)), ("ordinary", regular(3, 3).flip(0)), ("ordinary", regular(1, 1)),
                    ("broadcast", regular(2, 1, 3, 3)), ("empty", regular(0, 0)), ("empty", regular(0, 2, 2)),
                    ("extreme", regular(3, 3) * scale), ("extreme", regular(3, 3) / scale),
                    ("singular", self.exactly([[1, 2], [2, 4]])), ("singular", self.exactly([[0, 0], [0, 0]])),
                    ("extreme", self.exactly([[1, 2], [NAN, 4]]))]
        for kind, a in matrices:
            n = a.shape[-1]
            yield from (Case(op, kind, [a]) for op in ("inv", "det", "logdet", "slogdet", "cholesky", "eigh"))
            yield Case("solve", kind, [a, self.random(n)])
            yield Case("solve", kind, [a, self.random(1, 4, n, 2)[:, :1 if kind == "empty" else 4]])
            for upper, left, unit in itertools.product((0, 1), repeat=3):
                b = self.random(n, 4) if left else self.random(4, n)
                yield Case("solve_triangular", kind, [a, b], [upper, left, unit])
            if a.isfinite().all():  # LAPACK takes anything else for a bug in its caller
                yield Case("lstsq", kind, [a, self.random(*a.shape[:-1], 2)])
        for rows, columns in ((6, 3), (3, 6), (0, 2)):
            yield Case("lstsq", "ordinary" if rows else "empty", [regular(rows, columns), self.random(rows, 2)])
