"""What the learned median filter knows about a pixel: six features, each in a few levels.

They are comparisons and ratios among nearby pixels, with no median among them. So a state does not
change with the image's gain or offset, or with how it is cut into tiles, and NaN takes no part.
A policy is only good for the states it learned: changing them needs a new policy format version.

The loops run along a row and hold no branch, which lets numba turn them into vector instructions.
"""

import math

import numba
import numpy as np

# An "extreme" is the largest or smallest pixel of its 7 x 7 window, whose "span" lies between them.
LEVELS = {
    # 0: not an extreme. 1 to 4: so many like extremes in its 3 x 3. 5: three or four, and none
    # around those, as in no line. 6, 7, 8: extremes are the median of its 3 x 3, 5 x 5, or both.
    "company": 9,
    "isolation": 4,  # the distance to its second most similar neighbour, over the span
    "structure": 10,  # what a wide window would blur over what a narrow one removes, in its 9 x 9
    # The rest are shares of its 15 x 15.
    "extremes": 9,
    "specks": 7,  # isolated extremes: impulses, and not the pixels of a thin crack
    "roughness": 11,  # other pixels that stand above or below both neighbours: additive noise
}
SHAPE = tuple(LEVELS.values())
COUNT = math.prod(SHAPE)
REACH = 3 + 1 + 7
"""How far away a pixel can be and still matter: a window, a neighbour and a region."""

# These are not round, so that whole grey levels do not tie with them.
_ROUGH_STEP = np.float32(0.0831)
_ISOLATION_STEPS = tuple(map(np.float32, (0.1013, 0.2513, 0.5013)))
_STRUCTURE_STEPS = tuple(
    np.float32(step + 1.3e-4) for step in (0.28, 0.36, 0.44, 0.52, 0.62, 0.75, 0.95, 1.3, 2)
)

_LOW, _HIGH, _PRESENT = 1, 2**5, 2**10  # added up over 5 x 5, each stays within its five bits
_EXTREME, _SPECK, _ROUGH, _MEASURED = range(4)  # what pixels vote on

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def pixel_states(padded: np.ndarray) -> np.ndarray:
    """Flat indices into `SHAPE`, for a float image with a NaN border of 3 on every side."""
    height, width = padded.shape[0] - 6, padded.shape[1] - 6
    extremes = np.zeros((height + 4, width + 4), np.uint16)
    votes = np.empty((height, 4, width), np.uint8)
    own = np.empty((height, width), np.uint16)  # the first three features, as one index
    scratch = np.empty((4, width + 8), padded.dtype)
    for y in range(height):
        rows, spans = padded[y : y + 7], scratch[2]
        _find_extremes(rows, scratch[0], scratch[1], spans, extremes[y + 2, 2:])
        _compare_neighbours(rows[2:5], spans, own[y], votes[y])

    changes = np.zeros((2, 9, width + 8), padded.dtype)  # a ring of rows
    for y in range(height + 4):
        if y < height:
            _measure_changes(padded[y : y + 7], scratch, changes[0, y % 9], changes[1, y % 9])
        else:
            changes[:, y % 9] = 0
        if y >= 4:
            _add_company(extremes[y - 4 : y + 1], own[y - 4], votes[y - 4])
            _add_structure(changes, y + 1, scratch, own[y - 4])
    return _add_shares(own, votes)


@_compiled
def _find_extremes(
    rows: np.ndarray, highs: np.ndarray, lows: np.ndarray, spans: np.ndarray, extremes: np.ndarray
) -> None:
    """Comparisons are ordered so that NaN loses them."""
    infinity = rows.dtype.type(np.inf)
    for x in range(rows.shape[1]):
        high, low = -infinity, infinity
        for row in range(7):
            high = rows[row, x] if rows[row, x] > high else high
            low = rows[row, x] if rows[row, x] < low else low
        highs[x], lows[x] = high, low
    for x in range(rows.shape[1] - 6):
        high, low, value = highs[x], lows[x], rows[3, x + 3]
        for column in range(1, 7):
            high = highs[x + column] if highs[x + column] > high else high
            low = lows[x + column] if lows[x + column] < low else low
        spans[x] = high - low
        kind = (high > low) * ((value == high) * _HIGH + (value == low) * _LOW)
        extremes[x] = kind + (value == value) * _PRESENT


@_compiled
def _compare_neighbours(
    rows: np.ndarray, spans: np.ndarray, isolation: np.ndarray, votes: np.ndarray
) -> None:
    above, middle, below = rows[0], rows[1], rows[2]
    for x in range(len(isolation)):
        value, least = middle[x + 3], spans[x] * _ROUGH_STEP
        across = _turns(middle[x + 2] - value, middle[x + 4] - value, least)
        votes[_ROUGH, x] = across | _turns(above[x + 3] - value, below[x + 3] - value, least)
        votes[_MEASURED, x] = value == value
    for x in range(len(isolation)):
        value = middle[x + 3]
        first = second = rows.dtype.type(np.inf)
        whole = True
        for row in range(3):
            for column in range(2, 5):
                if row != 1 or column != 3:
                    distance = abs(rows[row, x + column] - value)
                    larger = first if first > distance else distance
                    second = larger if larger < second else second
                    first = distance if distance < first else first
                    whole &= distance == distance
        # Beside no-data, a line may go on unseen, so one similar neighbour is enough.
        isolation[x] = _level(second if whole else first, spans[x], _ISOLATION_STEPS)


