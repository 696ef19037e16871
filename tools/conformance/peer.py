"""PyTorch's counterpart of each op, with the arguments that ops.cpp gives to Gradus's."""
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

UNARY = """neg exp expm1 log log1p log2 log10 sqrt rsqrt reciprocal square abs sin cos tan asin acos atan sinh cosh
    tanh erf erfc lgamma digamma polygamma sigmoid relu softplus sign floor ceil round isnan isinf isfinite
    logical_not""".split()
BINARY = """add sub mul div eq ne lt le gt ge pow atan2 hypot logaddexp maximum minimum logical_and logical_or
    logical_xor""".split()

Op = Callable[[Sequence[Tensor], Sequence[int]], Tensor | Sequence[Tensor]]


def product(x: Sequence[Tensor], axes: Sequence[int]) -> Tensor:
    """torch.prod takes only one axis."""
    return x[0].movedim(tuple(axes), tuple(range(len(axes)))).flatten(0, len(axes) - 1).prod(0)


def eigh(x: Sequence[Tensor], _: Sequence[int]) -> Sequence[Tensor]:
    """An eigenvector's sign is arbitrary, so each takes Gradus's: that of its largest element."""
    values, vectors = torch.linalg.eigh(x[0])
    if vectors.numel() > 0:
        vectors = vectors * vectors.gather(-2, vectors.abs().argmax(-2, keepdim=True)).sign()
    return values, vectors


def topk(x: Sequence[Tensor], n: Sequence[int]) -> Sequence[Tensor]:
    """The order of ties in torch.topk is unspecified, so a stable sort stands in for it."""
    count, axis, largest = n
    return [part.narrow(axis, 0, count) for part in x[0].sort(dim=axis, descending=bool(largest), stable=True)]


REDUCTIONS: dict[str, Op] = {
    "sum": lambda x, n: x[0].sum(tuple(n)),
    "mean": lambda x, n: x[0].mean(tuple(n)),
    "prod": product,
    "max": lambda x, n: x[0].amax(tuple(n)),
    "min": lambda x, n: x[0].amin(tuple(n)),
    "any": lambda x, n: x[0].any(tuple(n)),
    "all": lambda x, n: x[0].all(tuple(n)),
    "logsumexp": lambda x, n: x[0].logsumexp(tuple(n)),
    "var": lambda x, n: x[0].var(tuple(n)),
    "stddev": lambda x, n: x[0].std(tuple(n)),
    "norm": lambda x, n: torch.linalg.vector_norm(x[0], dim=tuple(n)),
}

# The ops that are not simply torch.NAME(*tensors, *integers).
SPELLED_OUT: dict[str, Op] = REDUCTIONS | {
    "softplus": lambda x, n: F.softplus(x[0], threshold=40),  # the default of 20 is too low for f64
    "polygamma": lambda x, n: torch.polygamma(n[0], x[0]),
    "sort": lambda x, n: x[0].sort(dim=n[0], descending=bool(n[1]), stable=True),
    "argsort": lambda x, n: x[0].argsort(dim=n[0], descending=bool(n[1]), stable=True),
    "topk": topk,
    "reshape": lambda x, n: x[0].reshape(tuple(n)),
    "permute": lambda x, n: x[0].permute(tuple(n)),
    "expand": lambda x, n: x[0].expand(tuple(n)),
    "repeat": lambda x, n: x[0].repeat(tuple(n)),
    "flip": lambda x, n: x[0].flip(tuple(n)),
    "roll": lambda x, n: x[0].roll(n[0], tuple(n[1:])),
    "slice": lambda x, n: x[0][(slice(None),) * n[0] + (slice(n[1], n[2], n[3]),)],
    "pad": lambda x, n: F.pad(x[0], n[1:], ["constant", "reflect", "replicate", "circular"][n[0]]),
    "cat": lambda x, n: torch.cat(tuple(x), n[0]),
    "stack": lambda x, n: torch.stack(tuple(x), n[0]),
    "index_select": lambda x, n: x[0].index_select(n[0], x[1]),
    "index_add": lambda x, n: x[0].index_add(n[0], x[1], x[2]),
    "gather": lambda x, n: x[0].gather(n[0], x[1]),
    "scatter_add": lambda x, n: x[0].scatter_add(n[0], x[1], x[2]),
    "one_hot": lambda x, n: F.one_hot(x[0], n[0]),
    "inv": lambda x, n: torch.linalg.inv(x[0]),
    "solve": lambda x, n: torch.linalg.solve(x[0], x[1]),
    "solve_triangular": lambda x, n: torch.linalg.solve_triangular(
        x[0], x[1], upper=bool(n[0]), left=bool(n[1]), unitriangular=bool(n[2])),
    "lstsq": lambda x, n: torch.linalg.lstsq(x[0], x[1], driver="gelsd").solution,
    "cholesky": lambda x, n: torch.linalg.cholesky(x[0]),
    "eigh": eigh,
}


def op_named(name: str) -> Op:
    """A name with an arrow or a comma in it is an equation for einsum."""
    if "," in name or ">" in name:
        return lambda x, n: torch.einsum(name, *x)
    if name in SPELLED_OUT:
        return SPELLED_OUT[name]
    function = getattr(torch, name)
    return lambda x, n: function(*x, *n)


def call(op: str, x: Sequence[Tensor], n: Sequence[int]) -> list[Tensor]:
    results = op_named(op)(x, n)
    return [results] if isinstance(results, Tensor) else list(results)
