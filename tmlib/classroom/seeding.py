"""Random numbers that belong to one student."""

import hashlib
import unicodedata

import numpy as np


def student_rng(student_id: str, purpose: str) -> np.random.Generator:
    """Return a generator that depends only on the id and on what the numbers are for.

    Parameters
    ----------
    student_id : str
        Its case, and any spaces around it, make no difference.
    purpose : str
        What the numbers are for, such as a question's name.

    Returns
    -------
    Generator
    """
    if not isinstance(student_id, str):
        raise TypeError(f"Put the student id in quotes, as text; got {student_id!r}.")
    if not student_id.strip():
        raise ValueError("The student id is empty: fill in STUDENT_ID and run its cell.")
    name = unicodedata.normalize("NFC", student_id.strip().casefold())
    digest = hashlib.sha256(f"{name}\n{purpose}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
