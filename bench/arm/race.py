"""Models the cycles of plait and of LiteRT's aarch64 wheel on Arm cores, under qemu."""

import argparse
import hashlib
import os
import pickle
import statistics
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.arm.boards import BOARDS, run_on
from bench.arm.profiles import Cost, Profile, read_trace

HERE = Path(__file__).parent


def in_each_form(networks: str) -> str:
    """For those of `make zoo`."""
    forms = ("float", "dynamic", "int8")
    return " ".join(f"{name}/{form}.tflite" for name in networks.split() for form in forms)


# No kernel or cost may be chosen by looking at the held-out models. One that prompts a change
# moves to the others.
SETS = {
    "tuning": "mobilenet_v1_025_f32 tiny_resnet_f32 face_detection_short_f16 "
    "selfie_segmentation_f16 dtln_stage1_f32 tiny_vww_i8 tiny_resnet_i8 yamnet_i8 mobilenet_v2_i8 "
    "style_predict_u8 tiny_kws_dr bert_dr tiny_vww_f32 face_landmark_f16 ultraface_f32 "
    "face_blendshapes_f16 tiny_kws_i8 tiny_ad_i8 activity_cnn_i8 yunet_i8 movenet_lightning_i8 "
    "mobilenet_v2_u8 dtln_stage2_dr yolox_nano_dr ds_cnn_kws_i16 dtln_lstm_i8 "
    "face_detection_sparse_f16 lyra_encoder_mixed mnist_lstm_f32 pose_landmark_lite_f16 "
    "recommend_rnn_f32 tiny_ad_f32 wake_word_stream_i8 bigru_f32 lstm_f32 tcn_f32 "
    "wake_word_mycroft_i8 yunet_f32 mobilenet_v3_small_f32 bert_int4 bodypix_f32 "
    + in_each_form("mobilenet_v3 tagger"),
    "held-out": "basic_pitch_f32 conformer_f32 hair_segmentation_f32 hand_landmark_full_f16 "
    "keypoint_classifier posenet_i8 ssd_fpnlite_i8 text_sentiment_f32 "
    + in_each_form(
        "generator ghostnet keyword_spotter point_cloud recommender shufflenet text_transformer"
    ),
    # For PRECISION=fast, under which LiteRT fails on ultraface_f32 and hair_segmentation_f32.
    "float": "mobilenet_v1_025_f32 face_detection_short_f16 selfie_segmentation_f16 tiny_vww_f32 "
    "tiny_resnet_f32 face_landmark_f16 mobilenet_v3_small_f32 pose_landmark_lite_f16 yunet_f32 "
    "face_blendshapes_f16 tiny_ad_f32 tcn_f32 face_detection_sparse_f16 hand_landmark_full_f16 "
    "bodypix_f32 ghostnet/float.tflite shufflenet/float.tflite generator/float.tflite "
    "keyword_spotter/float.tflite point_cloud/float.tflite text_transformer/float.tflite",
}


def digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


@dataclass(frozen=True)
class Bench:
    """Profiles are kept in `store`, by the contents of all that they depend on."""

    store: Path
    plugin: Path
    driver: Path
    build: Path
    precision: str

    def folder(self, model: Path) -> Path:
        folder = self.store / "results" / f"{model.parent.name}-{digest(model)}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def file(self, model: Path, core: str, *runtime: Path) -> Path:
        method = [
            *sorted(set(HERE.glob("*.[ch]")) - {HERE / "run_plait.c"}),
            HERE / "requirements.txt",
        ]
        name = f"{core}-{self.precision}-{digest(*method, *runtime)}.pickle"
        return self.folder(model) / name

    def litert(self, models: list[Path], core: str) -> list[Profile]:
        missing = [model for model in models if not self.file(model, core).exists()]
        if missing:
            guest = self.store.resolve() / "guest"
            command = [f"{guest}/usr/bin/python3.11", str(HERE / "run_litert.py"), self.precision]
            command += [str(path) for model in missing for path in (model, self.folder(model))]
            with tempfile.TemporaryDirectory() as work:
                run_on(
                    core,
                    self.plugin,
                    Path(work),
                    command,
                    PYTHONPATH=f"{guest}/site",
                    LD_LIBRARY_PATH=f"{guest}/lib/aarch64-linux-gnu:{guest}/usr/lib/aarch64-linux-gnu",
                    OPENBLAS_NUM_THREADS="1",
                    OPENBLAS_CORETYPE="ARMV8",
                )
                for index, model in enumerate(missing):
                    save(read_trace(Path(work, f"trace.{index}")), self.file(model, core))
        return [load(self.file(model, core)) for model in models]

    def plait(self, model: Path, core: str) -> Profile:
        libraries = self.build / "lib"
        file = self.file(
            model, core, libraries / "libplait.so", *sorted(libraries.glob("plait/*.so"))
        )
        if not file.exists():
            inputs = sorted(self.folder(model).glob("input_*"))
            command = [str(path) for path in (self.driver, model, *inputs)]
            with tempfile.TemporaryDirectory() as work:
                outputs = run_on(
                    core,
                    self.plugin,
                    Path(work),
                    command,
                    LD_LIBRARY_PATH=str(libraries),
                    PLAIT_PRECISION=self.precision,
                )
                profile = read_trace(Path(work, "trace.0"))
            profile.outputs = hashlib.sha256(outputs).hexdigest()[:6]
            save(profile, file)
        return load(file)


