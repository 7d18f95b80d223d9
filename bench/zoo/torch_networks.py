"""Architectures of torchvision, timm and transformers, made small, with seeded weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import timm
import torch
import transformers
from torchvision import models
from torchvision.models.video import resnet as video

from bench.exports.networks import FirstOutput, Network, noise

CLASSES, VOCABULARY, TOKENS, SIDE = 100, 2000, 64, 128
CALIBRATION_BATCH = 4
WIDTHS = {"hidden_size": 192, "intermediate_size": 512, "num_attention_heads": 4}
TEXT = WIDTHS | {"num_hidden_layers": 2, "vocab_size": VOCABULARY, "pad_token_id": 0}


def image(side: int = SIDE) -> torch.Tensor:
    return noise(1, 3, side, side)


def tokens() -> torch.Tensor:
    return torch.randint(1, VOCABULARY, (1, TOKENS), dtype=torch.int32)


def from_torchvision(name: str, **options: Any) -> Network:
    return Network(models.get_model(name, num_classes=CLASSES, **options), (image(),))


def from_timm(name: str, side: int = SIDE, **options: Any) -> Network:
    return Network(timm.create_model(name, num_classes=CLASSES, **options), (image(side),))


def from_transformers(name: str, sample: Callable[[], torch.Tensor], **options: Any) -> Network:
    kind = getattr(transformers, name)
    return Network(FirstOutput(kind(kind.config_class(**options))), (sample(),))


def swin() -> Network:
    network = models.SwinTransformer([4, 4], 48, [2, 2], [3, 6], [8, 8], num_classes=CLASSES)
    return Network(network, (image(),))


def poolformer() -> Network:
    network = timm.models.MetaFormer(
        num_classes=CLASSES, depths=(1, 1, 2, 1), dims=(32, 64, 128, 192)
    )
    return Network(network, (image(),))


def mixer() -> Network:
    network = timm.models.MlpMixer(CLASSES, SIDE, num_blocks=3, embed_dim=192)
    return Network(network, (image(),))


def video_resnet() -> Network:
    stages = [video.Conv2Plus1D] * 4
    network = video.VideoResNet(video.BasicBlock, stages, [1] * 4, video.R2Plus1dStem, CLASSES)
    network.layer3 = network.layer4 = torch.nn.Identity()
    network.fc = torch.nn.Linear(128, CLASSES)
    return Network(network, (noise(1, 3, 4, 32, 32),))


class Segmenter(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.inner = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.inner(x)["out"]


def whisper_encoder() -> Network:
    config = transformers.WhisperConfig(
        d_model=192, encoder_layers=2, encoder_ffn_dim=512, max_source_positions=150
    )
    inner = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    return Network(FirstOutput(inner), (noise(1, 80, 300),))


def encoder(name: str, **options: Any) -> Callable[[], Network]:
    return partial(from_transformers, name, tokens, **TEXT, **options)


def decoder(name: str, **options: Any) -> Callable[[], Network]:
    return encoder(name, use_cache=False, **options)


NETWORKS: dict[str, Callable[[], Network]] = {
    "shufflenet": partial(from_torchvision, "shufflenet_v2_x0_5"),
    "squeezenet": partial(from_torchvision, "squeezenet1_1"),
    "regnet": partial(from_torchvision, "regnet_y_400mf"),
    "lraspp": lambda: Network(Segmenter(), (image(),)),
    "swin": swin,
    "video_resnet": video_resnet,
    "convnext": partial(from_timm, "convnextv2_atto", depths=(1, 1, 2, 1)),
    "mobilevit": partial(from_timm, "mobilevit_xxs"),
    "ghostnet": partial(from_timm, "ghostnet_050"),
    "edgenext": partial(from_timm, "edgenext_xx_small", depths=(1, 2, 2, 1)),
    "efficientvit": partial(from_timm, "efficientvit_b0"),
    "poolformer": poolformer,
    "resnest": partial(from_timm, "resnest14d", 64, channels=(32, 64, 96, 128)),
    "mixer": mixer,
    "deberta": encoder("DebertaV2Model", relative_attention=True, pos_att_type=["p2c", "c2p"]),
    "modernbert": encoder("ModernBertModel"),
    "gpt2": decoder("GPT2LMHeadModel"),
    "qwen3": decoder("Qwen3ForCausalLM", num_key_value_heads=2, head_dim=48),
    "t5": partial(
        from_transformers, "T5EncoderModel", tokens, vocab_size=VOCABULARY, d_model=192,
        d_ff=512, num_layers=2, num_heads=3,
    ),
    "wav2vec2": partial(
        from_transformers, "Wav2Vec2Model", partial(noise, 1, 16000), **WIDTHS,
        num_hidden_layers=2, conv_dim=[64] * 7,
    ),
    "whisper": whisper_encoder,
    "segformer": partial(
        from_transformers, "SegformerForSemanticSegmentation", image, depths=[1] * 4,
        decoder_hidden_size=64, num_labels=20,
    ),
}  # fmt: skip


def as_if_trained(network: Network) -> None:
    """Fresh scales and biases are 0 or 1, which converters fold away, and fresh batch norms let
    the activations die out."""
    for parameter in network.module.parameters():
        if parameter.squeeze().ndim <= 1 or not parameter.any():
            parameter += 0.1 * torch.randn_like(parameter)
    network.module.eval()
    norms = [each for each in network.module.modules() if hasattr(each, "running_mean")]
    if norms:
        for norm in norms:
            norm.momentum = 1
            norm.train()
        network.module(torch.randn(CALIBRATION_BATCH, *network.inputs[0].shape[1:]))
        network.module.eval()


def build(name: str) -> Network:
    torch.manual_seed(0)
    network = NETWORKS[name]()
    as_if_trained(network)
    return network
