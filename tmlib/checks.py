"""Check settings before any kernel sees them."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.arrays.limits import MEMORY
from tmlib.corpus import Corpus, as_corpus
from tmlib.dirichlet import Floats

MAX_TOPICS = 2**16 - 1  # a token's topic is stored in 16 bits
SMALLEST_PRIOR, LARGEST_PRIOR = 1e-12, 1e8  # weights must stay within single precision
BYTES_PER_COUNT = 12  # a count and its running mean


def training_corpus(X: Any) -> Corpus:
    """Check that there is something to fit."""
    corpus = as_corpus(X)
    if corpus.n_tokens == 0:
        raise ValueError("There is nothing to fit: every document is empty.")
    return corpus


def is_auto(setting: Any) -> bool:
    """Whether a setting, which may be an array, is "auto"."""
    return isinstance(setting, str) and setting == "auto"


def whole_number(name: str, value: Any, least: int, most: float = np.inf) -> int:
    """Check that a setting is an integer within bounds."""
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not least <= int(value) <= most
    ):
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def burn_in(setting: Any, n_iter: Any) -> int:
    """Check the number of sweeps, and give the burn-in: with "auto", half of them."""
    half = whole_number("n_iter", n_iter, 0) // 2
    return half if is_auto(setting) else whole_number("burn_in", setting, 0)


def numbers(name: str, value: Any, size: int, unit: str, least: float, most: float) -> Floats:
    """Check a setting that is one number or one for each `unit`, and return `size` numbers."""
    values = np.asarray(value)
    if values.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a number or a list of numbers, not {value!r}.")
    if values.shape not in ((), (size,)):
        raise ValueError(
            f"{name} must be one number or {size}, one a {unit}, not of shape {values.shape}."
        )
    outside = values[~((least <= values) & (values <= most))]
    if outside.size:
        raise ValueError(f"{name} must lie between {least:g} and {most:g}, not {outside[0]}.")
    return np.full(size, values, np.float64)


def prior(name: str, value: Any, size: int, unit: str) -> Floats:
    """Check the parameters of a Dirichlet prior."""
    return numbers(name, value, size, unit, SMALLEST_PRIOR, LARGEST_PRIOR)


def number(
    name: str, value: Any, least: float = SMALLEST_PRIOR, most: float = LARGEST_PRIOR
) -> float:
    """Check a setting that is a single number. The default bounds are those of a prior."""
    if np.ndim(value) or np.asarray(value).dtype.kind not in "iuf":
        raise ValueError(f"{name} must be one number, not {value!r}.")
    return numbers(name, value, 1, "setting", least, most).item()


def level(value: Any) -> float:
    """Check the share of intervals that should cover the truth."""
    if not 0 < number("level", value, -np.inf, np.inf) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, not {value!r}.")
    return float(value)


def either(name: str, value: Any, first: str, second: str) -> None:
    """Check a setting that is one of two words."""
    if not isinstance(value, str) or value not in (first, second):
        raise ValueError(f'{name} must be "{first}" or "{second}", not {value!r}.')


def precise_enough(widest_var: Floats, noise_var: Floats) -> None:
    """Refuse noise that is lost in the rounding of the responses or the coefficients."""
    if (widest_var > 1e28 * noise_var).any():
        raise ValueError(
            "The noise's standard deviation is under 1e-14 of the scale of y or of its prior, "
            "so rounding hides it. Change noise_var, coef_prior_var or coef_prior_mean."
        )


def assignments(values: Any, n_tokens: int | np.integer, n_topics: int) -> NDArray[np.integer]:
    """Check that there is a topic for each token."""
    z = np.asarray(values)
    if z.shape != (n_tokens,) or z.dtype.kind not in "iu" or z.min() < 0 or z.max() >= n_topics:
        raise ValueError(
            f"assignments must be {n_tokens:,} integers, one a token, from 0 to {n_topics - 1}."
        )
    return z


def threads(n_jobs: Any) -> int | None:
    """Check a number of threads in joblib's convention, where -1 is one for each core."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(
            f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
        )
    return None if n_jobs is None else int(n_jobs)


def flag(name: str, value: Any) -> bool:
    """Check a setting that is on or off."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def progress(setting: Any) -> bool | str:
    """Check the choice of progress bar."""
    if not (is_auto(setting) or isinstance(setting, bool)):
        raise ValueError(f'progress must be "auto", True or False, not {setting!r}.')
    return setting


def seed(random_state: Any) -> np.random.Generator:
    """Make a private generator. With None it is fresh: NumPy's global one is never used."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return np.random.default_rng(int.from_bytes(random_state.bytes(16)))
    if random_state is not None:
        whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def tables_fit(
    n_docs: int,
    n_terms: int,
    n_topics: int,
    entry_bytes: int = BYTES_PER_COUNT,
    doc_bytes: int | None = None,
    others: int = 0,
) -> None:
    """Refuse count tables that are larger than the machine's memory.

    An entry takes `entry_bytes`, or in the documents' table `doc_bytes` if that is given.
    Other tables take `others` bytes in all.
    """
    needed = ((doc_bytes or entry_bytes) * n_docs + entry_bytes * n_terms) * n_topics + others
    if needed > MEMORY:
        raise ValueError(
            f"{n_docs:,} documents, {n_terms:,} terms and n_topics={n_topics} (--topics) need "
            f"{needed / 1e9:,.1f} GB for their tables, but the memory is {MEMORY / 1e9:,.1f} GB."
        )


def sizes(**values: object) -> None:
    """Check that each argument is a positive integer."""
    for name, size in values.items():
        whole_number(name, size, 1)


def distributions(name: str, values: Any, tolerance: float = 1e-3) -> Floats:
    """Check a matrix whose rows sum to 1, and remove what rounding has added to their sums."""
    rows = np.asarray(values, dtype=float)
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"{name} must be a non-empty matrix, but has shape {rows.shape}.")
    valid = (np.isfinite(rows) & (rows >= 0)).all(axis=1)
    if not valid.all():
        raise ValueError(f"{name} must be finite and non-negative, unlike row {valid.argmin()}.")
    totals = rows.sum(axis=1)
    worst = np.abs(totals - 1).argmax()
    if abs(totals[worst] - 1) > tolerance:
        raise ValueError(
            f"Each row of {name} must sum to 1, but row {worst} sums to {totals[worst]:.6g}."
        )
    return rows / totals[:, None]
