"""Tensors as text, in the form that wire.hpp describes."""
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

DTYPES = [torch.bool, torch.uint8, torch.int64, torch.float32, torch.float64]  # in the order of gradus::DType


def as_list(items: Sequence[object]) -> str:
    return " ".join(map(str, [len(items), *items]))


def written(tensors: Sequence[Tensor]) -> str:
    return as_list([f"{DTYPES.index(x.dtype)} {as_list(x.shape)} {as_list(x.double().flatten().tolist())}"
                    for x in tensors])


def read_tensor(words: Iterator[str]) -> Tensor:
    dtype = DTYPES[int(next(words))]
    shape = [int(next(words)) for _ in range(int(next(words)))]
    values = [float(next(words)) for _ in range(int(next(words)))]
    return torch.tensor(values, dtype=torch.float64).to(dtype).reshape(shape)


def read_tensors(words: Iterator[str]) -> list[Tensor]:
    return [read_tensor(words) for _ in range(int(next(words)))]
