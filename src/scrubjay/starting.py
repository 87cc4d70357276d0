"""Sets a process up as a server: quick to start, and small."""

import ctypes
import gc
import importlib
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, TypeAdapter

# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_ALLOCATOR = {-1: 16 << 20, -3: 1 << 20, -8: 1}
_ENVIRONMENT = {
    # The matrices here are small, and BLAS's idle threads spin on the core that is loading the model.
    "OPENBLAS_NUM_THREADS": "1",
    # Finding them reads every installed package's metadata, and one could send arguments to a tracing service.
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
}
_DEFERS = "_defer_build"


@contextmanager
def quickly() -> Iterator[None]:
    for name, setting in _ENVIRONMENT.items():
        os.environ.setdefault(name, setting)
    if platform.libc_ver()[0] == "glibc":
        # Left alone, it keeps a heap for each thread and never returns a large array: a fifth of a large space's peak.
        for option, value in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, value)
    # Collecting during import only costs time, and freezing afterwards keeps later collections short.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_mcp() -> None:
    """The SDK declares hundreds of models and adapters, and a server uses a few. This has each built at its first use.

    That is not safe on two threads, so the SDK's models are used on the event loop alone.
    """
    # Adapters have no shared configuration. If pydantic drops this private switch, they are only built sooner.
    switch = vars(TypeAdapter).get(_DEFERS)
    BaseModel.model_config["defer_build"] = True
    setattr(TypeAdapter, _DEFERS, True)
    try:
        importlib.import_module("mcp.server")
    finally:
        del BaseModel.model_config["defer_build"]
        setattr(TypeAdapter, _DEFERS, switch)
