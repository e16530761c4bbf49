"""steerwake convert: any log to a signal table."""

from pathlib import Path

from steerwake.core.files import refuse_overwrite
from steerwake.core.grid import resample
from steerwake.core.logs import open_log
from steerwake.core.logs.writer import holds_rows, require_table_name, write_table
from steerwake.core.notices import discard
from steerwake.core.outputs import Outputs
from steerwake.core.vehicle.profile import Vehicle


def convert_log(
    source: Path, output: Path, vehicle: Vehicle | None, rate: float
) -> tuple[int, list[str]]:
    """Returns the number of rows written, and their signals."""

    def is_this_conversion(table: Path) -> bool:
        # Its columns cannot tell an earlier conversion from a user's own log, so the values must.
        log = open_log(source, vehicle, discard)
        return holds_rows(table, resample(log.rows, rate, source, discard), log.sources)

    require_table_name(output)
    refuse_overwrite(output, source)
    outputs = Outputs(output.parent, "convert", is_this_conversion)
    outputs.claim(output)
    log = open_log(source, vehicle)
    count = write_table(output, resample(log.rows, rate, source), log.sources, outputs)
    return count, list(log.sources)
