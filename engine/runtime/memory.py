"""Keep the memory of one window's arrays for those of the next."""

import numpy as np

LARGEST = 16_000_000  # bytes in any array of a window


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and fetching it again is a fifth of the time
    for a short recording. It keeps twice the largest block that was ever freed (see mallopt(3)),
    so one is made and dropped here. A second then lies in the heap, and NumPy asks Linux to give
    that part huge pages, which are fetched far less often. Neither block is touched."""
    np.empty(LARGEST, np.uint8)
    np.empty(LARGEST, np.uint8)
