"""A user of openwakeword: a stream in frames, and then in longer ones, which resize a model."""

import sys

import numpy as np
from openwakeword.model import Model

np.random.seed(0)  # openwakeword fills its history from noise.
sound = (np.load(sys.argv[1])[::3][: 40 * 1280] * 20000).astype(np.int16)
model = Model(inference_framework="tflite")
frames = [model.predict(frame) for size in (1280, 5120) for frame in sound.reshape(-1, size)]
np.savez(
    sys.argv[2],
    engine=type(model.models["alexa"]).__module__,
    # The first five are zeros. The rest are near 0, where only their logarithms tell them apart.
    log_scores=np.log([list(scores.values()) for scores in frames[5:]]),
    features=model.preprocessor.get_features(16),
)
