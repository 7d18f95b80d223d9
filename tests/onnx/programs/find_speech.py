import json
import sys

import numpy as np
import onnxruntime
import torch
from silero_vad import get_speech_timestamps, load_silero_vad

RATE = 16000

# A second of silence, two of a voice that glides between vowels, and one more of silence.
time = np.arange(2 * RATE) / RATE
pitch = 120 + 25 * np.sin(2 * np.pi * 1.3 * time)
phase, glide = 2 * np.pi * np.cumsum(pitch) / RATE, np.sin(2 * np.pi * 3 * time)
formants = 520 + 220 * glide, 1600 - 500 * glide, 2600
voice = sum(
    np.sin(k * phase) / k / (1 + ((k * pitch - formant) / 90) ** 2)
    for k in range(1, 30)
    for formant in formants
)
sound = torch.from_numpy(np.float32(np.pad(voice * (1.2 + np.cos(2 * np.pi * 4 * time)) / 2, RATE)))

model = load_silero_vad(onnx=True)
spans = get_speech_timestamps(sound, model)
odds = (
    model.audio_forward(sound, RATE)[0].tolist()
    + model.audio_forward(sound[::2], RATE // 2)[0].tolist()
)
json.dump([onnxruntime.InferenceSession.__module__, spans, odds], sys.stdout)
