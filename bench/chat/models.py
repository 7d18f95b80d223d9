"""What the exporter and the race agree on."""

from typing import NamedTuple


class Recipes(NamedTuple):
    litert: str
    gguf: str


NAMES = ("smollm2", "qwen3")
FORMS = {
    "int8": Recipes("dynamic_wi8_afp32", "Q8_0"),
    "int4": Recipes("dynamic_wi4b32_afp32", "Q4_0"),
}
PREFILL_TOKENS = 64
CACHE_TOKENS = 1280
DECODED_TOKENS = 32
