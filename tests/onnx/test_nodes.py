"""The onnx package's node tests. plait may refuse one, but must not get one wrong."""

import logging
import unittest

import numpy as np
from cases import node_cases
from graphs import peer_session

import plait

LEAST_SHARE = 0.95  # Of the tests that ONNX Runtime passes.
# Some tests want a result near 0 more precisely than its type can compute it. A miss by less than
# this share of the largest value, or of 1, is no pass, but no wrong result either.
ROUNDING = 1e-6


def agree(case, results, wanted, rounding=0):
    for got, value in zip(results, wanted, strict=True):
        if (got.shape, got.dtype) != (value.shape, value.dtype):
            return False
        if value.dtype.kind != "f":
            if not np.array_equal(got, value):
                return False
            continue
        slack = rounding * float(np.abs(value[np.isfinite(value)]).max(initial=1))
        if not np.allclose(got, value, case.rtol, case.atol + slack, equal_nan=True):
            return False
    return True


def peer_results(case):
    try:
        return peer_session(case.model.SerializeToString()).run(None, case.feed)
    except Exception:
        return None


class Nodes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        logging.getLogger("plait").setLevel(logging.ERROR)  # float64 runs on the reference.
        cls.cases = [(case, peer_results(case)) for case in node_cases()]

    def passes(self, case, theirs, backend):
        try:
            model = plait.Model(case.model.SerializeToString(), backends=backend, threads=1)
            ours = model.run(tuple(case.feed.values()))
        except plait.UnsupportedError:
            return False
        if agree(case, ours, case.wanted):
            return True
        is_disputed = theirs is not None and agree(case, ours, theirs)
        self.assertTrue(is_disputed or agree(case, ours, case.wanted, ROUNDING), ours)
        return False

    def run_all(self, backend):
        passed, required = set(), set()
        for case, theirs in self.cases:
            if theirs is not None and agree(case, theirs, case.wanted):
                required.add(case.name)
            with self.subTest(case.name):
                if self.passes(case, theirs, backend):
                    passed.add(case.name)
        print(
            f"\n{backend}: {len(passed)} of {len(self.cases)} pass, and {len(passed & required)} "
            f"of the {len(required)} that ONNX Runtime passes"
        )
        self.assertGreaterEqual(len(passed & required), LEAST_SHARE * len(required))

    def test_reference(self):
        self.run_all("reference")

    def test_cpu(self):
        self.run_all("cpu")
