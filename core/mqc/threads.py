"""Using every core for work that releases Python's lock: decoding, encoding and the models."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "OMP_NUM_THREADS"
# Past this, threads mostly wait for Python's lock. `--jobs` goes further.
_MOST_THREADS = 12


def granted_cores() -> int:
    """The cores that this process may use. Clusters say so through OpenMP's variable, which may be a list."""
    granted = os.environ.get(THREADS_VARIABLE, "").split(",")[0].strip()
    return max(int(granted) if granted.isdecimal() else cv2.getNumberOfCPUs(), 1)


def thread_count() -> int:
    return min(granted_cores(), _MOST_THREADS)


@contextmanager
def opencv_threads_restored() -> Iterator[None]:
    """Around a library call. The models set OpenCV's thread count, which holds for the whole process."""
    count = cv2.getNumThreads()
    try:
        yield
    finally:
        cv2.setNumThreads(count)


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """As `map`, on several threads, and only a few items ahead of the caller."""
    pending: deque[Future[Result]] = deque()
    threads = thread_count()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
