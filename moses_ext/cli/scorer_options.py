"""The scorer's options, which `fit` and `tune` share."""

from typing import Annotated, Any

import typer

MetricName = Annotated[
    str | None, typer.Option(help="What to tune for: bleu, chrf or chrf++.", show_default="the preset's, else bleu")
]
MaxLengthRatio = Annotated[
    float | None,
    typer.Option(
        help="For chrF, which padding raises: the most characters to write for each one of the references.",
        show_default="1.1",
    ),
]
ScorerKind = Annotated[
    str | None,
    typer.Option(
        help="A network (tlayer:N with N hidden nodes, tdn with one per pair of features, or the grouped gn), "
        "or linear or mert.",
        show_default="tlayer:20",
    ),
]
Criterion = Annotated[
    str | None,
    typer.Option(
        help="Train with the hinge loss on pairs: bw (best against worst), br (best against the rest) or pw (any).",
        show_default="the expected score",
    ),
]
Optimiser = Annotated[str | None, typer.Option(help="For the hinge loss: adam or conjugate.")]
L1 = Annotated[float | None, typer.Option(help="The hinge loss's L1 penalty.", show_default="chosen on held-out lists")]
EarlierWeight = Annotated[
    float | None, typer.Option(help="The weight of earlier iterations' lists; 0 ignores them.", show_default="0.1")
]
Reliability = Annotated[
    bool | None, typer.Option(help="Learn which words and spellings the references confirm.", show_default="on")
]
Groups = Annotated[list[str] | None, typer.Option(metavar="A,B,...", help="A group of features for gn. Repeats.")]
Ignored = Annotated[list[str] | None, typer.Option(help="A feature to hide from the network. Repeats.")]


def _names(option: str) -> list[str]:
    return option.replace(",", " ").split()


def feature_choices(groups: list[str] | None, ignored: list[str] | None) -> dict[str, Any]:
    """The settings that --group and --ignore stand for; None for an option that was not given."""
    return {
        "groups": [_names(group) for group in groups] if groups else None,
        "ignored": _names(",".join(ignored)) if ignored else None,
    }
