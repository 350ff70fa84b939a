"""The command line: one command for each stage of the recipe."""

import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from .calibration import fit_calibration
from .dataset import Source
from .detection import write_maps
from .distillation import Design, distil
from .drawings import KINDS, write_drawings
from .images import list_images
from .large_file import is_large_model, load_large_model
from .live_labels import Tuition
from .mending import mend
from .model_file import Model, load_model, save_model
from .ranges import write_ranges
from .targets import write_lines, write_targets
from .terms import terms_of
from .training import Run


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be 1 or more")
    return int(text)


def run_of(options: Namespace) -> Run:
    return Run(
        steps=options.steps,
        batch=options.batch,
        crop=options.crop,
        seed=options.seed,
        device=torch.device(options.device),
        checkpoint=options.out.with_suffix(".checkpoint"),
        checkpoint_every=options.checkpoint_every,
    )


def with_shares(sources: list[Source]) -> list[Source]:
    if not all(source.share > 0 for source in sources):
        raise ValueError("a source's share must be more than 0")
    return sources


def sources_of(options: Namespace) -> list[Source]:
    return with_shares([Source(Path(i), (Path(maps),), float(s)) for i, maps, s in options.source])


def tuition_of(options: Namespace) -> Tuition | None:
    if bool(options.teacher) != bool(options.photographs):
        raise ValueError("--teacher and --photographs go together")
    if not options.teacher:
        return None
    photographs = [Source(Path(images), (), float(share)) for images, share in options.photographs]
    return Tuition(load_large_model(options.teacher), with_shares(photographs), options.blended)


def model_of(options: Namespace) -> Model:
    path = options.model
    return load_large_model(path) if is_large_model(path) else load_model(path)


def run_targets(options: Namespace) -> None:
    write_targets(options.ground_truth, options.out, centred=options.centred)


def run_trace(options: Namespace) -> None:
    write_lines(options.maps, options.least, options.out)


def run_draw(options: Namespace) -> None:
    write_drawings(options.out, options.count, options.side, options.seed, options.kind)


def run_teach(options: Namespace) -> None:
    # Importing transformers takes seconds, which only the commands with an encoder need spend.
    from .fine_tuning import fine_tune
    from .teacher import save_teacher

    targets = {name: Path(folder) for name, folder in options.output}
    run = run_of(options)
    teacher = fine_tune(options.encoder, options.encoder_rate, options.images, targets, run)
    save_teacher(teacher, options.out)


def run_label(options: Namespace) -> None:
    from .labelling import label, load_labeller

    images, device = list_images(*options.images), torch.device(options.device)
    teachers = [load_labeller(path, device) for path in options.teachers]
    label(
        teachers,
        images,
        options.out,
        device,
        options.longest_side,
        mirror=not options.no_mirror,
        with_features=not options.no_features,
    )


def run_outline(options: Namespace) -> None:
    from .outlines import outline

    images, device = list_images(*options.images), torch.device(options.device)
    outline(options.model, images, options.clicks, options.out, device)


def run_instances(options: Namespace) -> None:
    from .instances import label_instances

    images, device = list_images(*options.images), torch.device(options.device)
    label_instances(options.detector, options.segmenter, images, options.out, device)


def run_selection(options: Namespace) -> None:
    from .selection import fit_selection, gather_targets, write_weights

    random = np.random.default_rng(options.seed)
    targets = gather_targets(options.source, options.drawings, random)
    write_weights(options.out, fit_selection(targets, options.passes, options.steps, random))


def run_distil(options: Namespace) -> None:
    design = Design(
        widths=options.widths,
        blocks=options.blocks,
        rate=options.rate,
        weight_decay=options.weight_decay,
        odds=options.odds,
        feature_weight=options.feature_weight if options.features or options.teacher else 0.0,
        steadiness_weight=options.steadiness_weight,
    )
    start = load_model(options.start) if options.start else None
    sources, tuition, run = sources_of(options), tuition_of(options), run_of(options)
    save_model(distil(sources, options.features, tuition, design, run, start), options.out)


