"""The report's axes, scale bars and north arrows, as SVG. None of them holds a user's text."""

import io
from collections.abc import Sequence

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radar_despeckle.formats.maps.page.content import Box, Frame, LaneSection, ListedCrack
from radar_despeckle.formats.maps.page.images import data_url
from radar_despeckle.gpr.mapping.chainage import Leg, evenly
from radar_despeckle.gpr.swath import Bounds, Window

# Inches. Sheets and sections share their margins, so that a section lies under its map.
_WIDTH, _LEFT, _INNER = 9.0, 0.95, 7.4
_TALLEST, _FLATTEST = 6.0, 0.9
_ACROSS = np.radians(40)  # within which a road counts as running across a sheet
_INK, _CRACK, _GRID = "#26303a", "#d1342b", "#8d99a6"
_STYLE = {
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK
    ),
}
_styled = matplotlib.style.context(["default", _STYLE])


@_styled
def track_map(
    lanes: Sequence[np.ndarray],
    sheets: Sequence[Window],
    cracks: Sequence[ListedCrack],
    local: bool,
) -> Frame:
    """North up: the lanes, the numbered sheets and the cracks."""
    outlines = [_corners(sheet) for sheet in sheets]
    west, south, east, north = Bounds.around(np.concatenate(outlines))
    side = 1.1 * max(east - west, north - south)
    rows = int(np.clip(1100 * (north - south) / side, 300, 1100))
    columns = max(round(1100 * (east - west) / side), round(rows * _INNER / 4.2))
    window = Window.centred(complex(west + east, south + north) / 2, side / 1000, rows, columns)
    axes = _map_axes(window, local, top=0.15)

    def drawn(places: np.ndarray) -> np.ndarray:
        cells = window.to_cells(places)
        return np.column_stack([cells.real, cells.imag])

    lines = [drawn(evenly(lane, 2 * window.cell)) for lane in lanes]
    axes.add_collection(LineCollection(lines, colors="#2563a8", linewidths=0.7, label="Lanes"))
    if len(sheets) > 1:
        boxes = [drawn(outline) for outline in outlines]
        axes.add_collection(LineCollection(boxes, colors=_GRID, linewidths=0.5, label="Sheets"))
        every = -(-len(sheets) // 15)
        for number, sheet in list(enumerate(sheets, 1))[::every]:
            edge = sheet.to_map(0, sheet.columns / 2)
            aside = edge + 35j * window.cell * np.exp(1j * sheet.angle)
            at, text_at = drawn(np.array([edge, aside]))
            leader = {"arrowstyle": "-", "color": _GRID, "shrinkA": 0, "shrinkB": 0}
            axes.annotate(str(number), at, text_at, arrowprops=leader, ha="center", va="center")
    if cracks:
        places = drawn(np.array([crack.found.position for crack in cracks]))
        size = 4 if len(cracks) < 100 else 1
        axes.plot(*places.T, "o", color=_CRACK, ms=size, mew=0, label="Cracks", rasterized=True)
    axes.figure.legend(loc="lower right", ncols=3, frameon=False)
    return _frame(axes, window.columns, window.rows)


@_styled
def sheet_frame(window: Window, leg: Leg, span: tuple[float, float], local: bool) -> Frame:
    """Coordinates below and to the left, and chainage above if the road runs across the sheet."""
    axes = _map_axes(window, local, top=0.5)
    marks = _round_values(max(span[0], leg.chainage[0]), min(span[1], leg.chainage[-1]), 10)
    cells = window.to_cells(leg.place(marks))
    if len(marks) > 1 and (np.abs(np.angle(np.diff(cells))) < _ACROSS).all():
        above = axes.secondary_xaxis("top")
        above.set_xticks(cells.real, [_number(mark) for mark in marks])
        above.set_xlabel("Chainage (m)")
    return _frame(axes, window.columns, window.rows)


@_styled
def section_frame(
    section: LaneSection, depth: float, window: Window, leg: Leg, span: tuple[float, float]
) -> Frame:
    """It lies under its place on the sheet, where that has the road running to the right."""
    axes = _axes(_INNER, 0.8, top=0.25, bottom=0.25)
    known = np.clip(span, *leg.chainage[[0, -1]])
    first, last = window.to_cells(leg.place(known)).real
    if last - first > 0.8 * window.columns:
        edges = np.array([-0.5, window.columns - 0.5])
        left, right = known[0] + (edges - first) / (last - first) * np.ptp(known)
        span = min(left, span[0]), max(right, span[1])
    if section.offset is None:
        start, end = (f"E {place.real:.1f} N {place.imag:.1f}" for place in section.ends)
        title, span = f"from {start} to {end}, by metres along it", section.span
    else:
        side = "left" if section.offset <= -0.05 else "right"
        title = f"{abs(section.offset):.1f} m {side}, by chainage (m)"
    axes.set_title(f"Lane {section.lane}, {title}", loc="left", size=8.5, pad=4, y=1)
    axes.set(xlim=span, ylim=(depth, 0), ylabel="Depth (m)")
    marks, depths = _round_values(*span, 10), _round_values(0, depth, 4)
    axes.set_xticks(marks, [_number(mark) for mark in marks])
    axes.set_yticks(depths, [_number(mark) for mark in depths])
    return _frame(axes, section.span[1] - section.span[0], depth, (section.span[0], 0))


@_styled
def crack_counts(cracks: Sequence[ListedCrack], span: tuple[float, float]) -> Frame:
    """Where along the road the cracks gather."""
    axes = _axes(_INNER, 1.0, top=0.25, bottom=0.25)
    step = np.diff(_round_values(*span, 120))[0]
    edges = np.arange(span[0] // step, span[1] // step + 2) * step
    chainages = np.clip([crack.chainage for crack in cracks], *span)
    axes.stairs(np.histogram(chainages, edges)[0], edges, fill=True, color=_CRACK)
    axes.set_title(f"Cracks in each {_number(step)} m, by chainage (m)", loc="left", size=8.5)
    axes.set_xlim(span)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return _frame(axes, 0, 0)


def _axes(width: float, height: float, top: float, bottom: float) -> Axes:
    total = top + height + bottom
    left = _LEFT + (_INNER - width) / 2
    figure = Figure((_WIDTH, total))
    return figure.add_axes((left / _WIDTH, bottom / total, width / _WIDTH, height / total))


def _map_axes(window: Window, local: bool, top: float) -> Axes:
    """Axes in the window's columns and rows, with a grid, a scale bar and a north arrow."""
    inch = max(window.columns / _INNER, window.rows / _TALLEST)  # in cells
    spare = max(_FLATTEST * inch - window.rows, 0) / 2
    axes = _axes(window.columns / inch, (window.rows + 2 * spare) / inch, top, bottom=0.65)
    left, right = -0.5, window.columns - 0.5
    upper, lower = -0.5 - spare, window.rows - 0.5 + spare
    _coordinates(axes, window, (left, right), (lower, upper), inch)
    axes.set(xlim=(left, right), ylim=(lower, upper))

    length = _round_values(0, 0.45 * window.columns * window.cell, 2)[1]
    ends, y = np.array([left, left + length / window.cell]), lower + 0.47 * inch
    axes.plot(ends, [y, y], "-|", color=_INK, lw=1.5, ms=7, clip_on=False)
    axes.text(ends[1] + 0.08 * inch, y, f"{_number(length)} m", va="center")

    centre = complex(right + 0.33 * inch, upper + 0.4 * inch)
    north = -1j * np.exp(1j * window.angle) * inch  # rows count downwards
    arrow = centre + north * np.array([0.12, -0.2 + 0.07j, -0.13, -0.2 - 0.07j])
    axes.fill(arrow.real, arrow.imag, color=_INK, clip_on=False)
    tip = centre + 0.21 * north
    axes.text(tip.real, tip.imag, "N", ha="center", va="center", weight="bold")
    if local:
        axes.text(centre.real, centre.imag + 0.38 * inch, "local", ha="center", size=7.5)
    return axes


def _coordinates(
    axes: Axes, window: Window, xs: tuple[float, float], ys: tuple[float, float], inch: float
) -> None:
    """Each edge is labelled with the coordinate that changes faster along it."""
    sideways = abs(np.sin(window.angle)) > abs(np.cos(window.angle))
    corner, eastwards = complex(window.to_map(ys[0], xs[0])), np.exp(1j * window.angle)
    for axis, limits, far, northing, room in (
        (axes.xaxis, xs, complex(window.to_map(ys[0], xs[1])), sideways, 1.2),
        (axes.yaxis, ys, complex(window.to_map(ys[1], xs[0])), not sideways, 0.45),
    ):
        first, last = (corner.imag, far.imag) if northing else (corner.real, far.real)
        count = max(int(abs(limits[1] - limits[0]) / inch / room), 2)
        values = _round_values(min(first, last), max(first, last), count)
        ticks = limits[0] + (values - first) / (last - first) * (limits[1] - limits[0])
        axis.set_ticks(ticks, [f"{'N' if northing else 'E'} {_number(value)}" for value in values])
        reach = eastwards * (1 if northing else 1j) * 20 * inch * np.array([-1, 1])
        for tick in ticks:
            line = reach + (complex(tick, ys[0]) if axis is axes.xaxis else complex(xs[0], tick))
            axes.plot(line.real, line.imag, color=_GRID, lw=0.4, alpha=0.6)


def _round_values(low: float, high: float, most: int) -> np.ndarray:
    values = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
    slack = (high - low) / 1000
    return values[(values >= low - slack) & (values <= high + slack)]


def _number(value: float) -> str:
    return f"{round(value, 4) + 0:.12g}"


def _corners(window: Window) -> np.ndarray:
    rows, columns = np.array([0, 0, 1, 1, 0]), np.array([0, 1, 1, 0, 0])
    return window.to_map(rows * window.rows - 0.5, columns * window.columns - 0.5)


def _frame(
    axes: Axes, width: float, height: float, corner: tuple[float, float] = (-0.5, -0.5)
) -> Frame:
    """The picture's size and top left corner are in the axes' units."""
    figure, file = axes.get_figure(), io.BytesIO()
    assert isinstance(figure, Figure)
    to_figure = axes.transData + figure.transFigure.inverted()
    corners = np.add(corner, [(0, 0), (width, height)])
    (left, top), (right, bottom) = 100 * to_figure.transform(corners)
    box = Box(left, 100 - top, right - left, top - bottom)
    figure.savefig(file, format="svg", transparent=True, dpi=200, metadata={"Date": None})
    aspect = figure.get_figwidth() / figure.get_figheight()
    return Frame(data_url("image/svg+xml", file.getvalue()), aspect, box)
