"""How often the permittivity of a simulated road is estimated, and how well, by antenna height.

The roads are 15 to 40 m long, with permittivities from 4 to 12. Every fourth is surveyed with the
22-channel array, and the others with one channel. Nothing is given.
"""

from dataclasses import replace

import click
import numpy as np
from timing import print_header, print_row

from radar_despeckle.gpr.imaging.permittivity import ground_of_lines
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.gpr.simulator import Array, Drive, random_road, record


@click.command(help=__doc__)
@click.option("--roads", default=20)
@click.option("--seed", default=9000)
def main(roads: int, seed: int) -> None:
    print_header(
        "Antennas up",
        "Estimated",
        "Within 15%",
        "Within the error given",
        "Worst",
        "Height's median error",
        "Its worst",
    )
    for row, height in enumerate((0.0, 0.05, 0.1, 0.2, 0.3, 0.5)):
        errors, covered, misses = [], 0, []
        for number in range(seed + row * roads, seed + (row + 1) * roads):
            rng = np.random.default_rng(number)
            length, truth = rng.uniform(15, 40), rng.uniform(4, 12)
            road = replace(random_road(length, number), permittivity=truth)
            array = Array(channels=1 if number % 4 else 22, height=height)
            line = record(road, Drive(((0, 0), (2, length))), array, seed=number).line
            ground = ground_of_lines([line], ImagingSettings(), 16)
            misses.append(100 * abs(ground.antenna_height - height))
            if ground.permittivity_error:
                errors.append(ground.permittivity / truth - 1)
                covered += abs(ground.permittivity - truth) <= ground.permittivity_error
        print_row(
            f"{height:g} m",
            f"{len(errors)} of {roads}",
            str(sum(abs(error) <= 0.15 for error in errors)),
            str(covered),
            f"{max(errors, key=abs):+.0%}" if errors else "",
            f"{np.median(misses):.1f} cm",
            f"{max(misses):.1f} cm",
        )


if __name__ == "__main__":
    main()
