"""A Dask cluster as an executor. Dask schedules the sequences, and gives a dead worker's to another."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from mqc.errors import MqcError, needs_extra

_CONNECT_SECONDS = 15


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    with needs_extra("cluster", "--scheduler"):
        import distributed
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MqcError(f"Can't reach a Dask scheduler at {address}: {error}.") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except dask.KilledWorker as error:
            raise MqcError(
                "One sequence killed several workers in a row, perhaps for lack of memory. What is done is kept."
            ) from error
