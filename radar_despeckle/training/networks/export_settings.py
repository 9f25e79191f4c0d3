"""The settings of `export`. Reading them does not import torch."""

from typing import Literal

from pydantic import Field

from radar_despeckle.pixels import MAX_SIDE
from radar_despeckle.settings import Settings


class ExportSettings(Settings):
    rows: int = Field(default=576, ge=16, le=MAX_SIDE, description="Range bins, or image rows.")
    columns: int = Field(default=400, ge=16, le=MAX_SIDE, description="Spokes, or image columns.")
    layout: Literal["auto", "polar", "image"] = Field(
        default="auto",
        description="Whether columns wrap round. auto: polar, but for models spnet and dggnet.",
    )
    edges_only: bool = Field(
        default=False, description="Leave out DGGNet's image decoder, which edges do not need."
    )
