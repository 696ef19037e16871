"""PyTorch's side of a subject of subject.hpp. Each Python file in layers/ has a function twins() that yields them."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import Module

Closure = Callable[[], Tensor]
Stepper = Callable[[Closure], Tensor]


def tracked(*shape: int) -> Tensor:
    """A random input whose gradient is compared, and which the ten steps train."""
    return torch.randn(shape, requires_grad=True)


def stepping(optimizer: torch.optim.Optimizer) -> Stepper:
    return lambda closure: optimizer.step(closure)


def plain_descent(leaves: list[Tensor]) -> Stepper:
    return stepping(torch.optim.SGD(leaves, lr=0.02, momentum=0.9))


@dataclass(frozen=True)
class Twin:
    name: str  # with no spaces
    module: Module
    inputs: Sequence[Tensor]
    run: Callable[..., Tensor | Sequence[Tensor]] | None = None  # from the inputs; by default the module
    trainer: Callable[[list[Tensor]], Stepper] = plain_descent


def function(name: str, f: Callable[..., Tensor], inputs: Sequence[Tensor]) -> Twin:
    """A function with no parameters, such as a loss."""
    return Twin(name, Module(), inputs, f)
