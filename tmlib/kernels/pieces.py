"""Split texts at their spaces and number the pieces, without making a string of each."""

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.jit import kernel

SPACE = ord(" ")  # control characters, which are below it, part pieces too
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def split(texts: list[str]) -> tuple[NDArray[np.int32], NDArray[np.int64], list[str]]:
    """Return the texts' pieces as numbers, each text's offset, and the distinct pieces."""
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    data = np.frombuffer(b" ".join([*encoded, b""]), np.uint8)
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)) + 1)
    n_pieces = np.count_nonzero((data[:-1] > SPACE) & (data[1:] <= SPACE))
    pieces, offsets = np.empty(n_pieces, np.int32), np.zeros(len(texts) + 1, np.int64)
    distinct, starts = np.empty_like(data), np.zeros(n_pieces + 2, np.int64)
    slots = np.zeros(2 << int(n_pieces).bit_length(), np.int32)
    salt = hash("salt")  # differs between runs, so no text can be made to fill one slot
    size = _number(data, ends, salt, slots, distinct, starts, pieces, offsets)
    return pieces, offsets, distinct[:size].tobytes().decode(errors="surrogatepass").split(" ")[:-1]


@kernel
def _number(
    data: NDArray[np.uint8],
    ends: NDArray[np.int64],
    salt: int,
    slots: NDArray[np.int32],
    distinct: NDArray[np.uint8],
    starts: NDArray[np.int64],
    pieces: NDArray[np.int32],
    offsets: NDArray[np.int64],
) -> int:
    """Look each piece up in the hash table `slots`, which holds numbers from 1, and 0 where free.

    Piece `n` is copied to `distinct` at `starts[n]`, with a space. Returns the bytes so written.
    """
    i, n_pieces, new, mask = 0, 0, 1, slots.size - 1
    for d in range(ends.size):
        while i < ends[d]:
            if data[i] > SPACE:
                end, digest = starts[new], np.uint64(salt)  # a piece is written as if it were new
                while data[i] > SPACE:
                    distinct[end], digest = data[i], (digest ^ data[i]) * _MIXER
                    i, end = i + 1, end + 1
                distinct[end] = SPACE
                slot = np.int64(digest >> np.uint64(32)) & mask
                while slots[slot]:
                    old, at = starts[slots[slot]], starts[new]
                    while at <= end and distinct[old] == distinct[at]:
                        old, at = old + 1, at + 1
                    if at > end:
                        break
                    slot = (slot + 1) & mask
                else:
                    slots[slot], starts[new + 1], new = new, end + 1, new + 1
                pieces[n_pieces], n_pieces = slots[slot] - 1, n_pieces + 1
            i += 1
        offsets[d + 1] = n_pieces
    return starts[new]
