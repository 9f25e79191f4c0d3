"""The learned median filter against the classic adaptive one built on OpenCV, on one thread."""

from functools import partial

import click
import cv2
import numpy as np
from timing import median_seconds, print_header, print_row

from radar_despeckle.evaluation.gpr.roads import grey_slices
from radar_despeckle.gpr.median_filter import ClassicMedian, LearnedMedian
from radar_despeckle.gpr.simulator.noise import NOISES, add_noise


def opencv_classic(image: np.ndarray) -> np.ndarray:
    """Windows of 3, 5 and 7, all in OpenCV, and no larger one once every pixel has settled."""
    output, growing = image.copy(), np.full(image.shape, 255, np.uint8)
    for side in (3, 5, 7):
        square = np.ones((side, side), np.uint8)
        low, high = cv2.erode(image, square), cv2.dilate(image, square)
        median = cv2.medianBlur(image, side)
        settled = growing & cv2.compare(low, median, cv2.CMP_LT)
        settled &= cv2.compare(median, high, cv2.CMP_LT)
        extreme = cv2.compare(image, low, cv2.CMP_EQ) | cv2.compare(image, high, cv2.CMP_EQ)
        cv2.copyTo(median, settled & extreme, output)
        growing ^= settled
        if not cv2.countNonZero(growing):
            break
    return cv2.copyTo(median, growing, output)


@click.command(help=__doc__)
@click.option("--side", default=512, help="Of the slices, which are cut or repeated to fit.")
def main(side: int) -> None:
    cv2.setNumThreads(1)
    rng, learned = np.random.default_rng(0), LearnedMedian()
    slices = [np.pad(s, (0, max(side - 512, 0)), "symmetric") for s in grey_slices("test", 8)]
    print_header("Noise", "Classic on OpenCV", "Learned", "Times as fast", "On the worst slice")
    for noise in (*NOISES, None):
        rows = []
        for clean in (image[:side, :side].copy() for image in slices):
            image = add_noise(clean, noise, rng) if noise else clean
            if not (opencv_classic(image) == ClassicMedian()(image))[3:-3, 3:-3].all():
                raise SystemExit("the peer is not the classic filter")
            jobs = [partial(opencv_classic, image), partial(learned, image)]
            rows.append(median_seconds(*jobs, rounds=2, repeats=10))
        peer, ours = 1e3 * np.mean(rows, axis=0)
        ratios = peer / ours, min(theirs / own for theirs, own in rows)
        print_row(noise or "none", f"{peer:.2f} ms", f"{ours:.2f} ms", *np.round(ratios, 1))


if __name__ == "__main__":
    main()
