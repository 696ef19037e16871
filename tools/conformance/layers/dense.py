"""The twins of dense.cpp."""
from collections.abc import Iterator

import torch
from torch import nn

from twin import Twin, tracked


def twins() -> Iterator[Twin]:
    x = 2 * torch.randn(3, 4, 5)
    x[0, 0] = torch.tensor([-1, 0, 1, 2, -8])  # the kinks, and a tail
    modules = {
        "ReLU": nn.ReLU(),
        "Tanh": nn.Tanh(),
        "Sigmoid": nn.Sigmoid(),
        "LeakyReLU": nn.LeakyReLU(),
        "LeakyReLU/slope": nn.LeakyReLU(0.3),
        "PReLU": nn.PReLU(),
        "PReLU/channels": nn.PReLU(4, 0.1),
        "ELU": nn.ELU(),
        "ELU/alpha": nn.ELU(0.5),
        "SELU": nn.SELU(),
        "GELU": nn.GELU(),
        "GELU/tanh": nn.GELU("tanh"),
        "SiLU": nn.SiLU(),
        "Softplus": nn.Softplus(),
        "Softplus/beta": nn.Softplus(2),
        "Hardtanh": nn.Hardtanh(),
        "Hardtanh/bounds": nn.Hardtanh(0, 2),
        "Mish": nn.Mish(),
        "Softmax": nn.Softmax(1),
        "LogSoftmax": nn.LogSoftmax(-1),
        "Linear": nn.Linear(5, 2),
        "Linear/no_bias": nn.Linear(5, 2, bias=False),
        "MLP": nn.Sequential(nn.Linear(5, 4), nn.ReLU(), nn.Linear(4, 2)),
    }
    yield from (Twin(name, module, [x.requires_grad_()]) for name, module in modules.items())
    yield Twin("Bilinear", nn.Bilinear(5, 3, 2), [tracked(2, 4, 5), tracked(2, 4, 3)])
