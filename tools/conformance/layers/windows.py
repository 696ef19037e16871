"""The twins of windows.cpp."""
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from twin import Twin, tracked


def twins() -> Iterator[Twin]:
    signals, images, tokens = tracked(3, 4, 9), tracked(2, 4, 7, 10), torch.tensor([[1, 0, 4], [4, 4, 1]])
    tied = torch.randint(3, (2, 4, 7, 10)).to(images.dtype).requires_grad_()
    seasoned = nn.BatchNorm2d(4)
    seasoned(1 + 3 * images)
    rows: dict[str, tuple[nn.Module, Tensor]] = {
        "Conv1d": (nn.Conv1d(4, 3, 3), signals),
        "Conv1d/options": (nn.Conv1d(4, 6, 2, stride=2, padding=3, dilation=3, groups=2), signals),
        "Conv1d/circular": (nn.Conv1d(4, 3, 3, padding=2, padding_mode="circular"), signals),
        "Conv2d": (nn.Conv2d(4, 7, 3), images),
        "Conv2d/options": (nn.Conv2d(4, 6, (2, 3), (2, 3), (1, 2), (3, 1), groups=2, bias=False), images),
        "Conv2d/depthwise": (nn.Conv2d(4, 4, 3, padding=1, groups=4), images),
        "Conv2d/reflect": (nn.Conv2d(4, 2, 3, padding=(1, 2), padding_mode="reflect"), images),
        "Conv2d/unbatched": (nn.Conv2d(4, 2, 2), tracked(4, 3, 5)),
        "ConvTranspose2d": (nn.ConvTranspose2d(4, 3, 3), images),
        "ConvTranspose2d/options": (nn.ConvTranspose2d(4, 6, (3, 2), (2, 3), 1, (1, 2), 2, dilation=2), images),
        "MaxPool1d": (nn.MaxPool1d(2), signals),
        "MaxPool2d": (nn.MaxPool2d(2), images),
        "MaxPool2d/options": (nn.MaxPool2d((3, 2), 2, 1, (2, 1), ceil_mode=True), images),
        "AvgPool1d": (nn.AvgPool1d(3, padding=1), signals),
        "AvgPool2d": (nn.AvgPool2d(2), images),
        "AvgPool2d/ceil": (nn.AvgPool2d(3, (2, 3), 1, ceil_mode=True), images),
        "AvgPool2d/unpadded": (nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False), images),
        "AdaptiveMaxPool1d": (nn.AdaptiveMaxPool1d(4), signals),
        "AdaptiveMaxPool2d": (nn.AdaptiveMaxPool2d((3, 4)), images),
        "AdaptiveAvgPool1d": (nn.AdaptiveAvgPool1d(4), signals),
        "AdaptiveAvgPool2d": (nn.AdaptiveAvgPool2d((3, 4)), images),
        "AdaptiveAvgPool2d/global": (nn.AdaptiveAvgPool2d(1), images),
        "Flatten": (nn.Flatten(), images),
        "Flatten/middle": (nn.Flatten(1, 2), images),
        "Dropout/eval": (nn.Dropout().eval(), signals),
        "BatchNorm1d": (nn.BatchNorm1d(4), signals),
        "BatchNorm1d/rows": (nn.BatchNorm1d(4, eps=0.1, momentum=None), tracked(5, 4)),
        "BatchNorm2d": (nn.BatchNorm2d(4), images),
        "BatchNorm2d/eval": (seasoned.eval(), images),
        "BatchNorm2d/bare": (nn.BatchNorm2d(4, affine=False, track_running_stats=False).eval(), images),
        "LayerNorm": (nn.LayerNorm(9), signals),
        "LayerNorm/axes": (nn.LayerNorm([4, 9], eps=0.1, bias=False), signals),
        "Embedding": (nn.Embedding(5, 3), tokens),
        "Embedding/padding": (nn.Embedding(5, 3, padding_idx=1), tokens),
    }
    yield from (Twin(name, module, [x]) for name, (module, x) in rows.items())
    yield Twin("MaxPool2d", nn.MaxPool2d(2), [tied])
