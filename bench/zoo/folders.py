"""Each network has a folder, with FORM.tflite for each form and its inputs as input_N.npy."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMS = ("float", "dynamic", "int8", "16x8")
GROWTH = 10
GROWN = f"_x{GROWTH}"  # Ends the name of a network whose input is that many times as large.


def save_inputs(folder: Path, inputs: list[NDArray[Any]]) -> None:
    for index, array in enumerate(inputs):
        np.save(folder / f"input_{index}.npy", array)


def saved_inputs(folder: Path) -> list[NDArray[Any]]:
    return [np.load(file) for file in sorted(folder.glob("input_*.npy"))]


def export_all(names: list[str], export: Callable[[str, str, Path], None]) -> None:
    """What a converter refuses leaves FORM.refused, with the message. Neither is made again."""
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=names)
    arguments = parser.parse_args()
    for name in arguments.names:
        folder = arguments.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        for form in FORMS:
            if any(folder.glob(f"{form}.*")):
                continue
            try:
                export(name, form, folder / f"{form}.tflite")
            except Exception as error:  # Converters raise all kinds.
                (folder / f"{form}.refused").write_text(f"{error!r}\n", encoding="utf-8")
                print(f"The converter refused {name} as {form}.", flush=True)
