"""Raw, despeckled and edge images side by side, for people to look at."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output

PANEL = 640
_RADAR_WHITE = 140 / 255  # few echoes are stronger; all but the edges share it, to be fair


def side_by_side(images: Mapping[str, np.ndarray], full_scale: float) -> np.ndarray:
    """One 8-bit picture of Cartesian images, by their labels."""
    panels = []
    for label, image in images.items():
        white = 1.0 if label == "edges" else _RADAR_WHITE
        small = cv2.resize(image.astype(np.float32), (PANEL, PANEL), interpolation=cv2.INTER_AREA)
        panel = cv2.convertScaleAbs(np.maximum(small, 0), alpha=255 / (white * full_scale))
        cv2.putText(panel, label, (12, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2, cv2.LINE_AA)
        panels.append(panel)
    return np.hstack(panels)


def write_video(output: Path, pictures: Iterable[np.ndarray], rate: float, stage_in: Path) -> None:
    """`side_by_side` pictures as MPEG-4."""
    with atomic_output(output, stage_in) as draft, ExitStack() as stack:
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(draft), cv2.CAP_FFMPEG, codec, rate, (3 * PANEL, PANEL), False)
        stack.callback(writer.release)
        if not writer.isOpened():
            raise RadarError(f"cannot write {output}: OpenCV has no MPEG-4 encoder here")
        written = 0
        for picture in pictures:
            writer.write(picture)
            written += 1
        writer.release()
        check = cv2.VideoCapture(str(draft))  # the writer says nothing when the disk is full
        stack.callback(check.release)
        if not written or check.get(cv2.CAP_PROP_FRAME_COUNT) != written:
            with draft.open("ab") as file:  # if so, this fails too, and says why
                file.write(bytes(2**20))
            raise RadarError(
                f"cannot write {output}: {written} pictures did not make a whole video"
            )
