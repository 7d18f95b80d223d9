"""What a .litertlm file says of its model: special tokens, a template and how to sample."""

import functools
from dataclasses import dataclass
from typing import Any, TypeAlias

from plait.chat.extra import require
from plait.chat.generator import GREEDY, Sampling
from plait.errors import InputError, ModelError

# The file gives a run of tokens as text or as ids.
Tokens: TypeAlias = str | list[int]

# The fields that are used, as (number, type). A type in a list is repeated.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Ids": {"ids": (1, ["int32"])},
    "Tokens": {"by_ids": (1, "Ids"), "text": (2, "string")},
    "Affixes": {"prefix": (1, "string"), "suffix": (2, "string")},
    "Roles": {"user": (1, "Affixes"), "model": (2, "Affixes"), "system": (3, "Affixes")},
    "Sampler": {"kind": (1, "int32"), "k": (2, "int32"), "p": (3, "float"), "heat": (4, "float")},
    "Metadata": {
        "start": (1, "Tokens"),
        "stops": (2, ["Tokens"]),
        "roles": (3, "Roles"),
        "sampler": (4, "Sampler"),
        "template": (7, "string"),
        "banned": (9, "Ids"),
    },
}
_TOP_K, _TOP_P = 1, 2


@dataclass(frozen=True)
class Metadata:
    start: Tokens
    stops: list[Tokens]
    banned: list[int]
    sampling: Sampling
    template: str
    affixes: dict[str, tuple[str, str]]  # What older files have for each role, and no template.


@functools.cache
def _message_class() -> Any:
    descriptors = require("google.protobuf.descriptor_pb2")
    field = descriptors.FieldDescriptorProto
    file = descriptors.FileDescriptorProto(name="metadata.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for key, (number, kind) in fields.items():
            added = message.field.add(name=key, number=number, label=field.LABEL_OPTIONAL)
            if isinstance(kind, list):
                added.label, kind = field.LABEL_REPEATED, kind[0]
            if kind in _MESSAGES:
                added.type, added.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                added.type = field.Type.Value(f"TYPE_{kind.upper()}")
    pool = require("google.protobuf.descriptor_pool").DescriptorPool()
    return require("google.protobuf.message_factory").GetMessages([file], pool)["Metadata"]


def _tokens(message: Any) -> Tokens:
    return message.text or list(message.by_ids.ids)


def _sampling(sampler: Any) -> Sampling:
    """A value that the file leaves out reads as 0."""
    if sampler.kind not in (_TOP_K, _TOP_P):
        return GREEDY
    return Sampling(sampler.heat or 1, sampler.k, sampler.p or 1)


def read_metadata(content: bytes) -> Metadata:
    decode_error = require("google.protobuf.message").DecodeError
    try:
        message = _message_class().FromString(content)
        sampling = _sampling(message.sampler)
    except (decode_error, InputError) as error:
        raise ModelError(f"the model's metadata is damaged: {error}") from None
    roles = message.roles
    by_role = {"system": roles.system, "user": roles.user, "assistant": roles.model}
    return Metadata(
        start=_tokens(message.start),
        stops=[tokens for stop in message.stops if (tokens := _tokens(stop))],
        banned=list(message.banned.ids),
        sampling=sampling,
        template=message.template,
        affixes={role: (affix.prefix, affix.suffix) for role, affix in by_role.items()},
    )
