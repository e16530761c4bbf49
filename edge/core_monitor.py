"""The C monitor, with its memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

from steerwake.core.grid import cleaning_notices
from steerwake.core.logs import Log
from steerwake.core.native import END_OF_LOG, Rows, check, ffi, lib
from steerwake.core.signals import signal_bits
from steerwake.edge.image import Image


class CoreMonitor:
    """After each step of `replay`, `report` holds an assessment."""

    def __init__(self, image: Image, mapped: Iterable[str], allow_simulated: bool = False) -> None:
        self._image = image  # the C monitor points into it
        options = ffi.new(
            "sw_options *",
            {"mapped": signal_bits(mapped), "queue": 1, "allow_simulated": allow_simulated},
        )
        size = lib.sw_monitor_size(image.view, options)
        self._memory, handle = ffi.new("char[]", size), ffi.new("sw_monitor **")
        check(lib.sw_monitor_init(handle, self._memory, size, image.view, options), "the monitor")
        self.handle = handle[0]
        self.grid = lib.sw_monitor_grid(self.handle)
        self.report = ffi.new("sw_assessment *")

    def test_features(self) -> list[float]:
        """The model's inputs for the made-up windows that a firmware kit checks itself on."""
        features = lib.sw_monitor_test_features(self.handle)
        return list(ffi.unpack(features, len(self._image.pipeline.inputs)))

    def replay(self, rows: Rows) -> Iterator[int]:
        """Yields SW_OK or SW_NEEDS_NETWORK for each assessment that these rows bring."""
        source, position = ffi.from_buffer("sw_row[]", rows), ffi.new("size_t *")
        while (
            status := lib.sw_monitor_replay(self.handle, source, len(rows), position, self.report)
        ) != lib.SW_IDLE:
            yield status

    def replay_log(self, log: Log) -> Iterator[int]:
        for rows in chain(log.rows, [END_OF_LOG]):
            yield from self.replay(rows)
        for notice in cleaning_notices(self.grid, log.path):
            log.notify(notice)
