"""Running one script on LiteRT's module and on plait's. A script yields what it observes."""

import unittest

import numpy as np

import plait.litert

_KINDS = (ValueError, RuntimeError, TypeError, AttributeError)


def raised(action, *arguments, **named):
    try:
        action(*arguments, **named)
    except _KINDS as error:
        return next(kind for kind in _KINDS if isinstance(error, kind))
    return None


class SameScripts(unittest.TestCase):
    original = None  # LiteRT's module.

    def assert_same(self, got, wanted, where):
        self.assertIs(type(got), type(wanted), where)
        if isinstance(wanted, dict):
            self.assertEqual(list(got), list(wanted), where)
            for key in wanted:
                self.assert_same(got[key], wanted[key], f"{where}[{key!r}]")
        elif isinstance(wanted, list | tuple):
            self.assertEqual(len(got), len(wanted), where)
            for i, pair in enumerate(zip(got, wanted, strict=True)):
                self.assert_same(*pair, f"{where}[{i}]")
        elif isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f" and "scales" not in where:
            # The shapes model's scores are in steps of 1/256, which two roundings move by a few.
            np.testing.assert_allclose(got, wanted, atol=0.02, err_msg=where, strict=True)
        elif isinstance(wanted, np.ndarray):
            np.testing.assert_array_equal(got, wanted, where, strict=True)
        else:
            self.assertEqual(got, wanted, where)

    def compare(self, *scripts):
        for script in scripts:
            with self.subTest(script.__name__):
                self.assert_same([*script(plait.litert)], [*script(self.original)], script.__name__)
