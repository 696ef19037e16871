"""The twins of losses.cpp."""
import warnings
from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from twin import Twin, function, tracked


def reduced_by(r: str) -> Iterator[Twin]:
    x, y, image = tracked(5, 4), tracked(5, 4), tracked(2, 4, 3, 2)
    signs, shares, weight = torch.randn(5, 4).sign(), torch.rand(5, 4), 0.5 + torch.rand(4)
    labels, gaps, label_map = torch.randint(4, (5,)), torch.tensor([3, -100, 0, 1, -100]), torch.randint(4, (2, 3, 2))
    rows: dict[str, tuple[Callable[..., Tensor], list[Tensor]]] = {
        "mse_loss": (lambda a, b: F.mse_loss(a, b, reduction=r), [x, y]),
        "l1_loss": (lambda a, b: F.l1_loss(a, b, reduction=r), [x, y]),
        "huber_loss": (lambda a, b: F.huber_loss(a, b, reduction=r), [x, y]),
        "huber_loss/delta": (lambda a, b: F.huber_loss(a, b, reduction=r, delta=0.3), [x, y]),
        "gaussian_nll_loss": (
            lambda a, b, c: F.gaussian_nll_loss(a, b, 1 + c.exp(), reduction=r),
            [x, y, tracked(5, 4)]),
        "gaussian_nll_loss/row": (lambda a, b, c: F.gaussian_nll_loss(a, b, c.exp(), True, 1, r), [x, y, tracked(5)]),
        "kl_div": (lambda a, b: F.kl_div(a, b.softmax(1), reduction=r), [x, y]),
        "kl_div/log_target": (lambda a, b: F.kl_div(a, b.log_softmax(1), reduction=r, log_target=True), [x, y]),
        "hinge_loss": (lambda a, b: F.margin_ranking_loss(a, 0 * a, b, 1, reduction=r), [x, signs]),
        "hinge_embedding_loss": (lambda a, b: F.hinge_embedding_loss(a, b, reduction=r), [x, signs]),
        "multi_margin_loss": (lambda a, b: F.multi_margin_loss(a, b, reduction=r), [x, labels]),
        "multi_margin_loss/options": (
            lambda a, b, c: F.multi_margin_loss(a, b, 2, 0.5, c, reduction=r),
            [x, labels, weight]),
        "binary_cross_entropy": (
            lambda a, b, c: F.binary_cross_entropy(a.sigmoid(), b, c, reduction=r),
            [x, shares, weight]),
        "binary_cross_entropy_with_logits": (
            lambda a, b, c: F.binary_cross_entropy_with_logits(a, b, c, reduction=r, pos_weight=2 * c),
            [x, shares, weight]),
        "nll_loss": (lambda a, b: F.nll_loss(a, b, reduction=r), [x, gaps]),
        "nll_loss/options": (
            lambda a, b, c: F.nll_loss(a, b, c, ignore_index=1, reduction=r),
            [image, label_map, weight]),
        "cross_entropy": (lambda a, b: F.cross_entropy(a, b, reduction=r), [x, gaps]),
        "cross_entropy/weight": (lambda a, b, c: F.cross_entropy(a, b, c, reduction=r), [x, gaps, weight]),
        "cross_entropy/smoothing": (lambda a, b: F.cross_entropy(a, b, reduction=r, label_smoothing=0.2), [x, gaps]),
        "cross_entropy/options": (
            lambda a, b, c: F.cross_entropy(a, b, c, ignore_index=1, reduction=r, label_smoothing=0.2),
            [image, label_map, weight]),
        "cross_entropy/soft": (lambda a, b: F.cross_entropy(a, b.softmax(1), reduction=r), [x, y]),
        "cross_entropy/soft_options": (
            lambda a, b, c: F.cross_entropy(a, b, c, reduction=r, label_smoothing=0.2),
            [image, torch.rand_like(image), weight]),
    }
    return (function(f"{name}:{r}", f, inputs) for name, (f, inputs) in rows.items())


def twins() -> Iterator[Twin]:
    warnings.filterwarnings("ignore", "reduction: 'mean' divides")  # PyTorch's advice on kl_div
    for reduction in ("none", "mean", "sum"):
        yield from reduced_by(reduction)
    yield function("kl_div:batchmean", lambda a, b: F.kl_div(a, b, reduction="batchmean"),
                   [tracked(5, 4), torch.rand(5, 4).tril()])
