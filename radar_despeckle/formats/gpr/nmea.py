"""NMEA logs in which a marker line names the scan that the sentences after it belong to."""

import math
import re
from pathlib import Path
from typing import Any

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.gpr._fixes import CORRUPT, NO_FIX, FixLog, LoggedFix
from radar_despeckle.formats.text import parse_number, read_text_lines

REPEATED = "repeated"
UNMARKED = "before any scan"

_POSITION_SENTENCE = re.compile(r"\$[A-Z]{2}(GGA|RMC),")
# Two sentences spliced by a serial overrun pass the checksum once in 256 times, so the fields
# are counted and their forms checked too.
_FIELD_COUNTS = {"GGA": (14,), "RMC": (11, 12, 13)}
_POSITION = re.compile(r"\d{1,2}[0-5]\d\.\d+,[NS],\d{1,3}[0-5]\d\.\d+,[EW]", re.ASCII)
_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-6]\d(?:\.\d+)?)", re.ASCII)


def read_nmea(path: Path, marker: str, first_scan: int) -> dict[str, Any]:
    """The `fixes` and `rejected` of a `Line`. `marker` is a pattern whose group is the scan.

    GGA sentences are used, or RMC if the file has no GGA.
    """
    lines = read_text_lines(path)
    marker_pattern = re.compile(marker, re.ASCII | re.IGNORECASE)
    sentences: dict[str, list[tuple[int | None, str]]] = {"GGA": [], "RMC": []}
    scan = None
    for line in lines:
        if marked := marker_pattern.search(line):
            scan = int(marked[1]) - first_scan
        elif start := _POSITION_SENTENCE.search(line):
            sentences[start[1]].append((scan, line[start.start() :]))
    if scan is None and any(line.strip() for line in lines):
        raise RadarError(f"{path} has no line that gives a scan's number")

    log = FixLog()
    for scan, sentence in sentences["GGA"] or sentences["RMC"]:
        if scan is not None:
            log.count(scan)
        try:
            fix = _parse(sentence, scan or 0)
        except ValueError:
            log.rejected[CORRUPT] += 1
            continue
        if fix is None:
            log.rejected[NO_FIX] += 1
        elif scan is None:
            log.rejected[UNMARKED] += 1
        elif log.kept and _is_repeat(fix, log.kept[-1]):
            log.rejected[REPEATED] += 1
        else:
            log.add(fix)
    return log.fields()


def _is_repeat(fix: LoggedFix, last: LoggedFix) -> bool:
    """Recorders log their latest sentence again at each scan until a newer one arrives."""
    return (fix.time, fix.latitude, fix.longitude) == (last.time, last.latitude, last.longitude)


def _parse(sentence: str, scan: int) -> LoggedFix | None:
    """None if the receiver had no fix; ValueError if the sentence is damaged."""
    import pynmea2

    message = pynmea2.parse(sentence, check=True)
    kind = message.sentence_type
    if len(message.data) not in _FIELD_COUNTS[kind] or sentence.count("$") > 1:
        raise ValueError(sentence)
    if message.gps_qual in (0, None) if kind == "GGA" else message.status != "A":
        return None
    clock = _CLOCK.fullmatch(message.data[0])
    position = ",".join((message.lat, message.lat_dir, message.lon, message.lon_dir))
    if not clock or not _POSITION.fullmatch(position):
        raise ValueError(sentence)
    time = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    fix = LoggedFix(scan, message.latitude, message.longitude, time=time)
    if kind == "RMC":
        return fix
    hdop, height = (parse_number(text) if text else math.nan for text in message.data[7:9])
    return fix._replace(quality=int(message.gps_qual), hdop=hdop, height=height)
