"""convert, start-up included, against python-can's readers with cantools on the mapped messages."""

import can
import cantools
import numpy as np
from can.io.mf4 import STD_DTYPE
from timing import Result, command, seconds_of
from vehicles import j1939_frames, save

from steerwake.core.vehicle.profile import load_vehicle
from steerwake.train.data.simulator import simulate_drive

OTHER_IDS = range(0x200, 0x212)  # to make 2,200 frames a second, as on a car's bus


def busy_bus(minutes):
    for message in j1939_frames(simulate_drive(0, 0, minutes, rate=100)):
        yield message
        if message.channel != "can1":
            continue
        for frame_id in OTHER_IDS:
            yield can.Message(message.timestamp, frame_id, False, channel="can0", data=bytes(8))


def save_mf4(messages, path):
    """In one piece: python-can's writer takes minutes a frame at a time."""
    records = np.zeros(len(messages), STD_DTYPE)
    for field, values in {
        "BusChannel": [int(m.channel[-1]) for m in messages],
        "ID": [m.arbitration_id for m in messages],
        "IDE": [m.is_extended_id for m in messages],
        "DLC": [m.dlc for m in messages],
        "DataLength": [m.dlc for m in messages],
        "DataBytes": np.frombuffer(b"".join(m.data.ljust(64, b"\0") for m in messages), "(64,)u1"),
    }.items():
        records[f"CAN_DataFrame.{field}"] = values
    with can.MF4Writer(path) as writer:
        times = np.array([m.timestamp - messages[0].timestamp for m in messages])
        writer._mdf.extend(0, [(times, None), (records, None)])
    return path


def peer(path):
    database = cantools.database.load_file(load_vehicle("j1939").dbc[0])
    by_group = {message.frame_id >> 8 & 0xFFFF: message for message in database.messages}
    with can.LogReader(path) as frames:
        for frame in frames:
            if message := by_group.get(frame.arbitration_id >> 8 & 0xFFFF):
                message.decode(frame.data, decode_choices=False)


def results(folder):
    def ours(path):
        arguments = ("convert", path, "--vehicle", "j1939", "-o", folder / "out.parquet")
        return min(seconds_of(lambda: command(*arguments)) for _ in range(2))

    def compare(job, our_log, their_log):
        return Result(
            job, ours(our_log), "python-can, cantools", seconds_of(lambda: peer(their_log))
        )

    log = save(busy_bus(30), folder, "log")
    yield compare("convert, 30 minutes of candump", log, log)
    messages = list(busy_bus(10))
    for kind in ("log.gz", "asc", "blf", "trc", "mf4", "savvycan"):
        if kind == "mf4":
            log = save_mf4(messages, folder / "drive.mf4")
        else:
            log = save(messages, folder, kind)
        # python-can has no SavvyCAN reader, so it gets the same frames as candump.
        their_log = save(messages, folder, "log") if kind == "savvycan" else log
        yield compare(f"convert, 10 minutes of {kind}", log, their_log)