@_compiled
def _turns(before: float, after: float, least: float) -> bool:
    return (before > least) & (after > least) | (before < -least) & (after < -least)


@_compiled
def _level(value: float, unit: float, steps: tuple[np.float32, ...]) -> int:
    level = 0
    for step in steps:
        level += int(value > unit * step)
    return level


@_compiled
def _measure_changes(
    rows: np.ndarray, scratch: np.ndarray, blurred: np.ndarray, removed: np.ndarray
) -> None:
    """From the mean of 3 x 3 to that of 7 x 7, and to the pixel; both times 9 x 49."""
    real, narrows, wides = rows.dtype.type, scratch[0], scratch[1]
    for x in range(rows.shape[1]):
        narrows[x] = narrow = rows[2, x] + rows[3, x] + rows[4, x]
        wides[x] = narrow + rows[0, x] + rows[1, x] + rows[5, x] + rows[6, x]
    for x in range(rows.shape[1] - 6):
        narrow, wide = (narrows[x + 2] + narrows[x + 3] + narrows[x + 4]) * real(49), wides[x]
        for column in range(1, 7):
            wide += wides[x + column]
        blurred[x + 4] = abs(narrow - wide * real(9)) if wide == wide else real(0)
        removed[x + 4] = abs(narrow - rows[3, x + 3] * real(441)) if wide == wide else real(0)


@_compiled
def _add_company(extremes: np.ndarray, own: np.ndarray, votes: np.ndarray) -> None:
    company = votes[_EXTREME]
    for x in range(len(own)):
        near, wide, centre = np.uint16(0), np.uint16(0), np.uint16(extremes[2, x + 2] % _PRESENT)
        for row in range(5):
            for column in range(5):
                wide = np.uint16(wide + extremes[row, x + column])
                if 0 < row < 4 and 0 < column < 4:
                    near = np.uint16(near + extremes[row, x + column])
        alike = np.uint16((near // _HIGH if centre == _HIGH else near) % _HIGH)
        closed = (alike > 2) & (alike == (wide // _HIGH if centre == _HIGH else wide) % _HIGH)
        crowded = np.uint16(_is_crowded(near) + 2 * _is_crowded(wide))
        company[x] = 0 if centre == 0 else 5 + crowded if crowded or closed else alike
    for x in range(len(own)):
        votes[_SPECK, x] = (company[x] > 0) & (own[x] >= 2)
    for x in range(len(own)):
        own[x] += company[x] * SHAPE[1]
    for x in range(len(own)):
        votes[_ROUGH, x] &= company[x] == 0
    for x in range(len(own)):
        company[x] = company[x] > 0


@_compiled
def _is_crowded(counts: np.uint16) -> np.bool_:
    most = max(np.uint16(counts % _HIGH), np.uint16(counts // _HIGH % _HIGH))
    return np.uint16(2 * most) >= np.uint16(counts // _PRESENT)


@_compiled
def _add_structure(changes: np.ndarray, oldest: int, sums: np.ndarray, own: np.ndarray) -> None:
    """Rows are added oldest first, not as a running sum, whose rounding would vary by tile."""
    for kind in range(2):
        total = sums[kind]
        total[:] = 0
        for age in range(9):
            row = changes[kind, (oldest + age) % 9]
            for x in range(len(total)):
                total[x] += row[x]
    for x in range(len(own)):
        blurred, removed = sums[0, x], sums[1, x]
        for column in range(1, 9):
            blurred += sums[0, x + column]
            removed += sums[1, x + column]
        own[x] = own[x] * SHAPE[2] + _level(blurred, removed, _STRUCTURE_STEPS)


@_compiled
def _add_shares(own: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Votes are counted in bytes, which 15 x 15 cannot overflow."""
    height, width = own.shape
    states = np.empty((height, width), np.int32)
    columns, counts = np.zeros((4, width + 14), np.uint8), np.empty((4, width), np.uint8)
    for y in range(-7, height):
        for kind in range(4):
            column, count = columns[kind], counts[kind]
            for row, sign in ((y + 7, 1), (y - 8, -1)):
                if 0 <= row < height:
                    changed = votes[row, kind]
                    for x in range(width):
                        column[x + 7] += sign * changed[x]
            for x in range(width):
                total = column[x]
                for offset in range(1, 15):
                    total = np.uint8(total + column[x + offset])
                count[x] = total
        for x in range(width if y >= 0 else 0):
            each = np.float32(1) / np.float32(max(counts[_MEASURED, x], np.uint8(1)))
            state = _append(own[y, x], counts[_EXTREME, x] * each, 11.0, SHAPE[3])
            state = _append(state, counts[_SPECK, x] * each, 22.0, SHAPE[4])
            states[y, x] = _append(state, counts[_ROUGH, x] * each, 11.7, SHAPE[5])
    return states


@_compiled
def _append(state: np.integer, share: float, fineness: float, levels: int) -> np.int32:
    """Levels follow the square root of a share, as a count's standard deviation does."""
    level = np.int32(min(np.sqrt(share) * np.float32(fineness), np.float32(levels - 1)))
    return np.int32(state * levels + level)
