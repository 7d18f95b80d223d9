"""The networks that take one fixed set of inputs, with their published weights."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

SENTENCE = "A small runtime runs the model where the data already is, on the device in your hand."
TOKENS = 128


@dataclass(frozen=True)
class Network:
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """Exporters want tensors, where transformers returns a record."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        first: torch.Tensor = self.inner(*inputs)[0]
        return first


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def resnet18() -> Network:
    import timm

    return Network(timm.create_model("resnet18.a1_in1k", pretrained=True), (noise(1, 3, 224, 224),))


def vit() -> Network:
    from transformers import ViTForImageClassification

    model = ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return Network(FirstOutput(model), (noise(1, 3, 224, 224),))


def minilm() -> Network:
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = AutoTokenizer.from_pretrained(name)
    text = tokenizer(SENTENCE, padding="max_length", max_length=TOKENS, return_tensors="pt")
    inputs = (text["input_ids"], text["attention_mask"])
    return Network(FirstOutput(AutoModel.from_pretrained(name)), inputs)


def whisper() -> Network:
    from transformers import WhisperModel

    encoder = WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return Network(FirstOutput(encoder), (noise(1, 80, 3000) / 2,))


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": resnet18,
    "minilm": minilm,
    "whisper": whisper,
    "vit": vit,
}
