"""Work cut into blocks, so that memory stays bounded however many patients there are."""

# Half a megabyte of float64 per temporary array, which also keeps the work in the CPU's cache.
_NUMBERS_PER_BLOCK = 2**16


def blocks(count: int, numbers_each: int) -> list[slice]:
    """Slices that cover `count` items, each of which needs `numbers_each` working numbers."""
    size = max(1, _NUMBERS_PER_BLOCK // max(numbers_each, 1))
    return [slice(start, start + size) for start in range(0, count, size)]
