"""How large a corpus may be."""

import psutil

# The samplers count in 32-bit integers, and keep a table row for every document and term.
LIMITS = {"tokens": 2**31 - 1, "documents": 10**8, "terms": 10**8}
MEMORY = psutil.virtual_memory().total
BYTES_PER_TOKEN = 20  # at the peak of building a corpus, which then keeps 4


def check_limits(**sizes: float) -> None:
    """Refuse a number of `tokens`, `documents` or `terms` that is past its limit."""
    for name, size in sizes.items():
        if size > LIMITS[name]:
            raise ValueError(f"Too many {name}: {size:,.0f}, and the limit is {LIMITS[name]:,}.")
    if (n_tokens := sizes.get("tokens", 0)) > MEMORY // BYTES_PER_TOKEN:
        raise ValueError(
            f"Too many tokens: {n_tokens:,.0f}, and this machine's {MEMORY / 1e9:.0f} GB of memory "
            f"hold {MEMORY // BYTES_PER_TOKEN:,}."
        )