def run_distil_large(options: Namespace) -> None:
    from .large_distillation import distil_large

    sources, run = sources_of(options), run_of(options)
    model = distil_large(options.encoder, options.encoder_rate, options.odds, sources, run)
    save_model(model, options.out)


def run_mend(options: Namespace) -> None:
    photographs = [Source(folder, ()) for folder in options.images]
    drawings = [Source(folder / "images", (folder / "targets",)) for folder in options.drawings]
    save_model(mend(load_model(options.model), photographs, drawings, run_of(options)), options.out)


def run_calibrate(options: Namespace) -> None:
    model = model_of(options)
    calibration = fit_calibration(model, list_images(options.images), options.targets)
    thresholds = {name: float(value) for name, value in options.threshold}
    if not all(0 < value < 1 for value in thresholds.values()):
        raise ValueError("a threshold must lie between 0 and 1")
    terms = {"terms": terms_of(options.terms)} if options.terms else {}
    model = replace(
        model,
        calibration=calibration,
        thresholds=thresholds,
        training=model.training | terms,
        reduces=options.reduces,
        drops_flanks=True,
    )
    save_model(model, options.out)


def run_ranges(options: Namespace) -> None:
    write_ranges(options.model, options.images, options.count, options.out)


def run_detect(options: Namespace) -> None:
    images = list_images(*options.images)
    write_maps(model_of(options), images, options.out, torch.device(options.device))


def add_device(command: ArgumentParser) -> None:
    default = "cuda" if torch.cuda.is_available() else "cpu"
    command.add_argument("--device", choices=["cpu", "cuda"], default=default)


def add_sources(command: ArgumentParser) -> None:
    command.add_argument(
        "--source", nargs=3, action="append", required=True, metavar=("IMAGES", "MAPS", "SHARE")
    )


def add_odds(command: ArgumentParser) -> None:
    command.add_argument("--odds", type=float, default=4.0, help="a factor on the targets' odds")


