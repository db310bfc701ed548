"""How kernels are compiled and cached."""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import caching, serialize

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Kernels allocate nothing, so they need no reference counts, which are slow in an inner loop.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would load, and then crash or miscount. zlib's checksum finds it."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), level=1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):
    """The cache only saves time, so a file that cannot be read or written is done without."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):  # unpickling damaged bytes can raise anything
            return super().load_overload(sig, target_context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the interpreter lock and is cached."""
    # Numba names a cache file after the function and watches only the function's own file.
    # With the whole package's fingerprint in the name, an edit to any helper compiles afresh.
    function.__qualname__ += f"_{_FINGERPRINT}"
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no folder that it may write to
        compiled._cache = _Cache(function)  # as cache=True does with numba's own class
    return cast(Function, compiled)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, njit(**options)(function))
