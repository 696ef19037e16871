#!/usr/bin/env python3
"""Times Gradus beside PyTorch and JAX on one GPU, in true f32, and exits 1 if a ratio misses its target.

Run it with a Python that has both. JAX runs one step in a call, and many, ten to a CUDA graph.
"""
import argparse
import os
import subprocess
import sys
from pathlib import Path

from compare import HERE, time_us


def peer_times(arguments: list[str]) -> dict[str, float]:
    torch = [sys.executable, "-B", str(HERE / "torch_gpu_steps.py"), *arguments]
    lines = subprocess.run(torch, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    times = {name: float(us) for name, us in map(str.split, lines)}
    jax = [sys.executable, "-B", str(HERE / "jax_steps.py"), *arguments]
    times["JAX"] = time_us(jax)
    if times["JAX"] < 2000:
        times["JAX scan"] = time_us(jax, SCAN="200", UNROLL="10")
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="gradus_steps.cpp, built with CUDA")
    parser.add_argument("names", nargs="*", help="the workloads to run; all by default")
    parser.add_argument("--workloads", type=Path, default=HERE / "gpu_workloads.tsv")
    options = parser.parse_args()
    os.environ.update(JAX_PLATFORMS="cuda", JAX_DEFAULT_MATMUL_PRECISION="highest")

    holds = True
    for line in options.workloads.read_text().splitlines()[1:]:
        name, target, arguments = line.split("\t")
        if options.names and name not in options.names:
            continue
        times = peer_times(arguments.split())
        eager, ours = (time_us([options.program, mode, *arguments.split()], DEVICE="cuda")
                       for mode in ("eager", "compiled"))
        ratio = min(times.values()) / ours
        holds = holds and ratio >= float(target)
        print(f"{name:8} {ours:9.1f} us {ratio:6.2f}x   target {target}x   eager {eager:.1f}; "
              + ", ".join(f"{peer} {us:.1f}" for peer, us in times.items()), flush=True)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