def add_run(command: ArgumentParser, *, steps: int, batch: int, crop: int) -> None:
    command.add_argument("--steps", type=positive, default=steps)
    command.add_argument("--batch", type=positive, default=batch, help="crops in a step")
    command.add_argument("--crop", type=positive, default=crop, help="a crop's side")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--checkpoint-every", type=positive, default=steps // 4, metavar="STEPS")
    add_device(command)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m recipe", description="Trains Damascene's networks.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, run: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--out", type=Path, required=True)
        command.set_defaults(run=run)
        return command

    command = add_command("targets", run_targets, "turn ground truth into maps to learn from")
    command.add_argument("ground_truth", type=Path, help="a folder of BSDS .mat files or PNG edges")
    command.add_argument("--centred", action="store_true", help="lines run through pixel centres")

    command = add_command("trace", run_trace, "turn a teacher's maps into lines of ground truth")
    command.add_argument("maps", type=Path)
    command.add_argument("--least", type=float, default=0.1, help="the faintest value of a line")

    command = add_command("draw", run_draw, "generate drawings and their targets")
    command.add_argument("--count", type=positive, default=1000)
    command.add_argument("--side", type=positive, default=320)
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--kind", choices=KINDS, default=KINDS[0])

    command = add_command("teach", run_teach, "fine-tune a pretrained encoder into a teacher")
    command.add_argument("encoder", help="a DINOv2 or SAM 2 model's name on the hub, or its folder")
    command.add_argument("images", type=Path)
    command.add_argument(
        "--output", nargs=2, action="append", required=True, metavar=("NAME", "TARGETS")
    )
    command.add_argument("--encoder-rate", type=float, default=2e-5)
    add_run(command, steps=1600, batch=8, crop=320)

    command = add_command("label", run_label, "write the teachers' mean maps of photographs")
    command.add_argument("images", type=Path, nargs="+")
    command.add_argument("--teachers", type=Path, nargs="+", required=True)
    command.add_argument("--longest-side", type=positive, help="reduce larger images to this")
    command.add_argument("--no-mirror", action="store_true", help="skip the mirror images")
    command.add_argument("--no-features", action="store_true", help="write only the maps")
    add_device(command)

    command = add_command("outline", run_outline, "write the outlines of SAM 2's masks as maps")
    command.add_argument("model", help="a SAM 2 model's name on the hub, or its folder")
    command.add_argument("images", type=Path, nargs="+")
    command.add_argument("--clicks", type=positive, default=12, help="along each side of an image")
    add_device(command)

    command = add_command("instances", run_instances, "write the objects of photographs as labels")
    command.add_argument("detector", help="a DETR model's name on the hub, or its folder")
    command.add_argument("segmenter", help="a SAM 2 model's name, or its folder")
    command.add_argument("images", type=Path, nargs="+")
    add_device(command)

    command = add_command("selection", run_selection, "fit the weights of Hierarchy.select")
    command.add_argument(
        "--source", nargs=2, type=Path, action="append", default=[], metavar=("IMAGES", "LABELS")
    )
    command.add_argument("--drawings", type=int, default=250)
    command.add_argument("--passes", type=positive, default=3)
    command.add_argument("--steps", type=positive, default=6000, help="for each round")
    command.add_argument("--seed", type=int, default=0)

    command = add_command("distil", run_distil, "train a student and write it in format 3")
    add_sources(command)
    taught = command.add_mutually_exclusive_group()
    taught.add_argument("--features", type=Path, help="the folder of that name that label wrote")
    taught.add_argument("--teacher", type=Path, help="a large student, which labels every crop")
    command.add_argument(
        "--photographs", nargs=2, action="append", metavar=("IMAGES", "SHARE"), help="for --teacher"
    )
    command.add_argument("--blended", type=float, default=0.5, help="the share of mixup's crops")
    command.add_argument("--feature-weight", type=float, default=0.12)
    command.add_argument("--steadiness-weight", type=float, default=1.0)
    command.add_argument("--from", dest="start", type=Path, help="a student to begin with")
    command.add_argument("--widths", type=int, nargs="+", default=[32, 96, 160, 192, 128])
    command.add_argument("--blocks", type=int, nargs="+", default=[0, 1, 2, 2, 1])
    command.add_argument("--rate", type=float, default=3e-3)
    command.add_argument("--weight-decay", type=float, default=0.1)
    add_odds(command)
    add_run(command, steps=44000, batch=32, crop=320)

    command = add_command("distil-large", run_distil_large, "train a transformer as the student")
    command.add_argument("encoder", help="a DINOv2 model's name on the hub, or its folder")
    add_sources(command)
    command.add_argument("--encoder-rate", type=float, default=4e-5)
    add_odds(command)
    add_run(command, steps=8000, batch=16, crop=320)

    command = add_command("mend", run_mend, "remove a model's false lines at borders and rims")
    command.add_argument("model", type=Path)
    command.add_argument("images", type=Path, nargs="+", help="photographs whose maps are to stay")
    command.add_argument("--drawings", type=Path, nargs="+", required=True, help="from draw")
    add_run(command, steps=1200, batch=16, crop=320)

    command = add_command("calibrate", run_calibrate, "fit a model's calibration to ground truth")
    command.add_argument("model", type=Path)
    command.add_argument("images", type=Path)
    command.add_argument("targets", type=Path)
    command.add_argument(
        "--threshold", nargs=2, action="append", default=[], metavar=("MAP", "VALUE")
    )
    command.add_argument(
        "--reduces", action="store_true", help="have a camera's photograph reduced by default"
    )
    command.add_argument("--terms", metavar="NAME", help="record this model's rows of terms.md")

    command = add_command("ranges", run_ranges, "measure a student's ranges for the CPU's integers")
    command.add_argument("model", type=Path)
    command.add_argument("images", type=Path, nargs="+")
    command.add_argument("--count", type=positive, default=50, help="images from each folder")

    command = add_command("detect", run_detect, "write a model's maps and logits")
    command.add_argument("model", type=Path)
    command.add_argument("images", type=Path, nargs="+")
    # The engine is compared with these values, and a GPU rounds its convolutions more coarsely.
    command.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        options.run(options)
    except (OSError, ValueError) as error:
        sys.exit(f"recipe: {error}")
