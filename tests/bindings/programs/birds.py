"""A user of birdnetlib: detections, the species of a place, and embeddings."""

import sys
from datetime import datetime

import numpy as np
from birdnetlib import RecordingBuffer
from birdnetlib.analyzer import Analyzer

analyzer = Analyzer()
recording = RecordingBuffer(analyzer, np.load(sys.argv[1]), 48000, min_conf=0.02)
recording.analyze()
recording.extract_embeddings()
species = analyzer.species_class.return_list(lon=-1.5, lat=52, date=datetime(2024, 5, 10))
np.savez(
    sys.argv[2],
    engine=type(analyzer.interpreter).__module__,
    labels=[detection["label"] for detection in recording.detections],
    confidences=[detection["confidence"] for detection in recording.detections],
    embeddings=[part["embeddings"] for part in recording.embeddings],
    species=sorted(each["scientific_name"] for each in species),
)
