"""Opening a model."""

import itertools
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from plait import _native
from plait.bundle import is_bundle, member_source
from plait.errors import ModelError
from plait.settings import StrPath, Value, native_options
from plait.signature import Report, Session, Signature
from plait.tensor import Array, Tensor, from_bytes

# The files of an nnpackage, or of an ONNX model that has several, by their paths in its folder.
Package: TypeAlias = dict[str, bytes]
# A signature's key, and the tensors that were chosen as its outputs.
Choice: TypeAlias = tuple[bytes | None, tuple[int, ...]]
State: TypeAlias = "tuple[bytes | Package, _native.Options, bool, *tuple[Choice, ...]]"
_MANIFEST = "metadata/MANIFEST"


class Operator(NamedTuple):
    """An operator of the file. Its operands are tensors' indices, with -1 for an absent input."""

    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def backends(
    *, config: StrPath | None = None, settings: Mapping[str, Value] | None = None, **runtime: Value
) -> list[Report]:
    """Every plugin found, with its device or why it has none. The arguments are as for a Model."""
    report = _native.report_backends(native_options(config, settings, runtime))
    return list(json.loads(report)["backends"])


class Model(Signature):
    """A model with its own state. To call it is to run its main subgraph.

    Args:
        source: The path of a .tflite, .circle or .onnx file or an nnpackage, or a file's content.
        member: The model to use, if that path is of a .task, a .litertlm or a zip.
        config: The path of an INI file.
        settings: Values by "section.key", such as {"ops.ADD": "reference"}.
        float_io: Quantise float inputs and dequantise outputs, where those are quantised.
        outputs: Tensors to give in place of the model's outputs, as for `choose_outputs`.
        **runtime: Keys of [runtime], such as threads=2 or backends=["acl_cl", "cpu"].
    """

    def __init__(
        self,
        source: StrPath | bytes | bytearray | memoryview,
        *,
        member: str | None = None,
        config: StrPath | None = None,
        settings: Mapping[str, Value] | None = None,
        float_io: bool = False,
        outputs: Iterable[int | str] | int | str | None = None,
        **runtime: Value,
    ) -> None:
        if isinstance(source, str | os.PathLike):
            Path(source).stat()  # So that a missing file raises FileNotFoundError.
            opened: Path | bytes = Path(source).absolute()
        else:
            opened = source if type(source) is bytes else bytes(memoryview(source))
        self._open(opened, native_options(config, settings, runtime), float_io, member=member)
        if outputs is not None:
            self.choose_outputs(outputs)

    def _open(
        self,
        source: Path | bytes,
        options: "_native.Options",
        float_io: bool,
        extension: "_native.Extension | None" = None,
        member: str | None = None,
    ) -> None:
        if isinstance(source, Path) and (member is not None or is_bundle(source)):
            given: bytes | _native.Member = member_source(source, member)
        elif member is None:
            given = bytes(source)
        else:
            raise ModelError("a bundle opens only from a path")
        model = _native.open_model(given, isinstance(source, Path), options, extension)
        self._start(source, options, Session(model, float_io))

    def _start(self, source: Path | bytes, options: "_native.Options", session: Session) -> None:
        self._source, self._options, self._model = source, options, session.model
        super().__init__(session, None, 0)

    def __repr__(self) -> str:
        name = str(self._source) if isinstance(self._source, Path) else "from memory"
        return f"<Model {name}: {list(self.inputs)} -> {list(self.outputs)}>"

    def __getstate__(self) -> State:
        """The files travel as they were opened, and state stays behind."""
        source = self._source
        return (
            self._content() if isinstance(source, Path) else source,
            self._options,
            self._session.float_io,
            *self._session.chosen.items(),
        )

    def _content(self) -> bytes | Package:
        files: Package = {}
        for index in itertools.count():
            file = _native.file(self._model, index)
            if file is None:
                break
            files[os.fsdecode(file[0])] = file[1]
        first, *others = files
        if _MANIFEST in files:
            return files
        # An ONNX model comes first, by its whole path, and then the files of its weights.
        return {Path(first).name: files.pop(first), **files} if others else files[first]

    def __setstate__(self, state: State) -> None:
        content, options, float_io, *choices = state
        if isinstance(content, dict):
            self._open_package(content, options, float_io)
        else:
            self._open(content, options, float_io)
        self._choose_again(choices)

    def _choose_again(self, choices: Iterable[Choice]) -> None:
        for key, tensors in choices:
            signature = self if key is None else self.signatures[key.decode(errors="replace")]
            signature.choose_outputs(tensors)

    def _open_package(self, content: Package, options: "_native.Options", float_io: bool) -> None:
        # A package opens only from a folder. An open model outlives its files.
        with tempfile.TemporaryDirectory() as folder:
            for name, data in content.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            self._open(
                Path(folder, "" if _MANIFEST in content else next(iter(content))), options, float_io
            )

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    def clone(self) -> Self:
        """A model on the same weights with fresh state, which can run at the same time."""
        twin = self._on_same_weights()
        twin._choose_again(self._session.chosen.items())
        return twin

    def _on_same_weights(self) -> Self:
        twin = object.__new__(type(self))
        twin._start(self._source, self._options, Session(self._model, self._session.float_io))
        return twin

    @cached_property
    def signatures(self) -> Mapping[str, Signature]:
        """The entry points, by key. They share this model's state."""
        return {
            key.decode(errors="replace"): Signature(self._session, key, subgraph)
            for key, subgraph in _native.signatures(self._model)
        }

    def reset(self) -> None:
        """Puts every variable and table back as it was at first."""
        with self._lock:
            _native.reset(self._entry)

    def cancel(self) -> None:
        """From another thread: makes the run in progress raise CancelledError."""
        _native.cancel(self._session.native)

    def profile(self, on: bool = True) -> None:
        """Starts or stops timing each step. `plan` reports the times."""
        with self._lock:
            _native.profile(self._entry, on)

    def info(self) -> Report:
        """The file's format, signatures, operators and multiply-adds."""
        with self._lock:
            return dict(json.loads(_native.report_model(self._model)))

    def metadata(self, name: str) -> bytes | None:
        """A metadata buffer of the file, such as "TFLITE_METADATA"."""
        return _native.metadata(self._model, name)

    @property
    def subgraph_count(self) -> int:
        return _native.subgraph_count(self._model)

    @property
    def has_state(self) -> bool:
        """Whether a run may depend on earlier ones: by a variable, a table or random numbers."""
        return _native.has_state(self._model)

    def operators(self, subgraph: int = 0) -> list[Operator]:
        operators: list[Operator] = []
        while found := _native.operator(self._model, subgraph, len(operators)):
            name, *operands = found
            operators.append(Operator(name, *(tuple(memoryview(o).cast("i")) for o in operands)))
        return operators

    def tensor(self, index: int, subgraph: int = 0) -> Tensor | None:
        """A tensor as the file declares it, or None if there is no such."""
        native = _native.tensor(self._model, subgraph, index)
        return native and Tensor.from_native(native)

    def tensors(self, subgraph: int = 0) -> list[Tensor]:
        found = (self.tensor(index, subgraph) for index in itertools.count())
        return list(filter(None, itertools.takewhile(bool, found)))

    def constant(self, index: int, subgraph: int = 0) -> Array | None:
        """A copy of a tensor's values, or None if the file holds none."""
        tensor = self.tensor(index, subgraph)
        data = _native.constant(self._model, subgraph, index)
        return None if tensor is None or data is None else from_bytes(tensor, data)
