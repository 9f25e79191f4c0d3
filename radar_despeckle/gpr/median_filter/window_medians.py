"""Medians of square windows, computed only at the pixels that ask for one.

OpenCV's median covers a whole image, stops at 5 x 5 for floats and knows nothing of no-data. Here
a sorting network runs on 16 chosen pixels at a time, in vector registers.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

WINDOWS = (3, 5, 7)
RADIUS = max(WINDOWS) // 2
_LANES = 16
_DENSE = 10  # of so many adjacent pixels; loading them all is then faster than gathering these
_intrinsic: Any = intrinsic(prefer_literal=True)  # callers leave out the first argument


def replace_by_medians(padded: np.ndarray, windows: np.ndarray, output: np.ndarray) -> int:
    """Set `output` to the median of the window whose side `windows` gives, where that is not 0.

    `padded` is the image in floats with an equal border, of at least `RADIUS`, on every side.
    NaN takes no part in a median. Returns how many were computed, which counts the few that are
    thrown away where nearly every pixel asks.
    """
    return _replace(padded.ravel(), padded.shape[1], windows, output)


def median_network(count: int) -> list[tuple[int, int]]:
    """The exchanges of Batcher's odd-even merge sort that the middle place depends on."""
    exchanges = []
    for run in (2**power for power in range(count.bit_length())):
        for gap in (run >> shift for shift in range(run.bit_length())):
            for start in range(gap % run, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):
                        exchanges.append((low, low + gap))
    needed, kept = {count // 2}, []
    for pair in reversed(exchanges):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return kept[::-1]


@_intrinsic
def _lane_medians(_: Any, side: Any, flat: Any, stride: Any, centres: Any, medians: Any) -> Any:
    """Fill `medians` for the `_LANES` rising indices in `centres`.

    Written as LLVM vectors because numba would not unroll the network, and a loop over it spends
    most of its time moving values to and from memory: the filter then takes twice as long.
    """
    radius = side.literal_value // 2

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pixels, places, results = (
            context.make_array(signature.args[n])(context, builder, arguments[n]).data
            for n in (1, 3, 4)
        )
        index = arguments[2].type
        vector = ir.VectorType(context.get_value_type(flat.dtype), _LANES)
        starts = [builder.load(builder.gep(places, [index(lane)])) for lane in range(_LANES)]
        span = range(-radius, radius + 1)
        rows = [builder.mul(arguments[2], index(row)) for row in span]
        offsets = [builder.add(row, index(column)) for row in rows for column in span]

        def address(start: Any, offset: Any) -> Any:
            return builder.gep(pixels, [builder.add(start, offset)])

        def load_run(offset: Any) -> Any:
            run = builder.bitcast(address(starts[0], offset), vector.as_pointer())
            return builder.load(run, align=1)

        def gather(offset: Any) -> Any:
            values = vector(ir.Undefined)
            for lane, start in enumerate(starts):
                value = builder.load(address(start, offset))
                values = builder.insert_element(values, value, index(lane))
            return values

        adjacent = builder.icmp_signed("==", builder.sub(starts[-1], starts[0]), index(_LANES - 1))
        with builder.if_else(adjacent) as branches:
            for branch, load in zip(branches, (load_run, gather), strict=True):
                with branch:
                    median = _emit_median(builder, [load(offset) for offset in offsets])
                    builder.store(median, builder.bitcast(results, vector.as_pointer()), align=1)

    return numba.void(side, flat, stride, centres, medians), generate


def _emit_median(builder: Any, values: list[Any]) -> Any:
    # Missing values become -inf and +inf in turn, which leaves the median of the others.
    filler = values[0].type([float("-inf")] * _LANES)
    for n, value in enumerate(values):
        missing = builder.fcmp_unordered("uno", value, value)
        values[n] = builder.select(missing, filler, value)
        filler = builder.select(missing, builder.fneg(filler), filler)
    for low, high in median_network(len(values)):
        a, b = values[low], values[high]
        values[low] = builder.select(builder.fcmp_ordered("<", a, b), a, b)
        values[high] = builder.select(builder.fcmp_ordered(">", a, b), a, b)
    return values[len(values) // 2]


@numba.njit(cache=True, nogil=True)
def _replace(flat: np.ndarray, stride: int, windows: np.ndarray, output: np.ndarray) -> int:
    height, width = windows.shape
    border = (stride - width) // 2
    centres = np.empty(width + _LANES, np.int64)
    medians, run = np.empty(_LANES, flat.dtype), np.empty(_LANES, np.int64)
    computed = 0
    for y in range(height):
        first = (y + border) * stride + border
        wanted, row = windows[y], output[y]
        for side in WINDOWS:
            count = 0
            for x in range(width):
                count += wanted[x] == side
            if count == 0:
                continue
            count = 0
            for x in range(width):
                centres[np.uint64(count)] = first + x
                count += wanted[x] == side
            centres[count : count + _LANES] = centres[0]  # spare lanes; never an adjacent run
            start = 0
            while start < count:
                taken, left = min(_LANES, count - start), centres[start]
                if (
                    side == 7
                    and taken == _LANES
                    and centres[start + _DENSE - 1] < left + _LANES <= first + width
                ):
                    for lane in range(_LANES):
                        run[lane] = left + lane
                    _lane_medians(7, flat, stride, run, medians)
                    while start < count and centres[start] < left + _LANES:
                        row[centres[start] - first] = medians[centres[start] - left]
                        start += 1
                    computed += _LANES
                    continue
                if side == 3:
                    _lane_medians(3, flat, stride, centres[start:], medians)
                elif side == 5:
                    _lane_medians(5, flat, stride, centres[start:], medians)
                else:
                    _lane_medians(7, flat, stride, centres[start:], medians)
                for lane in range(taken):
                    row[np.uint64(centres[np.uint64(start + lane)] - first)] = medians[lane]
                start, computed = start + taken, computed + taken
    return computed