def save(profile: Profile, file: Path) -> None:
    partial = file.with_suffix(f".{os.getpid()}")
    partial.write_bytes(pickle.dumps(profile))
    partial.replace(file)


def load(file: Path) -> Profile:
    profile: Profile = pickle.loads(file.read_bytes())
    return profile


def millions(cost: Cost) -> str:
    return f"{cost.issue / 1e6:9.3f}{cost.scoreboard / 1e6:9.3f}"


def print_details(runtime: str, profile: Profile, functions: int, loops: int) -> None:
    first, second = (count // 1000 for count in profile.misses)
    print(f"  {runtime}: {first} k first-level and {second} k second-level misses")
    ranked = sorted(profile.functions.items(), key=lambda item: -item[1].scoreboard)
    for name, cost in ranked[:functions]:
        print(f"  {millions(cost)}{cost.instructions / 1e6:9.3f} M instructions  {name[:90]}")
    for block in profile.hottest[:loops]:
        print(f"  {millions(block.cost())}  {block.runs} runs of a block of {block.function}")
        for cycles, text in block.steps:
            print(f"{cycles / block.runs:16.2f}  {text}")


def print_shares(profiles: list[Profile], count: int) -> None:
    shares: dict[str, float] = defaultdict(float)
    for profile in profiles:
        for name, cost in profile.functions.items():
            shares[name] += cost.scoreboard / profile.total.scoreboard / len(profiles)
    for name in sorted(shares, key=lambda name: -shares[name])[:count]:
        print(f"{shares[name]:8.1%} of plait's scoreboard cycles in the mean model: {name}")


def race(bench: Bench, models: list[Path], core: str, options: argparse.Namespace) -> None:
    theirs = bench.litert(models, core)
    with ThreadPoolExecutor(options.jobs) as pool:
        ours = list(pool.map(lambda model: bench.plait(model, core), models))
    print(
        f"\n{core + ', modelled':26}{'LiteRT, M cycles':>18}{'plait, M cycles':>18}{'speed-up':>18}"
    )
    print(f"{'':26}{'    issue  scoreb.' * 3}  outputs")
    issue, scoreboard = [], []
    for model, litert, plait in zip(models, theirs, ours, strict=True):
        issue.append(litert.total.issue / plait.total.issue)
        scoreboard.append(litert.total.scoreboard / plait.total.scoreboard)
        label = f"{model.parent.name}/{model.stem}".removesuffix("/model")
        print(
            f"{label:26}{millions(litert.total)}{millions(plait.total)}"
            f"{issue[-1]:9.2f}{scoreboard[-1]:9.2f}  {plait.outputs}"
        )
        if options.functions or options.loops:
            print_details("LiteRT", litert, options.functions, options.litert_loops)
            print_details("plait", plait, options.functions, options.loops)
    for name, summary in ("median", statistics.median), ("worst", min):
        print(f"{name:62}{summary(issue):9.2f}{summary(scoreboard):9.2f}", flush=True)
    if len(models) > 1:
        print_shares(ours, 3 * options.functions)


def find_model(name: str, folders: list[Path]) -> Path:
    inside = name if name.endswith(".tflite") else f"{name}/model.tflite"
    for path in Path(name), *(folder / inside for folder in folders):
        if path.is_file():
            return path.resolve()
    raise SystemExit(f"'{name}' is no file, set, or model in {', '.join(map(str, folders))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["tuning"], help="names, files or sets")
    parser.add_argument("--cores", nargs="+", choices=BOARDS, default=list(BOARDS))
    parser.add_argument("--folders", nargs="+", type=Path, required=True)
    for name in "store", "plugin", "driver", "build":
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in "functions", "loops", "litert-loops":
        parser.add_argument(f"--{name}", type=int, default=0, help="how many to list")
    parser.add_argument("--precision", choices=("fp32", "fast"), default="fp32")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    names = [name for wanted in options.models for name in SETS.get(wanted, "").split() or [wanted]]
    models = [find_model(name, options.folders) for name in names]
    bench = Bench(options.store, options.plugin, options.driver, options.build, options.precision)
    for core in options.cores:
        race(bench, models, core, options)


if __name__ == "__main__":
    main()
