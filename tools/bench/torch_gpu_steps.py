"""PyTorch's times for one training step on the GPU, in true f32: a line for each way to run it.

The arguments are those of jax_steps.py, for the workloads mlp, pinn and lenet with Adam.
"""
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F

Tensors = list[Any]
Loss = Callable[..., Any]
Step = Callable[[], None]


def median_us(step: Step) -> float:
    def seconds(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    seconds(3)
    calls = 1
    while seconds(calls) < 0.04:
        calls *= 2
    return statistics.median(seconds(calls) / calls * 1e6 for _ in range(9))


def as_graph(step: Step) -> Step:
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    replay: Step = graph.replay
    return replay


def eager_step(loss: Loss, start: Tensors, data: Tensors) -> Step:
    params = [p.clone().requires_grad_() for p in start]
    optimizer = torch.optim.Adam(params, lr=1e-3, fused=True, capturable=True)

    def step() -> None:
        optimizer.zero_grad()
        loss(params, *data).backward()
        optimizer.step()

    return step


def compiled_step(loss: Loss, params: Tensors, data: Tensors) -> Step:
    """The whole step, Adam included, as one function for the compiler."""
    m, v = ([torch.zeros_like(p) for p in params] for _ in range(2))
    t = params[0].new_zeros(())

    def step() -> None:
        gradients = torch.func.grad(loss)(params, *data)
        t.add_(1)
        torch._foreach_lerp_(m, gradients, 0.1)
        torch._foreach_lerp_(v, torch._foreach_mul(gradients, gradients), 0.001)
        roots = torch._foreach_add(torch._foreach_sqrt(torch._foreach_div(v, 1 - 0.999**t)), 1e-8)
        torch._foreach_sub_(params, torch._foreach_mul(torch._foreach_div(m, roots), 1e-3 / (1 - 0.9**t)))

    compiled: Step = torch.compile(step, fullgraph=True)
    return compiled


def layers(widths: Sequence[int]) -> Tensors:
    return [t for a, b in zip(widths, widths[1:]) for t in (torch.randn(b, a) * a**-0.5, torch.zeros(b))]


def forward(p: Tensors, x: Any, activation: Callable[[Any], Any]) -> Any:
    for i in range(0, len(p) - 2, 2):
        x = activation(F.linear(x, p[i], p[i + 1]))
    return F.linear(x, p[-2], p[-1])


def mlp(rows: str, activation: str, optimizer: str, loss_name: str, *sizes: str) -> tuple[Loss, Tensors, Tensors]:
    assert (optimizer, loss_name) == ("adam", "ce")
    batch, widths = int(rows), [int(size) for size in sizes]
    function = torch.relu if activation == "relu" else torch.tanh
    data = [torch.randn(batch, widths[0]), torch.randint(widths[-1], (batch,))]
    return lambda p, x, y: F.cross_entropy(forward(p, x, function), y), layers(widths), data


def pinn(points: str, width: str) -> tuple[Loss, Tensors, Tensors]:
    def loss(p: Tensors, x: Any) -> Any:
        def total(at: Any) -> Any:
            u = forward(p, at, torch.tanh)
            return u.sum(), u

        def total_slope(at: Any) -> Any:
            slope, u = torch.func.grad(total, has_aux=True)(at)
            return slope.sum(), u

        curvature, u = torch.func.grad(total_slope, has_aux=True)(x)
        return ((curvature + u - x.sin()) ** 2).mean()

    return loss, layers([1, int(width), int(width), 1]), [torch.rand(int(points), 1)]


def lenet(rows: str) -> tuple[Loss, Tensors, Tensors]:
    def loss(p: Tensors, x: Any, y: Any) -> Any:
        x = F.max_pool2d(F.conv2d(x, p[0], p[1], padding=2).relu(), 2)
        x = F.max_pool2d(F.conv2d(x, p[2], p[3]).relu(), 2)
        return F.cross_entropy(forward(p[4:], x.flatten(1), torch.relu), y)

    filters = [t for a, b in ((1, 6), (6, 16)) for t in (0.1 * torch.randn(b, a, 5, 5), torch.zeros(b))]
    data = [torch.randn(int(rows), 1, 28, 28), torch.randint(10, (int(rows),))]
    return loss, filters + layers([400, 120, 84, 10]), data


def main() -> None:
    torch.set_default_device("cuda")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    workloads: dict[str, Callable[..., tuple[Loss, Tensors, Tensors]]] = {"mlp": mlp, "pinn": pinn, "lenet": lenet}
    problem = workloads[sys.argv[1]](*sys.argv[2:])
    torch.set_default_device(None)  # its hook would slow every eager op
    for name, make in (("torch", eager_step), ("torch.compile", compiled_step)):
        print(f"{name} {median_us(make(*problem)):.3f}", flush=True)
        print(f"{name}+graph {median_us(as_graph(make(*problem))):.3f}", flush=True)


if __name__ == "__main__":
    main()
