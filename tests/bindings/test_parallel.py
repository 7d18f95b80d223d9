"""Threads, forks and other processes."""

import multiprocessing
import os
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

from numpy.testing import assert_array_equal

import plait
from tests.bindings import models
from tests.bindings.models import SHAPES, pictures


class Parallel(unittest.TestCase):
    def test_threads_may_share_a_model_or_clone_it(self):
        model = plait.Model(SHAPES, threads=2)
        wanted = model(pictures(5))

        def score(job):
            count = 1 + job % 5
            assert_array_equal(
                (model.clone() if job % 2 else model)(pictures(5)[:count]), wanted[:count]
            )

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(score, range(200)))

    def test_a_run_releases_the_gil_and_can_be_cancelled(self):
        """Were the GIL held, this thread could not cancel, and the deadline would end the run."""
        model = plait.Model(models.endless(), deadline_ms=20_000)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(model, [0])
            while wait([running], 0.01).not_done:
                model.cancel()
        self.assertRaisesRegex(plait.CancelledError, "was cancelled", running.result)
        assert_array_equal(model([3]), [3])

    def test_a_child_forked_during_a_run_can_run(self):
        model, batch, done = plait.Model(SHAPES, threads=2), pictures(64), threading.Event()
        wanted = model(batch)

        def keep_running():
            while not done.is_set():
                model(batch)

        def check():
            os._exit(int((model(batch) != wanted).any()))

        with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore"):
            pool.submit(keep_running)
            children = [multiprocessing.get_context("fork").Process(target=check) for _ in range(5)]
            for child in children:
                child.start()
            done.set()
        for child in children:
            child.join(60)
            self.addCleanup(child.kill)
            self.assertEqual(child.exitcode, 0)

    def test_a_model_travels_to_a_fresh_process(self):
        model = plait.Model(SHAPES)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert_array_equal(pool.apply(model, (pictures(),)), model(pictures()))
