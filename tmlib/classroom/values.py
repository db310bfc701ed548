"""Check a computed value, and recognise the usual wrong ones."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray


def as_numbers(got: object, what: str) -> NDArray[np.float64]:
    """Return an answer as an array of floats, or fail with a hint."""
    if got is None:
        raise AssertionError(f"{what} is None. Is a `return` missing?")
    try:
        numbers = np.asarray(got, dtype=float)
    except TypeError, ValueError:
        raise AssertionError(f"{what} should be a number or an array of numbers.") from None
    if np.isnan(numbers).any():
        raise AssertionError(f"{what} holds NaN. Look for 0/0, inf - inf or an overflow.")
    return numbers


def check_close(
    got: object,
    expected: ArrayLike,
    what: str,
    *,
    mistakes: Mapping[str, ArrayLike] | None = None,
    hint: str = "",
    tolerance: float = 1e-6,
) -> None:
    """Check that `got` equals `expected`, to a tolerance that is both absolute and relative.

    Parameters
    ----------
    got : object
        The student's answer.
    expected : float or array-like of any shape
        The right answer, which is never shown.
    what : str
        The answer's name, with which a message begins.
    mistakes : dict, optional
        From a hint to the value that its mistake gives.
    hint : str
        What to say of any other wrong value.
    tolerance : float
        The error allowed.

    Raises
    ------
    AssertionError
        If the answer is wrong.

    Examples
    --------
    >>> from tmlib.classroom import check_close
    >>> check_close(0.5, 0.5, "The mean")
    >>> check_close(2, 0.5, "The mean", mistakes={"Divide by the count.": 2})
    Traceback (most recent call last):
    AssertionError: The mean is wrong. Divide by the count.
    """
    numbers = as_numbers(got, what)

    def equals(value: ArrayLike) -> bool:
        same_shape = numbers.shape == np.shape(value)
        return same_shape and np.allclose(numbers, value, rtol=tolerance, atol=tolerance)

    if equals(expected):
        return
    for diagnosis, value in (mistakes or {}).items():
        if equals(value):
            raise AssertionError(f"{what} is wrong. {diagnosis}")
    if numbers.shape != np.shape(expected):
        raise AssertionError(f"{what} has shape {numbers.shape}, not {np.shape(expected)}.")
    raise AssertionError(f"{what} is wrong. {hint}".strip())
