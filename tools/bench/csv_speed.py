#!/usr/bin/env python3
"""Times `read_csv` beside pandas on generated tables, and exits 1 if it is slower or under 100 MB/s."""
import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas

ROWS = 500_000


def tables() -> dict[str, tuple[Any, dict[str, str]]]:
    """Each with the options that pandas needs to write and read it. Gradus is told nothing."""
    random = np.random.default_rng(0)
    floats = pandas.DataFrame(50 * random.standard_normal((ROWS, 10))).add_prefix("x")
    places = random.choice(["Torgersen", "Biscoe", "Dream, north shore", None], (ROWS, 4))
    mixed = floats.round(2).iloc[:, :6].join(pandas.DataFrame(places).add_prefix("place"))
    return {
        "17 digits": (floats, {}),
        "3 decimals": (floats.round(3), {}),
        "padded, as 1.250": (floats.map("{:.3f}".format), {}),
        "decimal commas": (floats.round(3), {"sep": ";", "decimal": ","}),
        "small integers": (floats.astype(int), {}),
        "mixed with text": (mixed, {}),
        "with identifiers": (mixed.assign(id=[f"K{i:08}" for i in random.permutation(ROWS)]), {}),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="csv_speed.cpp, built")
    program = parser.parse_args().program
    misses = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (table, options) in tables().items():
            table.to_csv(path, index=False, **options)
            size = path.stat().st_size / 1e6
            ours, theirs = [], []
            for _ in range(3):
                seconds, result, peak = map(float, subprocess.check_output([program, path]).split())
                ours.append(size / seconds)
                start = time.perf_counter()
                pandas.read_csv(path, **options)
                theirs.append(size / (time.perf_counter() - start))
            print(f"{name:17}{size:4.0f} MB   {max(ours):4.0f} MB/s against {max(theirs):4.0f}   "
                  f"{peak / 1e6:.0f} MB of memory for a result of {result / 1e6:.0f}", flush=True)
            if max(ours) < max(100, *theirs):
                misses.append(name)
    print(f"short: {', '.join(misses) or 'none'}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
