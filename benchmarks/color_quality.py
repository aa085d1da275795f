"""The color model against still images' masks, at the masks' size."""

from pathlib import Path

import typer

from mqc.imaging.geometry import Size, resize
from mqc.inference.scorer import Scorer
from mqc.models.model_set import load_models
from mqc.score.metrics import Metrics, measure
from mqc.settings import Settings
from mqc.train.pairs import find_pairs


def main(images: Path, weights: Path | None = None) -> None:
    pairs = find_pairs(images)
    scorer = Scorer(load_models(Settings(color_weights=weights)), lambda number: pairs[number].read()[0], reach=0)
    measured = []
    for pair in pairs:
        picture, mask = pair.read()
        measured.append(measure(resize(scorer.color_maps([picture])[0], Size.of(mask)), mask))
    mean = Metrics.mean(measured)
    print(f"{len(pairs)} images: S-M {mean.s_measure:.4f}, maxF {mean.max_f:.4f}, MAE {mean.mae:.4f}")


if __name__ == "__main__":
    typer.run(main)
