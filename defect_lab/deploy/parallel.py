"""Works through a stream on several threads, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_PER_CHUNK = 16
_BYTES_PER_CHUNK = 4 * 2**20


def map_in_chunks(
    work: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    bytes_of: Callable[[Item], int],
    threads: int,
) -> Iterator[Result]:
    """`Executor.map` will not do: before Python 3.14 it reads all of its input at once."""
    pool, waiting = ThreadPoolExecutor(threads), deque[Future[list[Result]]]()
    try:
        for chunk in _chunks(items, bytes_of):
            waiting.append(pool.submit(work, chunk))
            if len(waiting) > threads + 1:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _chunks(items: Iterable[Item], bytes_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    held = 0
    for item in items:
        chunk.append(item)
        held += bytes_of(item)
        if len(chunk) == _ITEMS_PER_CHUNK or held >= _BYTES_PER_CHUNK:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk
