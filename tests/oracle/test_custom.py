"""The custom operators that LiteRT registers by default."""

from comparison import Comparison
from writer import Operator, Tensor


class CustomOperators(Comparison):
    def test_spectrogram(self):
        for window, stride, squared in ((480, 160, True), (64, 64, False), (5, 9, True)):
            fields = {"window_size": window, "stride": stride, "magnitude_squared": squared}
            for channels in (1, 3):
                samples = [Tensor("float32", (1000, channels))]
                self.compare(
                    fields, Operator("AudioSpectrogram", samples, [Tensor("float32")], fields)
                )

    def test_mfcc(self):
        forms = ((16000, 257, 20, 4000, 40), (8000, 129, 0, 4000, 20), (44100, 65, 300, 7600, 40))
        for rate, frequencies, lowest, highest, bands in forms:
            fields = {"lower_frequency_limit": lowest, "upper_frequency_limit": highest}
            fields |= {"filterbank_channel_count": bands, "dct_coefficient_count": 13}
            for role in ("constant", "input"):
                inputs = [Tensor("float32", (2, 5, frequencies), span=(0, 9))]
                inputs += [Tensor("int32", (), role, values=rate)]
                self.compare((rate, role), Operator("Mfcc", inputs, [Tensor("float32")], fields))

    def test_hadamard_rotation(self):
        for size in (1, 2, 64, 256, 8192):
            x = Tensor("float32", (2, 3, 2 * size))
            fields = {"hadamard_size": size, "random_binary_vector": [1] * size}
            self.compare(size, Operator("aeq.hadamard_rotation", [x], [x], fields))

    def test_numeric_verify(self):
        inputs = [Tensor("int8", (3, 5), scale=0.01, zero=4), Tensor("float32", (3, 5))]
        fields = {"tolerance": 5.0, "log_if_failed": False}
        self.compare(fields, Operator("NumericVerify", inputs, [Tensor("float32")], fields))
