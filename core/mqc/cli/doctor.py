"""`mqc doctor`."""

from mqc.cli.console import out, progress_bar
from mqc.cli.options import Device


def doctor(device: Device = "auto") -> None:
    """Check that the device works: run every stage there and on the CPU, and compare the results."""
    from mqc.doctor import check_device  # Late, as torch takes seconds to load.

    with progress_bar() as report:
        check_device(device, report=report, notify=out.print)
