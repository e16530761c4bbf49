"""Which J1939 sender a signal follows."""

import struct

import numpy as np
import pytest

from steerwake.core.logs import open_log
from steerwake.core.rows import joined
from steerwake.core.vehicle.profile import load_vehicle

OURS, OTHER = 0x0B, 0x77
ANGLES = {OURS: 10, OTHER: -40}


def steering(tmp_path, frames):
    """The times and angles that a log of (time, sender) gives."""
    with (tmp_path / "drive.log").open("w") as log:
        for time, sender in sorted(frames):
            code = round((np.radians(ANGLES[sender]) + 31.374) * 1024)
            log.write(f"({time:.6f}) can0 18F009{sender:02X}#{struct.pack('<H', code).hex()}\n")
    rows = joined(open_log(tmp_path / "drive.log", load_vehicle("j1939")).rows)
    return rows["time"] / 1e6, np.rint(rows["values"][:, 0])


def sent(sender, start, end, rate):
    return [(time, sender) for time in np.arange(start, end, 1 / rate)]


def test_one_stray_frame_does_not_lock_a_signal(tmp_path):
    _, angles = steering(tmp_path, [(0, OTHER), *sent(OURS, 0.01, 60, 100)])
    assert len(angles) > 5990
    assert (angles[1:] == 10).all()


def test_a_sender_that_falls_silent_is_let_go(tmp_path):
    times, angles = steering(tmp_path, [*sent(OTHER, 0, 5, 20), *sent(OURS, 0.01, 60, 20)])
    assert (angles[times < 5] == -40).all()
    assert times[angles == 10][0] == pytest.approx(7.5, abs=0.1)


@pytest.mark.parametrize("rate", [1, 20])
def test_a_gap_in_the_whole_bus_never_changes_the_sender(tmp_path, rate):
    before = [*sent(OURS, 0, 10, rate), *sent(OTHER, 0.01, 10, rate)]
    after = [*sent(OTHER, 100, 110, rate), *sent(OURS, 100.01, 110, rate)]
    _, angles = steering(tmp_path, before + after)
    assert angles.tolist() == [10] * 20 * rate
