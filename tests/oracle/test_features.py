"""Detection, hashing, sparse lookups and the Fourier transform."""

from itertools import product

from comparison import Comparison
from writer import Operator, Tensor, options

BOXES = 40


def constant(dtype, values, *shape):
    return Tensor(dtype, shape, "constant", values=values)


def unit(*shape):
    return Tensor("float32", shape, span=(0, 1))


class Detection(Comparison):
    def test_suppression(self):
        indices, scores, count = Tensor("int32"), Tensor("float32"), Tensor("int32")
        for limit, floor in ((5, 0.0), (50, 0.4)):
            inputs = [unit(BOXES, 4), unit(BOXES), constant("int32", limit)]
            inputs += [constant("float32", 0.3), constant("float32", floor)]
            self.compare(limit, Operator("NON_MAX_SUPPRESSION_V4", inputs, [indices, count]))
            for sigma in (0.0, 0.1):
                soft = [*inputs, constant("float32", sigma)]
                case = Operator("NON_MAX_SUPPRESSION_V5", soft, [indices, scores, count])
                self.compare((limit, sigma), case)

    def test_postprocess(self):
        settings = {"max_detections": 6, "detections_per_class": 3, "num_classes": 4}
        settings |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.3}
        settings |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
        modes = ((True, 1), (False, 1), (False, 2))
        for (regular, classes), background in product(modes, (0, 1)):
            inputs = [
                unit(1, BOXES, 4 + background),
                unit(1, BOXES, 4 + background),
                unit(BOXES, 4),
            ]
            table = settings | {"use_regular_nms": regular, "max_classes_per_detection": classes}
            case = Operator("TFLite_Detection_PostProcess", inputs, [Tensor("float32")] * 4, table)
            self.compare((regular, classes, background), case)


class Features(Comparison):
    def test_lsh_projection(self):
        """The hash treats keys differently at each of these lengths."""
        for mode, width in product((1, 2), (1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 200)):
            inputs = [unit(5, 7), Tensor("uint8", (3, width)), *([unit(3)] if mode == 1 else [])]
            table = options("LSHProjection", type=mode)
            self.compare(
                (mode, width), Operator("LSH_PROJECTION", inputs, [Tensor("int32")], table)
            )

    def test_embedding_lookup_sparse(self):
        positions = constant("int32", [[0, 0, 0], [0, 0, 1], [0, 1, 0], [2, 0, 0], [2, 0, 2]], 5, 3)
        ids, dense_shape = Tensor("int32", (5,), span=(0, 3)), constant("int32", [3, 2, 3], 3)
        inputs = [ids, positions, dense_shape, unit(5), unit(4, 2, 3)]
        for combiner in range(3):
            table = options("EmbeddingLookupSparse", combiner=combiner)
            self.compare(combiner, Operator("EMBEDDING_LOOKUP_SPARSE", inputs, [unit()], table))

    def test_fourier(self):
        for lengths in ((2, 2), (8, 4), (4, 32), (1, 16)):
            inputs = [unit(2, 5, 9), constant("int32", lengths, 2)]
            self.compare(lengths, Operator("RFFT2D", inputs, [Tensor("complex64")]))
