"""Several methods' results, side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

LARGEST_PANEL, SMALLEST_PANEL, CAPTION_HEIGHT = 640, 256, 22


@dataclass(frozen=True)
class Comparison:
    figures: dict[str, dict[str, float]]  # by method, then by measure
    samples: dict[str, np.ndarray]  # what each made of one input; the first sets the brightness
    note: str = ""  # what the figures rest on

    def table(self) -> str:
        """The figures in Markdown."""
        rows = [["Method", *next(iter(self.figures.values()))]]
        rows += [[name, *map(_figure, row.values())] for name, row in self.figures.items()]
        return markdown_table(rows)

    def picture(self) -> np.ndarray:
        """The samples as captioned panels of one uint8 image."""
        white = max(float(np.quantile(next(iter(self.samples.values())), 0.999)), 1e-6)
        panels = [_panel(name, sample / white) for name, sample in self.samples.items()]
        across = math.ceil(len(panels) / math.ceil(len(panels) / 4))
        panels += [np.zeros_like(panels[0])] * (-len(panels) % across)
        return np.block([panels[first : first + across] for first in range(0, len(panels), across)])


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _figure(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:.{3 if abs(value) < 1 else 2}f}"


def _panel(caption: str, image: np.ndarray) -> np.ndarray:
    pixels = np.rint(image[:LARGEST_PANEL, :LARGEST_PANEL].clip(0, 1) * 255).astype(np.uint8)
    margin = max(SMALLEST_PANEL - pixels.shape[1], 0) + 4
    panel = np.pad(pixels, ((CAPTION_HEIGHT, 0), (0, margin)))
    cv2.putText(panel, caption, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255, 1, cv2.LINE_AA)
    return panel
