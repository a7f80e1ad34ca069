"""Works through a stream on several threads, in order and in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

_ITEMS_PER_CHUNK = 16
_BYTES_PER_CHUNK = 4 * 2**20


def map_in_chunks[Item, Result](
    work: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    bytes_of: Callable[[Item], int],
    threads: int,
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        for results in pool.map(work, _chunks(items, bytes_of), buffersize=threads + 1):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _chunks[Item](items: Iterable[Item], bytes_of: Callable[[Item], int]) -> Iterator[list[Item]]:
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
