"""GDAL's virtual raster, which opens a folder of tiles as one layer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import XMLGenerator

import numpy as np
from rasterio.crs import CRS

from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.formats.maps.geotiff import transform_of
from radar_despeckle.gpr.swath import Window


def write_vrt(path: Path, tiles: Mapping[str, Window], crs: CRS, names: Sequence[str]) -> None:
    """Join tiles, which lie beside `path` on one grid and have a band for each of `names`."""
    first = next(iter(tiles.values()))
    cells = np.array([first.to_cells(tile.to_map(0, 0)) for tile in tiles.values()]).round()
    columns, rows = cells.real.astype(int), cells.imag.astype(int)
    whole = first.part(
        rows.min(), columns.min(), np.ptp(rows) + first.rows, np.ptp(columns) + first.columns
    )
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8") as file:
        xml = XMLGenerator(file, "utf-8", short_empty_elements=True)

        def begin(tag: str, **attributes: object) -> None:
            xml.startElement(tag, {k: str(v) for k, v in attributes.items()})  # type: ignore[arg-type]

        def element(tag: str, text: object = "", **attributes: object) -> None:
            begin(tag, **attributes)
            xml.characters(str(text))
            xml.endElement(tag)

        size = {"xSize": first.columns, "ySize": first.rows}
        begin("VRTDataset", rasterXSize=whole.columns, rasterYSize=whole.rows)
        element("SRS", crs.to_wkt())
        element("GeoTransform", ", ".join(map(str, transform_of(whole))))
        for band, name in enumerate(names, 1):
            begin("VRTRasterBand", dataType="Float32", band=band)
            element("Description", name)
            element("NoDataValue", "nan")
            for tile, row, column in zip(tiles, rows, columns, strict=True):
                begin("SimpleSource")
                element("SourceFilename", tile, relativeToVRT=1)
                element("SourceBand", band)
                element("SrcRect", xOff=0, yOff=0, **size)
                element("DstRect", xOff=column - columns.min(), yOff=row - rows.min(), **size)
                xml.endElement("SimpleSource")
            xml.endElement("VRTRasterBand")
        xml.endElement("VRTDataset")
