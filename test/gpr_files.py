"""Small GPR files of every make, written byte by byte and independently of the readers."""

import functools
import operator
import struct

import numpy as np
import segyio

SCANS, SAMPLES = 6, 16


def ramp(channels=1):
    """Every value differs, so a wrong order or offset shows."""
    return np.arange(SCANS * channels * SAMPLES).reshape(SCANS, channels, SAMPLES) - 40


def sentence(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}"


def gga(clock="120000.00", position="4530.0000,S,07315.0000,W", quality=4, talker="GN"):
    return sentence(f"{talker}GGA,{clock},{position},{quality},12,0.8,31.5,M,46.2,M,,")


def mala(folder, suffix=".rd3", name="lane"):
    path = folder / f"{name}{suffix}"
    ramp(2).astype("<i2" if suffix == ".rd3" else "<i4").tofile(path)
    path.with_suffix(".rad").write_text(
        f"SAMPLES:{SAMPLES}\nFREQUENCY:8000.0\nSIGNAL POSITION:\nDISTANCE FLAG:1\n"
        "DISTANCE INTERVAL: 0.025\nANTENNAS:1.2 GHz shielded\nANTENNA SEPARATION: 0.14\n"
        f"TIMEWINDOW:2.0\nLAST TRACE:{2 * SCANS}\nNUMBER_OF_CH:2\nCH_X_OFFSETS:-0.1 0.1 \n"
        "CH_Y_OFFSETS:2.58 0.044 \nTIME:14:30\n"
    )
    path.with_suffix(".cor").write_text(
        "1\t2024-07-04\t23:59:59\t45.5\tS\t73.25\tW\t31.5\tM\t0.800\n"
        "9\t2024-07-05\t00:00:01\t45.6\tS\t73.35\tW\t31.6\tM\t0.020\n"
    )
    path.with_suffix(".pos").write_text("UNITS:m\n1\t200.5\t100.5\t3.0\n6\t201.5\t100.75\t3.0\n")
    return path


def impulseradar(folder, bits=16, array=True):
    for channel in range(2):
        path = folder / f"road_001_A{channel + 1:02}.iprb"
        ramp(2)[:, channel].astype(f"<i{bits // 8}").tofile(path)
        place = f"CHANNELS: 2\nCH_X_OFFSET: {0.08 * channel}\nCH_Y_OFFSET: -0.5\n" if array else ""
        path.with_suffix(".iprh").write_text(
            f"HEADER VERSION: 20\nDATA VERSION: {bits}\nANTENNA: 800 MHz\nSAMPLES: {SAMPLES}\n"
            f"ANTENNA SEPARATION: 0.090\nFREQUENCY: 8000\nLAST TRACE: {SCANS}\nTRIG SOURCE: wheel\n"
            f"DISTANCE INTERVAL: 0.025\nUSER DISTANCE INTERVAL: 0.03\n{place}"
        )
    (folder / "road_001.cor").write_text(
        "2\t2024-07-04\t10:00:00:250\t45.5\tN\t9.25\tE\t31.5\tM\t4\n"
        "4\t2024-07-04\t10:00:00:450\t45.5\tN\t9.25\tE\t31.5\tM\t0\n"
    )
    return folder / "road_001_A01.iprb"


def gssi(folder, bits=16, windows=(2.0,), code=1024, antenna=b""):
    blocks = bytearray(1024 * (len(windows) if code == 1024 else code))
    for channel, window in enumerate(windows):
        at = 1024 * channel
        struct.pack_into("<HHHxxff", blocks, at + 2, code, SAMPLES, bits, 100, 40)
        struct.pack_into("<f", blocks, at + 26, window)
        struct.pack_into("<Hf", blocks, at + 52, len(windows), 6.25)
    blocks[98 : 98 + len(antenna)] = antenna
    dtype, zero = {8: ("u1", 128), 16: ("<u2", 32768), 32: ("<i4", 0)}[bits]
    path = folder / "FILE_001.DZT"
    path.write_bytes(blocks + (ramp(len(windows)) + zero).astype(dtype).tobytes())
    path.with_suffix(".DZG").write_text(f"$GSSIS,3,-1\n{gga()}\n\n")
    return path


