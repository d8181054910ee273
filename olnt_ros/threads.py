"""One cap for every library that starts threads of its own."""

import cv2
import numba
import scipy.linalg  # noqa: F401  SciPy's own BLAS can be capped only once it is loaded.
from threadpoolctl import threadpool_limits


def limit_threads(count: int) -> None:
    """Cap numba, OpenCV and BLAS for the whole process."""
    cv2.setNumThreads(count)
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    # Our matrices are small, and BLAS's idle threads spin on cores that the trackers need.
    threadpool_limits(1)
