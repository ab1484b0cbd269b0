"""A process's share of its machine: how many threads it runs, and the memory that it gives back."""

import ctypes

import joblib
import torch
from threadpoolctl import threadpool_limits


def limit_threads() -> None:
    """Keep to the container's CPU quota, which the libraries' own defaults ignore.

    CTranslate2 and openSMILE take their number from torch.
    """
    threads = min(torch.get_num_threads(), joblib.cpu_count())
    torch.set_num_threads(threads)
    threadpool_limits(threads, user_api="blas")


def release_memory() -> None:
    """glibc keeps hundreds of megabytes that a job has freed, on top of the next job's peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
