"""The twins of optimizers.cpp."""
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn, optim
from torch.optim import lr_scheduler as schedules

from twin import Closure, Stepper, Twin, stepping

Trainer = Callable[[list[Tensor]], Stepper]


def two_groups(leaves: list[Tensor]) -> list[dict[str, object]]:
    return [{"params": leaves[:1]}, {"params": leaves[1:], "lr": 0.05, "weight_decay": 0}]


def descent(schedule: Callable[[optim.Optimizer], schedules.LRScheduler] | None = None,
            clip: Callable[[list[Tensor]], object] = lambda leaves: None) -> Trainer:
    def trainer(leaves: list[Tensor]) -> Stepper:
        optimizer = optim.SGD(two_groups(leaves), 0.1)
        scheduler = schedule(optimizer) if schedule else None

        def step(closure: Closure) -> Tensor:
            loss = closure()
            clip(leaves)
            optimizer.step()
            if scheduler:
                scheduler.step()
            return loss
        return step
    return trainer


def quasi_newton(name: str, **options: object) -> Twin:
    linear = nn.Linear(8, 4)
    return Twin(name, linear, [torch.randn(16, 8)], lambda x: (linear(x) - 1).cosh().mean(),
                lambda w: stepping(optim.LBFGS(w, **options)))


def twins() -> Iterator[Twin]:
    trainers: dict[str, Trainer] = {
        "SGD": lambda w: stepping(optim.SGD(w, 0.1)),
        "SGD/momentum": lambda w: stepping(optim.SGD(w, momentum=0.9, weight_decay=0.1)),
        "SGD/nesterov": lambda w: stepping(optim.SGD(w, 0.05, 0.9, nesterov=True)),
        "SGD/dampening": lambda w: stepping(optim.SGD(w, 0.05, 0.9, 0.3, 0.1)),
        "Adam/amsgrad": lambda w: stepping(optim.Adam(w, 0.2, (0.8, 0.5), 1e-3, 0.1, True)),
        "AdamW/amsgrad": lambda w: stepping(optim.AdamW(w, 0.2, (0.8, 0.5), 1e-3, 0.1, True)),
        "Adam": lambda w: stepping(optim.Adam(w)),
        "Adam/options": lambda w: stepping(optim.Adam(w, 0.05, (0.8, 0.9), 1e-3, 0.1)),
        "AdamW": lambda w: stepping(optim.AdamW(w)),
        "AdamW/options": lambda w: stepping(optim.AdamW(w, 0.05, (0.8, 0.9), 1e-3, 0.1)),
        "AdamW/groups": lambda w: stepping(optim.AdamW(two_groups(w), weight_decay=0.5)),
        "RMSprop": lambda w: stepping(optim.RMSprop(w)),
        "RMSprop/options": lambda w: stepping(optim.RMSprop(w, 0.02, 0.9, 1e-3, 0.1, 0.5, True)),
        "Adagrad": lambda w: stepping(optim.Adagrad(w)),
        "Adagrad/options": lambda w: stepping(optim.Adagrad(w, 0.1, 0.2, 0.1, 0.5, 1e-3)),
        "StepLR": descent(lambda o: schedules.StepLR(o, 3)),
        "CosineAnnealingLR": descent(lambda o: schedules.CosineAnnealingLR(o, 7, 0.01)),
        "LinearLR": descent(lambda o: schedules.LinearLR(o)),
        "SequentialLR": descent(lambda o: schedules.SequentialLR(
            o, [schedules.LinearLR(o, 0.1, 1, 4), schedules.CosineAnnealingLR(o, 6)], [4])),
        "clip_grad_norm_": descent(clip=lambda w: nn.utils.clip_grad_norm_(w, 1)),
        "clip_grad_value_": descent(clip=lambda w: nn.utils.clip_grad_value_(w, 0.1)),
    }
    for name, trainer in trainers.items():
        model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
        yield Twin(name, model, [torch.randn(16, 3)], trainer=trainer)
    yield quasi_newton("LBFGS", lr=0.2, max_iter=2, history_size=4)
    yield quasi_newton("LBFGS/long_tries", lr=6, max_iter=1, max_eval=10, line_search_fn="strong_wolfe")
    if torch.get_default_dtype() == torch.float64:  # in f32, a cubic through points so close is fitted to rounding
        yield quasi_newton("LBFGS/short_tries", lr=0.01, max_iter=1, max_eval=10, line_search_fn="strong_wolfe")
