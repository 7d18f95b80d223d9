"""Compares plait.media with Ultralytics' own predictions, for each head in tflite and ONNX.

    PYTHONPATH=build/python python tests/media/yolo_oracle.py FOLDER PHOTO...

It needs ultralytics, onnx and litert-torch. The networks have real heads on a small backbone, with
seeded weights, and are exported into FOLDER once. Nothing is downloaded or sent.
"""

import os
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1]).absolute()
FOLDER.mkdir(parents=True, exist_ok=True)
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ["YOLO_CONFIG_DIR"] = str(FOLDER)

import numpy as np  # noqa: E402
import torch  # noqa: E402
import ultralytics  # noqa: E402
import yaml  # noqa: E402

import plait.media  # noqa: E402

SIZE = (160, 224)
NAMES = {0: "ant", 1: 'it\'s a "bee"', 2: "café, <b>"}
END_TO_END = {"end2end": True, "reg_max": 1}
HEADS = {
    "v8": ("Detect", ["nc"], {}),
    "v8-seg": ("Segment", ["nc", 32, 32], {}),
    "v8-pose": ("Pose", ["nc", "kpt_shape"], {"kpt_shape": [5, 3]}),
    "26": ("Detect", ["nc"], END_TO_END),
    "26-seg": ("Segment26", ["nc", 32, 32], END_TO_END),
    "26-pose": ("Pose26", ["nc", "kpt_shape"], {"kpt_shape": [4, 2], **END_TO_END}),
}
# Each is a head, a format, and the exporter's further arguments.
EXPORTS = [
    *((head, "onnx", {}) for head in HEADS),
    *((head, "litert", {}) for head in ("v8-seg", "v8-pose", "26")),
    *((head, "onnx", {"nms": False}) for head in ("26-seg", "26-pose")),
    ("26", "litert", {"nms": False}),
    ("v8", "onnx", {"dynamic": True}),
    ("v8", "onnx", {"nms": True}),
]


def seeded(head, path):
    name, arguments, extras = HEADS[head]
    backbone = [[-1, 1, "Conv", [16, 3, 2]] for _ in range(5)]
    layers = {"nc": len(NAMES), "backbone": backbone, "head": [[[2, 3, 4], 1, name, arguments]]}
    path.with_suffix(".yaml").write_text(yaml.safe_dump(layers | extras))
    torch.manual_seed(1)
    model = ultralytics.YOLO(path.with_suffix(".yaml"))
    model.model.names = NAMES
    for key, layer in model.model.named_modules():
        if isinstance(layer, torch.nn.Conv2d) and "dfl" not in key:
            torch.nn.init.kaiming_normal_(layer.weight)
            if layer.bias is not None:
                layer.bias.data.fill_(-1.2 if "cv3" in key else 2 if "cv2" in key else 0)
    model.save(path)


def exported(head, form, arguments):
    stem = "-".join([head, form, *(f"{key}{value}" for key, value in arguments.items())])
    weights = FOLDER / f"{stem}.pt"
    path = weights.with_suffix(".onnx" if form == "onnx" else ".tflite")
    if not path.exists():
        seeded(head, weights)
        plain = {"simplify": False} if form == "onnx" else {}
        ultralytics.YOLO(weights).export(format=form, imgsz=SIZE, **plain, **arguments)
    return path


def compare(path, photo):
    """How many of Ultralytics' detections plait has too, and the worst differences among them."""
    want = ultralytics.YOLO(path).predict(photo, imgsz=SIZE, rect=False, retina_masks=True)[0]
    got = plait.media.Vision(plait.Model(path))(photo, mask=True)
    matched, tied, worst = 0, 0, 0.0
    for i, (*box, score, index) in enumerate(want.boxes.data.tolist()):
        points = [] if want.keypoints is None else want.keypoints.data[i, :, :2].numpy()
        alike = [
            np.abs(np.append(each.box, each.keypoints[:, :2]) - np.append(box, points)).max()
            for each in got.detections
            if each.label == want.names[int(index)] and abs(each.score - score) < 0.005
        ]
        if not alike or min(alike) > 2:
            # Cells in the letterbox's grey score alike, so either may suppress the other.
            tied += int(((want.boxes.conf - score).abs() < 1e-6).sum()) > 1
            continue
        matched, worst = matched + 1, max(worst, min(alike))
    masks = 1.0
    if want.masks is not None:
        masks = np.mean((got.mask > 0) == want.masks.data.numpy().any(axis=0))
    # Ultralytics drops the detections whose masks are empty.
    total = max(len(want.boxes), len(got.detections) if want.masks is None else 0) - tied
    print(f"{path.name} {got.kind}: {matched} of {total}, {worst:.2f} px, masks {masks:.4f}")
    return total > 0 and matched >= 0.9 * total and masks > 0.99


ultralytics.settings.update(sync=False)
results = [compare(exported(*export), photo) for export in EXPORTS for photo in sys.argv[2:]]
sys.exit(not all(results))
