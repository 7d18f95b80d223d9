"""plait.media, and bundles."""

import pickle
import shutil
import tempfile
import unittest
import wave
import zipfile
from pathlib import Path

import numpy as np

import plait
from plait import media
from tests.bindings.models import SHAPES, SHARED, needs_shared

MODELS = SHARED / "models"
CAT = MODELS / "images/cat.bmp"


class Media(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_tone(self, seconds, rate=44100):
        tone = np.sin(2 * np.pi * 1000 * np.arange(int(seconds * rate)) / rate) * 2**14
        with wave.open(str(self.folder / "tone.wav"), "wb") as file:
            file.setparams((2, 2, rate, 0, "NONE", ""))
            file.writeframes(np.repeat(tone, 2).astype("<i2").tobytes())
        return self.folder / "tone.wav"

    def test_a_photo_by_path_or_content(self):
        vision, photo = media.Vision(plait.Model(SHAPES)), SHAPES.with_name("sample.png")
        names = media.labels(SHAPES.with_name("labels.txt"))
        for given in (photo, photo.read_bytes()):
            self.assertEqual(names[vision(given).outputs[0].argmax()], "star")
        self.assertRaisesRegex(plait.InputError, "not a PNG", vision, b"text")
        self.assertRaises(FileNotFoundError, vision, "absent.png")

    def test_a_frame_is_cropped_and_turned(self):
        vision = media.Vision(plait.Model(SHAPES))
        pixels = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
        frame = media.Frame(pixels, "bgr", crop=(5, 3, 32, 32), rotation=90)
        np.testing.assert_array_equal(
            vision.convert(frame)[0], np.rot90(pixels[3:35, 5:37, ::-1], -1)
        )
        self.assertRaisesRegex(
            plait.InputError, "needs 96 bytes", vision, media.Frame(bytes(95), "nv12", (8, 8))
        )
        self.assertRaisesRegex(plait.InputError, "uint8", vision, pixels / 255)

    def test_a_recording_is_mixed_and_resampled(self):
        samples = media.read_audio(self.write_tone(5), 16000)
        wanted = np.sin(2 * np.pi * 1000 * np.arange(80000) / 16000) / 2
        np.testing.assert_allclose(samples[100:-100], wanted[100:-100], atol=1e-3)

    def test_a_bundles_model_outlives_it_and_pickles(self):
        with zipfile.ZipFile(path := self.folder / "a.task", "w") as bundle:
            bundle.write(SHAPES, "first.tflite")
            bundle.write(SHAPES, "second.tflite")
        self.assertEqual(media.Bundle(path).names, ["first.tflite", "second.tflite"])
        self.assertEqual(media.Bundle(path).read("first"), SHAPES.read_bytes())
        self.assertRaisesRegex(plait.ModelError, "first.tflite, second", plait.Model, path)
        model = pickle.loads(pickle.dumps(plait.Model(path, member="second").clone()))
        self.assertEqual(model(np.zeros((1, 32, 32, 3), np.uint8)).shape, (1, 6))

    @needs_shared
    def test_a_zipped_package(self):
        path = shutil.make_archive(self.folder / "p", "zip", SHARED / "formats/nnpackage", "add")
        self.assertEqual(plait.Model(path).info()["format"], "nnpackage")

    @needs_shared
    def test_a_detector_and_a_segmenter_find_the_same_cat(self):
        detector = media.Vision(plait.Model(MODELS / "ssd_mobilenet_v1_u8/model.tflite"))
        (cat,) = detector(CAT, draw=self.folder / "cat.png").detections
        self.assertEqual(cat.label, "cat")
        self.assertEqual(detector(self.folder / "cat.png").detections[0].label, "cat")
        segmenter = plait.Model((MODELS / "deeplabv3_f32/model.tflite").read_bytes())
        mask = media.Vision(segmenter)(CAT, mask=True).mask == media.labels(segmenter).index("cat")
        left, top, right, bottom = map(round, cat.box)
        self.assertGreater(mask[top:bottom, left:right].sum(), 0.95 * mask.sum())
        self.assertGreater(mask.mean(), 0.3)

    @needs_shared
    def test_yamnet_hears_a_tone_in_each_window(self):
        model = plait.Model(MODELS / "yamnet_i8/model.tflite")
        windows = list(media.listen(model, self.write_tone(2), hop=0.6))
        self.assertEqual([(w.start, w.end) for w in windows], [(0, 0.975), (0.6, 1.575), (1.2, 2)])
        heard = [media.labels(model)[i] for i in np.argsort(-windows[1].outputs[0][0])[:3]]
        self.assertIn("Sine wave", heard)
