"""wake_words.py LIBRARY: pymicro-wakeword, as published, hears the same on LIBRARY as on its own.

Each library gets a process, since the package loads it with RTLD_GLOBAL.
"""

import importlib.resources
import io
import multiprocessing
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

MODELS = importlib.resources.files("pymicro_wakeword") / "models"
RATE = 16000
PHRASES = {Model.OKAY_NABU: "okay nahboo", Model.HEY_MYCROFT: "hey mycroft", Model.ALEXA: "alexa"}
# The models are 8-bit, and LiteRT's kernels round in their own ways.
MOST_DIFFERENCE = 0.1


def speak(phrase):
    spoken = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", phrase])
    with wave.open(io.BytesIO(spoken)) as sound:
        samples = np.frombuffer(sound.readframes(len(spoken)), np.int16)
        times = np.arange(0, len(samples), sound.getframerate() / RATE)
    resampled = np.interp(times, np.arange(len(samples)), samples)
    return np.pad(resampled, RATE).astype(np.int16).tobytes()


def listen(library):
    """For each model and each phrase: the probabilities, and whether the word was detected."""
    features = {
        said: list(MicroWakeWordFeatures().process_streaming(speak(phrase)))
        for said, phrase in PHRASES.items()
    }
    heard = {}
    for model in PHRASES:
        word = MicroWakeWord.from_config(MODELS / f"{model.value}.json", library)
        for said in PHRASES:
            word.reset()
            trace = np.array([word.process_streaming_prob(frame) for frame in features[said]])
            heard[model, said] = trace, trace.max() > word.probability_cutoff
    assert ("libplait" in Path("/proc/self/maps").read_text()) == bool(library)
    return heard


if __name__ == "__main__":
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        theirs, ours = pool.map(listen, [None, sys.argv[1]], chunksize=1)
    worst = max(abs(ours[pair][0] - theirs[pair][0]).max() for pair in ours)
    for model, said in ours:
        assert ours[model, said][1] == theirs[model, said][1] == (model == said), (model, said)
    assert worst <= MOST_DIFFERENCE, worst
    print(f"pymicro-wakeword: the same words, with probabilities within {worst:.3f}")
