"""Scores every image below a folder with Ray Data, and writes CSV files of path, label and score.

    python examples/ray/score.py MODEL LABELS IMAGES RESULTS

It starts a Ray of its own, or joins the cluster that RAY_ADDRESS names. On a cluster, every machine
needs plait, and must see IMAGES and RESULTS at the same paths. The model travels with the job.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import ray
from PIL import Image, ImageOps

import plait

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


class Scorer:
    """Ray makes one in each worker, from the pickled model."""

    def __init__(self, model: plait.Model, labels: list[str], mean: float, std: float) -> None:
        self.model, self.labels, self.mean, self.std = model, labels, mean, std
        self.input = model.inputs[0]

    def read(self, path: str) -> np.ndarray[Any, Any]:
        """A uint8 input takes the pixels as they are, and any other takes them normalised."""
        _, height, width, channels = self.input.shape
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image).convert("L" if channels == 1 else "RGB")
        resized = upright.resize((width, height), Image.Resampling.BILINEAR)
        pixels = np.asarray(resized).reshape(1, height, width, channels)
        return pixels if self.input.dtype == np.uint8 else (pixels - self.mean) / self.std

    def __call__(self, row: dict[str, str]) -> dict[str, object]:
        path = row["path"]
        try:
            scores = self.model(self.read(path)).ravel()
        except OSError as error:
            return {"path": path, "label": "", "score": np.nan, "error": str(error)}
        best = int(scores.argmax())
        return {"path": path, "label": self.labels[best], "score": float(scores[best]), "error": ""}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a classifier of NHWC images")
    parser.add_argument("labels", type=Path, help="a text file with a line for each class")
    parser.add_argument("images", type=Path)
    parser.add_argument("results", type=Path, help="a folder, which must not exist yet")
    parser.add_argument("--mean", type=float, default=127.5, help="default: %(default)s")
    parser.add_argument("--std", type=float, default=127.5, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.results.exists():
        parser.error(f"{arguments.results} exists already")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    paths = sorted(p for p in arguments.images.resolve().rglob("*") if p.suffix.lower() in SUFFIXES)
    if not paths:
        raise SystemExit(f"there are no images in {arguments.images}")
    # Ray gives each worker one core.
    model = plait.Model(arguments.model, threads=1, float_io=True)
    labels = arguments.labels.read_text(encoding="utf-8-sig").splitlines()

    ray.init(include_dashboard=False)
    workers = ray.data.ActorPoolStrategy(max_size=int(ray.cluster_resources()["CPU"]), min_size=1)
    scored = ray.data.from_items([{"path": str(path)} for path in paths]).map(
        Scorer, fn_constructor_args=(model, labels, arguments.mean, arguments.std), compute=workers
    )
    scored.write_csv(str(arguments.results.resolve()), min_rows_per_file=100_000)
    print(f"scored {len(paths)} images into {arguments.results}")


if __name__ == "__main__":
    main()
