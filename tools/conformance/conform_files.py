#!/usr/bin/env python3
"""Exchanges files with NumPy, safetensors and PyTorch in both directions, and exits 1 on a difference.

    cmake --build build --target file_conformance
    PEERS/bin/python -B tools/conformance/conform_files.py build/tools/conformance/file_conformance

Each case writes a file, and gives a check of the file that Gradus makes from it. files.cpp is the other side.
"""
import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

Case = tuple[str, Callable[[Path], bool]]  # a file's name, and a check of the path that it comes back under
METADATA = {"format": "pt", 'naïve "层"\n': "\\ \t \U0001F600"}


def same_array(want: np.ndarray, path: Path) -> bool:
    got = np.load(path)
    if want.dtype.kind == "c":
        want = np.stack([want.real, want.imag], -1)
    kind, size = want.dtype.kind, want.dtype.itemsize
    dtype = {"b": "?", "f": "f4" if size <= 4 else "f8", "u": "u1" if size == 1 else "i8", "i": "i8"}[kind]
    return bool(got.dtype == dtype and np.array_equal(got, want.astype(dtype), equal_nan=True))


def arrays(folder: Path) -> Iterator[Case]:
    random = np.random.default_rng(0)
    codes = "?" + np.typecodes["AllInteger"] + np.typecodes["AllFloat"]
    shapes = [(), (0,), (3, 0, 2), (40000,), (2, 3, 4), (2, 1, 2, 1, 2, 1, 3)]
    for number, (code, end, order, version, shape) in enumerate(product(codes, "<>", "CF", (1, 2, 3), shapes)):
        dtype = np.dtype(code).newbyteorder(end)
        if dtype.kind in "iu":
            values = random.integers(np.iinfo(code).min, min(np.iinfo(code).max, 2**63 - 1), shape, endpoint=True)
        else:
            values = random.normal(size=shape) * np.longdouble(100) / 3
            values = {"b": values > 0, "c": values + 1j / values}.get(dtype.kind, values)
        array = np.array(values, dtype, order=order)
        with open(folder / f"{number}.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        yield f"{number}.npy", partial(same_array, array)


def same_tensors(want: dict[str, Tensor], path: Path) -> bool:
    def widened(t: Tensor) -> Tensor:
        if t.dtype in (torch.bool, torch.uint8, torch.float64):
            return t
        return t.float() if t.is_floating_point() else t.long()

    got = load_file(path)
    with safe_open(path, "pt") as file:
        return file.metadata() == METADATA and got.keys() == want.keys() and all(
            got[name].dtype == widened(t).dtype and np.array_equal(got[name], widened(t), equal_nan=True)
            for name, t in want.items())


def tensor_maps(folder: Path) -> Iterator[Case]:
    """Every bit pattern of the types of one and two bytes, and random ones of the wider."""
    patterns = torch.arange(-2**15, 2**15).short()
    for name in ("bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float8_e4m3fn float8_e5m2 float16 bfloat16 "
                 "float32 float64").split():
        t = {"bool": patterns > 0, "uint64": torch.randint(2**63 - 1, (512,))}.get(name, patterns)
        t = t.view(getattr(torch, name))
        tensors = {"all": t.reshape(8, -1), "é.0": t[7].clone(), "": t[:0].clone(), "flags": torch.rand(3) > 0.5}
        save_file(tensors, folder / f"{name}.safetensors", METADATA)
        yield f"{name}.safetensors", partial(same_tensors, tensors)


def architectures() -> Iterator[tuple[str, nn.Module, Callable[[nn.Module, Tensor], Tensor], Tensor]]:
    """Each with new weights: its name, its modules, its forward pass and an input."""
    call, tokens = nn.Module.__call__, torch.randint(11, (4, 7))
    yield "mlp", nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(),
                               nn.Linear(16, 3)), call, torch.randn(5, 8)
    yield "cnn", nn.Sequential(nn.Conv2d(3, 6, 3, padding=1), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2),
                               nn.Flatten(), nn.Linear(96, 4)), call, torch.randn(5, 3, 8, 8) + 1
    tagger = nn.ModuleDict({"embedding": nn.Embedding(11, 6), "head": nn.Linear(12, 3),
                            "lstm": nn.LSTM(6, 6, 2, batch_first=True, bidirectional=True)})
    yield "lstm", tagger, lambda m, x: m.head(m.lstm(m.embedding(x))[0]), tokens
    yield "transformer", nn.TransformerEncoderLayer(16, 4, 32, batch_first=True), call, torch.randn(3, 5, 16)
    tied = nn.ModuleDict(dict.fromkeys(("embedding", "again"), nn.Embedding(11, 6)))
    yield "tied", tied, lambda m, x: m.embedding(x) @ m.again.weight.T, tokens


def same_model(model: nn.Module, fresh: nn.Module, output: Tensor, path: Path) -> bool:
    fresh.load_state_dict(load_file(path), strict=True)
    ours = torch.from_numpy(np.load(path.with_suffix(".input")))
    error = float((ours - output).abs().max() / output.abs().max())
    print(f"{path.stem}: the outputs differ by {error:.1e} of the largest")
    return ours.shape == output.shape and error < 16 * torch.finfo().eps and all(
        torch.equal(t, fresh.state_dict()[name]) for name, t in model.state_dict().items())


def models(folder: Path) -> Iterator[Case]:
    for (name, model, forward, x), (_, fresh, _, _) in zip(architectures(), architectures()):
        # Training moves the gains, the biases and the running statistics off their starting values.
        optimizer = torch.optim.Adam(model.parameters(), 0.03)
        for _ in range(5):
            optimizer.zero_grad()
            forward(model, x).sin().mean().backward()
            optimizer.step()
        save_file({key: t.clone() for key, t in model.state_dict().items()}, folder / f"{name}.weights")
        with open(folder / f"{name}.input", "wb") as file:
            np.save(file, x.numpy())
        yield f"{name}.weights", partial(same_model, model, fresh, forward(model.eval(), x).detach())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the CMake target file_conformance, built")
    program = parser.parse_args().program
    torch.manual_seed(0)
    failures = 0
    for write in (arrays, tensor_maps, models):
        with tempfile.TemporaryDirectory() as folder:
            cases = list(write(Path(folder)))
            subprocess.run([program, folder], check=True)
            wrong = [name for name, check in cases if not check(Path(folder, "back", name))]
        print(f"{write.__name__}: {len(cases) - len(wrong)} of {len(cases)} agree", *wrong)
        failures += len(wrong)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
