#!/usr/bin/env python3
"""Times loading 512 MiB of f32 values from the page cache, beside NumPy, safetensors and a copy in memory.

    cmake --build build --target load_file
    PEERS/bin/python tools/bench/load_files.py build/tools/bench/load_file
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

ROUNDS = 7


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = action()  # freeing it is not timed
    elapsed = time.perf_counter() - start
    del result
    return 1e3 * elapsed


def compare(title: str, program: str, path: Path, peer: Callable[[], object], parts: list[np.ndarray]) -> None:
    os.sync()  # so that no writing goes on meanwhile
    rounds = [(float(subprocess.check_output([program, path])), milliseconds(peer),
               milliseconds(lambda: [part.copy() for part in parts])) for _ in range(ROUNDS)]
    ours, theirs, copy = (statistics.median(times) for times in zip(*rounds))
    print(f"{title:32} Gradus {ours:4.0f} ms   Python {theirs:4.0f} ms   a copy {copy:4.0f} ms")
    path.unlink()


def main(program: str, folder: Path) -> None:
    values = np.tile(np.random.default_rng(0).standard_normal(8192, np.float32), (16384, 1))
    npy, safetensors = folder / "a.npy", folder / "a.safetensors"
    np.save(npy, values)
    compare(".npy", program, npy, lambda: np.load(npy), [values])
    for dtype, count in (("float32", 16), ("float32", 2048), ("float16", 16)):
        save_file({str(i): part for i, part in enumerate(np.split(values.astype(dtype), count))}, safetensors)
        compare(f"safetensors, {count} of {dtype}", program, safetensors,
                lambda: [t.astype("float32", copy=False) for t in load_file(safetensors).values()],
                np.split(values, count))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
