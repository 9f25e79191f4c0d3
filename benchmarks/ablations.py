"""Both papers' ablations at a small size, and the Otsu prior over three seeds.

python benchmarks/ablations.py TRAINING_IMAGES TEST_IMAGES
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import print_header, print_row

from radar_despeckle import Despeckler
from radar_despeckle.evaluation.clean_images import read_clean_images
from radar_despeckle.evaluation.metrics import psnr, ssim
from radar_despeckle.evaluation.settings import SpeckleSettings
from radar_despeckle.evaluation.trial import speckled_trial
from radar_despeckle.training.networks.recipe import RunSettings, load_recipe
from radar_despeckle.training.networks.speckled_images import SpeckledImages
from radar_despeckle.training.networks.trainer import Trainer

CHANGES = {
    "spnet-small": [
        *({"prior": prior, "seed": s} for s in range(3) for prior in ("both", "none", "regions")),
        {"prior": "masked"},
        *({"without": blocks} for blocks in ("rcab", "context", "cbam", "rcab context cbam")),
        {"tv_summed": True},
        {"tv_weight": 0.0, "beta_weight": 0.0},
    ],
    "dggnet-small": [
        {},
        *({"without": block} for block in ("context", "gradient", "attention")),
        {"ftv_weight": 0.0},
    ],
}


def main(training: Path, test: Path) -> None:
    images = read_clean_images(training)
    print_header("Recipe", "Change", "PSNR at 4 looks", "SSIM")
    for name, changes in CHANGES.items():
        noise = SpeckleSettings(spread=load_recipe(name).examples.correlated)
        pairs = speckled_trial(test, noise).pairs[::4]
        for change in changes:
            trainer = Trainer(load_recipe(name, **change), RunSettings())
            trainer.run(SpeckledImages(images, trainer.recipe.examples))
            with tempfile.TemporaryDirectory() as folder:
                trainer.save_model(Path(folder, "model"))
                despeckle = Despeckler("image", Path(folder, "model"))
            results = [(despeckle(noisy).clip(0, 1), clean) for noisy, clean in pairs]
            means = np.mean([(psnr(*result), ssim(*result)) for result in results], 0)
            print_row(name, change or "none", f"{means[0]:.2f}", f"{means[1]:.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
