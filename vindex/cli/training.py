"""Commands for training and evaluating grounders."""

from pathlib import Path

import click

from vindex.cli.output import print_json, say
from vindex.cli.shared_options import device_option
from vindex.models.backbone import CLIP_MODEL

_EXISTING = click.Path(exists=True, path_type=Path)
_NEW = click.Path(path_type=Path)


@click.command()
@click.argument("config")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=_NEW,
    required=True,
    help="Where the weights go. An interrupted run resumes from here.",
)
@click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change one setting, as in model.slots=6. Repeatable.",
)
@device_option
def train(config: str, output: Path, overrides: tuple[str, ...], device: str | None) -> None:
    """Train or fine-tune the model that places moments.

    CONFIG is a TOML file, or one that comes with vindex: qvhighlights, charades-sta,
    activitynet-captions, fine-tune or default.
    """
    from vindex.training import recipe, run

    run.train(recipe.read(config, overrides), output, device, say)


@click.command()
@click.argument("videos", type=_EXISTING)
@click.argument("truth", type=_EXISTING)
@click.option("-o", "--output", metavar="DIR", type=_NEW, required=True)
@click.option("--model", metavar="NAME", default=CLIP_MODEL, show_default=True)
@click.option(
    "--clip-length",
    metavar="SECONDS",
    type=click.IntRange(1),
    default=2,
    show_default=True,
    help="Seconds for each row.",
)
@device_option
def features(
    videos: Path, truth: Path, output: Path, model: str, clip_length: int, device: str | None
) -> None:
    """Extract video and word-level text features for training."""
    from vindex.training.features import extract

    extract(videos, truth, output, model, clip_length, device, say)


@click.command()
@click.argument("model", type=_EXISTING)
@click.argument("truth", type=_EXISTING)
@click.option("-o", "--output", metavar="FILE", type=_NEW, required=True)
@click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change where the features are, as in data.text=DIR.",
)
def predict(model: Path, truth: Path, output: Path, overrides: tuple[str, ...]) -> None:
    """Write a trained model's answers in the QVHighlights submission format."""
    from vindex.training.predict import write_predictions

    say(f"Wrote {write_predictions(model, truth, output, overrides):,} predictions to {output}.")


@click.command("eval")
@click.argument("predictions", type=_EXISTING)
@click.argument("truth", type=_EXISTING)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(predictions: Path, truth: Path, as_json: bool) -> None:
    """Score QVHighlights-format predictions, under the official metric names."""
    from vindex.training.evaluation import evaluate_files

    figures = evaluate_files(predictions, truth)
    if as_json:
        print_json(figures)
    else:
        for name, value in figures.items():
            click.echo(f"{name:22} {value:6.2f}")
