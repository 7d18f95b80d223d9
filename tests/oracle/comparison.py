"""Holding a table of one-operator models against LiteRT."""

import unittest

import numpy as np
from runtimes import litert_interpreter, run_litert, run_plait
from writer import file_of, model_of

RUNS = 3  # More than one, so that state is carried.


def assert_close(got, want, steps):
    """Integers may differ by `steps`, since rounding rules do."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{got!r} against {want!r}"
    if want.dtype.kind in "iu":
        np.testing.assert_allclose(got.astype(np.int64), want.astype(np.int64), rtol=0, atol=steps)
    else:
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5 * np.abs(want).max(initial=0.1))


class Comparison(unittest.TestCase):
    def compare(self, why, operator, steps=0, outputs=slice(None), **litert):
        with self.subTest(why):
            rng = np.random.default_rng(1)
            content = file_of(model_of(operator, rng))
            runs = [operator.draw_inputs(rng) for _ in range(RUNS)]
            wanted = run_litert(litert_interpreter(content, **litert), runs)
            self.assertGreater(len(np.unique([run[0] for run in wanted])), 1, "a trivial case")
            for got, want in zip(run_plait(content, runs), wanted, strict=True):
                for pair in zip(got[outputs], want[outputs], strict=True):
                    assert_close(*pair, steps)
