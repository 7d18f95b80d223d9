import json
import sys

import cv2
import numpy as np
import onnxruntime
from rapidocr import RapidOCR

page = np.full((200, 640, 3), 255, np.uint8)
for row, line in enumerate(("Platform 9 departs at 17:45", "Mind the gap")):
    cv2.putText(page, line, (20, 70 + 80 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (0, 0, 0), 2)
found = RapidOCR()(page)
numbers = [*found.scores, *(found.boxes.ravel() / 640).tolist()]
json.dump([onnxruntime.InferenceSession.__module__, found.txts, numbers], sys.stdout)
