"""`medpodium score`: folders of masks against a folder of references."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from medpodium.cli.terminal import (
    MOST_DEFAULT_CORES,
    default_cores,
    plain_errors,
    progress_bar,
    quick_imports,
    require_writable,
)
from medpodium.config.metrics import DEFAULT_MASK_METRICS, MASK, PIXEL_COUNTS
from medpodium.io.errors import InputError

_OTHER_METRICS = [name for name in (*MASK, *PIXEL_COUNTS) if name not in DEFAULT_MASK_METRICS]


def score(
    reference: Annotated[
        Path, Argument(metavar="REFERENCE_DIR", help="The true masks, at any depth.")
    ],
    predictions: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]PREDICTION_DIR...",
            help="One folder for each method, which takes the folder's name unless given one.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where scores.csv and summary.csv go.")],
    labels: Annotated[
        str | None,
        Option(metavar="1,2", help="The labels to score. By default, all that any reference has."),
    ] = None,
    region: Annotated[
        list[str] | None,
        Option(metavar="NAME=1,2", help="Score these labels as one. May be repeated."),
    ] = None,
    metrics: Annotated[
        str | None,
        Option(
            metavar="dice,hd95",
            help=f"By default {', '.join(DEFAULT_MASK_METRICS)}. "
            f"There are also {', '.join(_OTHER_METRICS)}.",
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(metavar="MM", help="The tolerance of surface_dice; in pixels for pictures."),
    ] = None,
    cores: Annotated[
        int | None,
        Option(metavar="N", min=1, help=f"By default all, up to {MOST_DEFAULT_CORES}."),
    ] = None,
) -> None:
    """Score folders of 2-D or 3-D masks against the true ones."""
    with plain_errors():
        # NumPy would start a thread on every core for matrix products, which scoring has none of.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with quick_imports():
            from medpodium.cli.score_summary import show_summary
            from medpodium.io.tables import write_table
            from medpodium.score.folders import score_folders

        methods, regions = _methods(predictions), _regions(region or [])
        require_writable(out)
        with progress_bar("Scoring") as progress:
            result = score_folders(
                reference,
                methods,
                labels=None if labels is None else _numbers(labels, "--labels"),
                metrics=_metrics(metrics, tolerance),
                regions=regions,
                tolerance=tolerance,
                cores=cores or default_cores(),
                progress=progress,
            )
        write_table(result.scores, out / "scores.csv")
        write_table(result.summary, out / "summary.csv")
        show_summary(result, out)


def _methods(arguments: list[str]) -> dict[str, Path]:
    from medpodium.score.folders import method_name

    methods: dict[str, Path] = {}
    taken: set[str] = set()
    for argument in arguments:
        name, equals, folder = argument.partition("=")
        if not (equals and folder) or os.sep in name or Path(argument).is_dir():
            name, folder = method_name(argument), argument
        _require_plain_name(name, f"Give {folder} another with NAME=DIR.")
        if name.casefold() in taken:
            raise InputError(f"Two methods are named '{name}'. Tell them apart with NAME=DIR.")
        taken.add(name.casefold())
        # The shell leaves a tilde alone after NAME=.
        methods[name] = Path(os.path.expanduser(folder))  # noqa: PTH111
    return methods


def _regions(arguments: list[str]) -> dict[str, list[int]]:
    regions: dict[str, list[int]] = {}
    for argument in arguments:
        name, equals, members = argument.rpartition("=")
        if not equals:
            raise InputError(f"--region takes a name and labels, as in core=1,3, not '{argument}'.")
        _require_plain_name(name, "Give the region another.")
        if name in regions:
            raise InputError(f"Two regions are named '{name}'.")
        regions[name] = _numbers(members, "--region")
    return regions


def _require_plain_name(name: str, advice: str) -> None:
    """Refuse a name that a spreadsheet would run as a formula, or that cannot be shown."""
    if not name.strip() or name.lstrip()[0] in "=+-@" or not name.isprintable():
        raise InputError(f"The name {name!r} would not stay text in a table. {advice}")


def _numbers(text: str, option: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers, as in 1,2,3, not '{text}'.") from None


def _metrics(text: str | None, tolerance: float | None) -> list[str]:
    if text is None:
        return [*DEFAULT_MASK_METRICS, *(["surface_dice"] if tolerance is not None else [])]
    return [word.strip().lower() for word in text.split(",")]