def timed_gssi(folder, traces, marks, metres_per_mark=0.5):
    header = bytearray(1024)
    struct.pack_into(
        "<HHHxxfff4xf", header, 2, 1024, traces.shape[1], 16, 100, 0, metres_per_mark, 2
    )
    struct.pack_into("<H", header, 52, 1)
    words = (traces + 32768).astype("<u2")
    words[:, 0], words[:, 1] = range(len(words)), 0
    words[marks, 1] = 0xE800
    path = folder / "TIMED.DZT"
    path.write_bytes(header + words.tobytes())
    return path


def sensors_software(folder, dtype="<i2"):
    path = folder / "LINE01.DT1"
    with path.open("wb") as file:
        for scan, trace in enumerate(ramp()):
            numbers = [scan + 1, scan / 2, SAMPLES, 0, 0, np.dtype(dtype).itemsize] + [0] * 19
            file.write(struct.pack("<25f28x", *numbers) + trace.astype(dtype).tobytes())
    path.with_suffix(".HD").write_bytes(
        f"1234\rNUMBER OF TRACES   = {SCANS} \rNUMBER OF PTS/TRC  = {SAMPLES} \r"
        "TOTAL TIME WINDOW  = 2.0 \rSTEP SIZE USED     = 0.5 \rPOSITION UNITS     = ft \r"
        "NOMINAL FREQUENCY  = 250.00 \rANTENNA SEPARATION = 1.0 \r".encode()
    )
    path.with_suffix(".GPS").write_text(f"Trace #2 at position 0.5\n{gga()}\n")
    return path


def segy(folder, endian="big", points=None, scalar=-1000, unit=1, code=5, receivers=None):
    spec = segyio.spec()
    spec.samples, spec.tracecount, spec.format, spec.endian = range(SAMPLES), SCANS, code, endian
    if points is None:
        points = [(500_000_000 + 15 * scan, 20 * scan) for scan in range(SCANS)]
    path = folder / "line.sgy"
    field = segyio.TraceField
    with segyio.create(str(path), spec) as file:
        file.bin.update({segyio.BinField.Interval: 125})
        for scan, (x, y) in enumerate(points):
            file.trace[scan] = ramp()[scan, 0].astype(file.dtype)
            file.header[scan] = {
                field.SourceX: x,
                field.SourceY: y,
                field.SourceGroupScalar: scalar,
                field.CoordinateUnits: unit,
                field.GroupX: receivers[scan] if receivers else 0,
            }
    return path


def ids(folder, wheel=1):
    def text(*numbers):
        return "".join(f"{number:16.6E}" for number in numbers).encode()

    length = 260
    counts = struct.pack("<11i", length, SCANS, SAMPLES, SCANS, SAMPLES, 1, 1, 1, wheel, 0, 0)
    records = [
        b"V\3\0\0" + struct.pack("<H", length),
        b"AC1\0" + struct.pack("<5i", 1, 1, 2, 2, 1),
        b"ATX\0" + text(0, -0.09, 0) + b" 2000",
        b"ARX\0" + text(0, 0.5, 0) + b"  600" + text(0, -0.03, 0) + b" 2000",
        b"H\x15\4\0" + counts + text(2e8, 1e8, 2e-9, 2e-9, 250, 4e-3, 0.025, 2e-3, 0.05, 2e-10),
        *(b"R\0\0\0" + trace.astype("<i2").tobytes() for trace in ramp()),
    ]
    path = folder / "LID10001.dt"
    path.write_bytes(b"".join(record.ljust(length) for record in records))
    return path


MAKERS = (mala, impulseradar, gssi, sensors_software, segy, ids)
