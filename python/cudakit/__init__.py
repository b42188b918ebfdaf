"""Vector arithmetic, exact statistics and image brightening, on the GPU or the CPU.

Arrays are NumPy's, PyTorch's, CuPy's, or any others with DLPack. Keywords are the options of the
`cudakit` command, as in `block=256` or `max_size=2048`.
"""

import json
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias

from . import _native

__all__ = ["Array", "Error", "add", "brighten", "decode", "reduce", "scale"]
__version__: str = _native.version

# A child process has none of the session's threads.
os.register_at_fork(after_in_child=_native.renew_session)

Path: TypeAlias = str | os.PathLike[str]
Contents: TypeAlias = bytes | bytearray | memoryview


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any:
        ...


class Error(Exception):
    """Bad input, a wrong option, or a failed GPU. After a batch, `report` has every file's fate."""

    report: dict[str, Any] | None = None


class Array:
    """Memory that cudakit has filled. Any library's `from_dlpack` takes it with no copy."""

    def __init__(self, native: _native.Array) -> None:
        self._native = native
        self.shape, self.dtype, self.device = native.shape, native.dtype, native.device

    def __dlpack__(self, *, stream: Any = None, **keywords: Any) -> Any:
        # The work that filled it has ended, so no stream has to wait.
        return self._native.exported().__dlpack__(**keywords)

    def __dlpack_device__(self) -> Any:
        return self._native.exported().__dlpack_device__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self.device != "cpu":
            raise Error(f"the array is on {self.device}; take it with PyTorch or CuPy")
        numpy = sys.modules["numpy"]
        return (numpy.array if copy else numpy.asarray)(self._native.exported(), dtype)

    def __repr__(self) -> str:
        return f"cudakit.Array(shape={self.shape}, dtype={self.dtype}, device={self.device})"


def add(a: SupportsDLPack, b: SupportsDLPack | float, out: Any = None, **options: Any) -> Any:
    """a + b, for an array of the same shape or a number. The result's type is as in NumPy 2."""
    if not hasattr(b, "__dlpack__") and hasattr(b, "__float__"):
        options["scalar"] = _as_number(b)
    result = _native.elementwise("add", a, b, out, options)
    return _like(a, result) if out is None else out


def scale(a: SupportsDLPack, factor: float, out: Any = None, **options: Any) -> Any:
    """a * factor."""
    result = _native.elementwise("scale", a, None, out, {"factor": _as_number(factor), **options})
    return _like(a, result) if out is None else out


def reduce(
    a: SupportsDLPack,
    ops: str | Sequence[str] = "sum",
    axis: int | Sequence[int] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Exact statistics by their names: numbers, or along an axis arrays in the host's memory."""
    found = _native.reduce(a, {"op": ops, "axis": axis, **options})
    return {
        name: _like(a, value) if isinstance(value, _native.Array) else value
        for name, value in found.items()
    }


def brighten(images: SupportsDLPack | Path | Iterable[Path], **options: Any) -> Any:
    """Of an array, a brighter one. Of files and folders, the command's JSON report as a dict."""
    if hasattr(images, "__dlpack__"):
        return _like(images, _native.brighten_array(images, options))
    report = json.loads(_native.brighten_files(list(map(_as_path, _each_of(images))), options))
    failed = [file for file in report["files"] if file["status"] == "failed"]
    if not failed:
        return report
    others = f" (and {len(failed) - 1} more failed)" if len(failed) > 1 else ""
    error = Error(failed[0]["error"] + others)
    error.report = report
    raise error


def decode(
    images: Path | Contents | Iterable[Path | Contents], device: str = "cuda", **options: Any
) -> list[Array]:
    """Height x width x channels, of 8 or 16 bits, for each file's name or contents."""
    inputs = [
        (f"image {k}".encode(), bytes(image))
        if isinstance(image, (bytes, bytearray, memoryview))
        else (_as_path(image), None)
        for k, image in enumerate(_each_of(images))
    ]
    return list(map(Array, _native.decode(inputs, {"device": device, **options})))


def _each_of(given: Any) -> Iterable[Any]:
    is_one = isinstance(given, (str, bytes, bytearray, memoryview)) or not isinstance(
        given, Iterable
    )
    return [given] if is_one else list(given)


def _as_path(path: Any) -> bytes:
    if not isinstance(path, str | os.PathLike) or b"\0" in os.fsencode(path):
        raise Error(f"an image is given as a {type(path).__name__} that is no file's name")
    return os.fsencode(path)


def _as_number(number: Any) -> str:
    """NumPy prints a narrow float more shortly than its value as a double."""
    if isinstance(number, str) or not hasattr(number, "__float__"):
        return str(number)
    return repr(
        int(number) if hasattr(number, "denominator") and number.denominator == 1 else float(number)
    )


def _like(model: Any, native: _native.Array) -> Any:
    """An array of the model's own library, if that library has arrays on that device."""
    library = sys.modules.get(type(model).__module__.partition(".")[0])
    array = Array(native)
    if library is not None and library.__name__ == "cupy" and array.device == "cpu":
        library = sys.modules["numpy"]
    if library is not None and library.__name__ == "numpy":
        return array.__array__()
    return (
        library.from_dlpack(array)
        if library is not None and hasattr(library, "from_dlpack")
        else array
    )


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
