#!/usr/bin/env python3
"""Scores and times `gradus train` beside scikit-learn's MLP, and exits 1 if it falls short.

Both get the same three quarters of each table, with default settings, and are scored on the rest.
The MLP gets scaled numbers, a scaled target and one-hot categories. Its time is that of `fit`
alone; that of Gradus is the whole command's. The public tables come with scikit-learn and with
Debian's r-cran-mlbench, r-cran-kernlab, r-cran-mass and r-cran-ggplot2.
"""
import argparse
import csv
import json
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


class Source(NamedTuple):
    package: str  # of R, or "sklearn"
    target: str
    is_regression: bool = False
    shaped_defaults: bool = False  # whether Gradus's defaults were chosen with this table in view


SOURCES = {
    "iris": Source("sklearn", "y", shaped_defaults=True),
    "Servo": Source("mlbench", "Class", True),
    "wine": Source("sklearn", "y", shaped_defaults=True),
    "Sonar": Source("mlbench", "Class", shaped_defaults=True),
    "Glass": Source("mlbench", "Type", shaped_defaults=True),
    "Ionosphere": Source("mlbench", "Class", shaped_defaults=True),
    "HouseVotes84": Source("mlbench", "Class", shaped_defaults=True),
    "diabetes": Source("sklearn", "y", True, shaped_defaults=True),
    "Boston": Source("MASS", "medv", True, shaped_defaults=True),
    "breast_cancer": Source("sklearn", "y", shaped_defaults=True),
    "Soybean": Source("mlbench", "Class"),
    "PimaIndiansDiabetes2": Source("mlbench", "diabetes", shaped_defaults=True),
    "Vehicle": Source("mlbench", "Class", shaped_defaults=True),
    "Vowel": Source("mlbench", "Class"),
    "digits": Source("sklearn", "y", shaped_defaults=True),
    "DNA": Source("mlbench", "Class"),
    "spam": Source("kernlab", "type", shaped_defaults=True),
    "friedman": Source("sklearn", "y", True, shaped_defaults=True),
    "Satellite": Source("mlbench", "classes"),
    "txhousing": Source("ggplot2", "median", True),
    "income": Source("kernlab", "INCOME"),
    "LetterRecognition": Source("mlbench", "lettr", shaped_defaults=True),
    "diamonds": Source("ggplot2", "price", True),
    "Shuttle": Source("mlbench", "Class"),
    "clusters": Source("sklearn", "y", shaped_defaults=True),
    "linear": Source("sklearn", "y", True),
}


def from_sklearn(name: str) -> Any:
    if name == "friedman":
        return datasets.make_friedman1(5000, noise=1, random_state=0)
    if name == "clusters":
        return datasets.make_classification(100_000, 20, n_informative=10, n_classes=4, random_state=0)
    if name == "linear":
        return datasets.make_regression(100_000, 30, noise=40, random_state=0)
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def write_rows(path: Path, header: list[str], rows: Any) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def read_rows(name: str, folder: Path) -> tuple[list[str], Any]:
    """The header, and as text the rows that have a target."""
    path, source = folder / f"{name}.csv", SOURCES[name]
    if not path.exists() and source.package == "sklearn":
        x, y = from_sklearn(name)
        header = [f"x{i}" for i in range(x.shape[1])] + ["y"]
        write_rows(path, header, np.char.mod("%.6g", np.column_stack([x, y])))
    elif not path.exists():
        script = f"data({name}, package='{source.package}'); write.csv({name}, row.names=FALSE, na='')"
        path.write_bytes(subprocess.check_output(["Rscript", "-e", script]))
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return header, np.array([row for row in rows if row[header.index(source.target)]], dtype=object)


def run_peer(rows: Any, target: int, cut: int, is_regression: bool) -> tuple[Any, float]:
    x, y = np.delete(rows, target, axis=1), rows[:, target]
    numbers: list[int] = []
    words: list[int] = []
    for i in range(x.shape[1]):
        try:
            x[:, i] = [float(cell or "nan") for cell in x[:, i]]
            numbers.append(i)
        except ValueError:
            words.append(i)
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words))
    inputs = encoder.fit_transform(x[:cut])
    model = MLPClassifier(random_state=0)
    if is_regression:
        model = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
    start = time.perf_counter()
    model.fit(inputs, y[:cut].astype(float if is_regression else str))
    seconds = time.perf_counter() - start
    return model.predict(encoder.transform(x[cut:])), seconds


def run_gradus(command: str, stem: Path, target: str) -> tuple[list[str], float]:
    model = f"{stem}.safetensors"
    start = time.perf_counter()
    subprocess.check_output([command, "train", f"{stem}.train.csv", "--target", target, "-o", model])
    seconds = time.perf_counter() - start
    text = subprocess.run([command, "predict", model, f"{stem}.test.csv"], capture_output=True, text=True, check=True)
    # A label that starts as a formula does has an apostrophe before it.
    return [row["prediction"].removeprefix("'") for row in csv.DictReader(text.stdout.splitlines())], seconds


def compare(command: str, name: str, folder: Path) -> tuple[int, list[float]]:
    """The number of rows, and over some splits the mean score and time of Gradus and of the peer."""
    header, all_rows = read_rows(name, folder)
    source = SOURCES[name]
    target, cut = header.index(source.target), len(all_rows) * 3 // 4
    results = []
    for split in range(10 if cut < 1000 else 3 if cut < 10_000 else 1):
        rows = np.random.default_rng(split).permutation(all_rows)
        truths = rows[cut:, target]

        def score(answers: Any) -> float:
            if source.is_regression:
                return float(r2_score(truths.astype(float), np.array(answers, dtype=float)))
            return float(accuracy_score(truths.astype(str), answers))

        stem = folder / f"{name}.{split}"
        remembered = Path(f"{stem}.peer.json")
        if not remembered.exists():
            write_rows(Path(f"{stem}.train.csv"), header, rows[:cut])
            write_rows(Path(f"{stem}.test.csv"), header, rows[cut:])
            answers, seconds = run_peer(rows, target, cut, source.is_regression)
            remembered.write_text(json.dumps([score(answers), seconds]))
        answers, seconds = run_gradus(command, stem, source.target)
        results.append([score(answers), seconds, *json.loads(remembered.read_text())])
    return len(all_rows), [statistics.mean(column) for column in zip(*results)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the gradus command")
    parser.add_argument("folder", type=Path, help="keeps the tables, and the peer's results for the next run")
    parser.add_argument("names", nargs="*", help="the tables to use; all by default")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "Stochastic Optimizer")

    misses = []
    for name in options.names or SOURCES:
        rows, (score, seconds, peer_score, peer_seconds) = compare(options.command, name, options.folder)
        title = name + ("*" if SOURCES[name].shaped_defaults else "")
        print(f"{title:22}{rows:7} rows   score {score:.3f} against {peer_score:.3f}   "
              f"{seconds:6.3f} s against {peer_seconds:6.3f} s   {peer_seconds / seconds:5.1f}x", flush=True)
        if score < peer_score - 0.02 or seconds > peer_seconds / 2:
            misses.append(name)
    print(f"short: {', '.join(misses) or 'none'}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
