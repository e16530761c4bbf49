"""A whole log through the C monitor."""

from collections.abc import Iterator
from itertools import chain

from steerwake.core.binding.monitor import CoreMonitor
from steerwake.core.grid import cleaning_notices
from steerwake.core.logs import Log
from steerwake.core.rows import END_OF_LOG


def replay_log(monitor: CoreMonitor, log: Log) -> Iterator[bool]:
    """As CoreMonitor.replay. At the end, the log is notified of what cleaning did."""
    for rows in chain(log.rows, [END_OF_LOG]):
        yield from monitor.replay(rows)
    for notice in cleaning_notices(monitor.grid, log.path):
        log.notify(notice)
