"""The book's data sets: those that come with the library, and one that it downloads."""

import gzip
import hashlib
import io
import os
import tarfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import platformdirs
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
lazy import requests

from tmlib import text
from tmlib.corpus import Corpus
from tmlib.formats import atomic_write
from tmlib.formats.bags import read_ldac
from tmlib.formats.genotypes import Genotypes, table_to_genotypes

_AP_URL = (
    "https://raw.githubusercontent.com/blei-lab/lda-c/"
    "0c46575e89092683010db077f713f8aa3b3594a2/example/ap.tgz"
)
# Archives of different dates differ, while these two files inside them do not.
_AP_SHA256 = {
    "ap.dat": "c9b946b6cdb2c6e876198ae227afb573df023db84fb53a9d2b31c0d59224fea1",
    "vocab.txt": "fbf0d0f836cb2b0360bd3cae0f71c2f34b140b1dd8dd0d0bdb618a64704337f6",
}

# Function words that scikit-learn's English list lacks.
_MORE_STOP_WORDS = """
    shall did does doing having let just
    aren't can't couldn't didn't doesn't don't hasn't haven't isn't shouldn't wasn't won't wouldn't
    he's here's i'd i'll i'm i've it's let's she's that's there's they'll they're they've
    we'd we'll we're we've what's who's you'll you're you've
"""
# Words on that list which carry meaning in politics.
_CONTENT_WORDS = "bill fire interest system"


def state_of_the_union() -> pd.DataFrame:
    """Return the State of the Union messages, 1790 to 2026, in passages of about 200 words.

    The texts are in the public domain, and come from the American Presidency Project of Peters and
    Woolley.

    Returns
    -------
    DataFrame
        A row for each passage, in order of delivery, with the columns `text`, `year`, `president`,
        `party` and `speech`, which numbers the messages from 0.

    Examples
    --------
    >>> from tmlib import datasets
    >>> passages = datasets.state_of_the_union()
    >>> print(passages.loc[0, "year"], passages.loc[0, "president"])
    1790 George Washington
    """
    with (files("tmlib.data") / "state_of_the_union.csv.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip")


def state_of_the_union_stop_words() -> frozenset[str]:
    """Return the book's stop words: scikit-learn's English list, adapted to these messages.

    Returns
    -------
    frozenset of str
    """
    return ENGLISH_STOP_WORDS.union(_MORE_STOP_WORDS.split()).difference(_CONTENT_WORDS.split())


def state_of_the_union_corpus() -> Corpus:
    """Return the passages as the book prepares them, with their table as `metadata`.

    Removed are the book's stop words, single letters, terms that hold a digit, and terms found in
    fewer than 10 passages.

    Returns
    -------
    Corpus
        A document for each row of `state_of_the_union`.
    """
    passages = state_of_the_union()
    return Corpus.from_texts(
        passages["text"],
        tokenizer=_words_only,
        stop_words=state_of_the_union_stop_words(),
        min_df=10,
        metadata=passages,
    )


def film_reviews() -> pd.DataFrame:
    """Return the 2,000 film reviews of Pang and Lee (2004), half negative and half positive.

    The negative reviews come first. The licence is CC BY 4.0.

    Returns
    -------
    DataFrame of shape (2000, 4)
        The columns are `id`, `label` ("neg" or "pos"), `text` (in lower case) and `fold`, which
        numbers the authors' ten cross-validation folds from 0.
    """
    reviews = _table("film_reviews")
    return reviews.assign(fold=reviews["id"].str[2].astype(int))  # cv314_... is in fold 3


def weaknesses() -> pd.DataFrame:
    """Return 916 kinds of software weakness from MITRE's Common Weakness Enumeration (CWE).

    Copyright The MITRE Corporation, under its terms of use.

    Returns
    -------
    DataFrame of shape (916, 4)
        The columns are `id` (the CWE number), `name`, `labels` and `text`. An entry of `labels`
        lists what the weakness can harm, such as "Confidentiality"; there are nine labels in all.
    """
    table = _table("weaknesses")
    return table.assign(labels=table["labels"].str.split("|"))


def cattle() -> Genotypes:
    """Return 704 cattle of 15 breeds, typed at 30 microsatellite loci by Laloë et al. (2007).

    The licence is the GPL, version 2 or later.

    Returns
    -------
    Genotypes
        The metadata are `id`, `pop` (the breed), `country` ("AF" for Africa, or "FR") and `species`
        ("BT" for Bos taurus, or "BI" for Bos indicus).
    """
    return table_to_genotypes(_table("cattle"))


@dataclass(frozen=True)
class Monks:
    """Who likes whom in Sampson's monastery. Every field lists the 18 monks in the same order.

    Attributes
    ----------
    liking : ndarray of shape (3, 18, 18)
        At time t, monk i gives monk j the rank 3 (likes best), 2, 1 or 0 (none).
    names : list of str
        The monks' names.
    factions : list of str
        Sampson's own grouping: "Young Turks", "Loyal Opposition" or "Outcasts".
    waverers : list of str
        The names of the three monks who stood between the factions.
    """

    liking: NDArray[np.int64]
    names: list[str]
    factions: list[str]
    waverers: list[str]


def monks() -> Monks:
    """Return the friendships that Sampson (1968) recorded among 18 novices, at three times.

    Returns
    -------
    Monks

    Examples
    --------
    The usual network says whether one monk ever named another.

    >>> from tmlib import datasets
    >>> datasets.monks().liking.any(axis=0).shape
    (18, 18)
    """
    table = _table("monks")
    people = table[table["time"] == 0]
    names = list(people["name"])
    liking = table[names].to_numpy().reshape(3, len(names), len(names))
    return Monks(liking, names, list(people["faction"]), list(people["name"][people["waverer"]]))


def associated_press() -> Corpus:
    """Return 2,246 Associated Press stories as counts of 10,473 terms, from Blei's lda-c.

    They have no open licence, and do not come with the library. If the environment variable
    `TMLIB_DATA` names a folder that holds `ap/`, then `ap.dat` and `vocab.txt` are read from there.
    Otherwise they are downloaded, and kept in the user's cache if that can be written to. Every
    call checks their hashes.

    Returns
    -------
    Corpus

    Raises
    ------
    OSError
        If the download fails. Nothing of it is kept.
    ValueError
        If a file in `TMLIB_DATA` is missing or altered, or the download is not the right archive.
    """
    data = os.environ.get("TMLIB_DATA")
    if data and (folder := Path(data, "ap").expanduser()).is_dir():
        if fault := _ap_fault(contents := _ap_files(folder)):
            raise ValueError(f"{folder} does not hold the AP corpus: {fault}.")
    elif _ap_fault(contents := _ap_files(folder := platformdirs.user_cache_path("tmlib") / "ap")):
        contents = _download_ap()
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in contents.items():
                with atomic_write(folder / name) as file:
                    file.write(content)
    words = contents["vocab.txt"].decode().split()
    counts = read_ldac(contents["ap.dat"].decode(), len(words))
    return Corpus(counts.words, counts.offsets, words)


def _table(name: str) -> pd.DataFrame:
    with (files("tmlib.data") / f"{name}.csv.xz").open("rb") as file:
        return pd.read_csv(file, compression="xz")


def _ap_files(folder: Path) -> dict[str, bytes]:
    paths = (folder / name for name in _AP_SHA256)
    return {path.name: path.read_bytes() for path in paths if os.path.isfile(path)}


def _ap_fault(contents: dict[str, bytes]) -> str | None:
    """Say what is wrong with this copy of the corpus, if anything is."""
    for name, expected in _AP_SHA256.items():
        if name not in contents:
            return f"{name} is missing"
        if (found := hashlib.sha256(contents[name]).hexdigest()) != expected:
            return f"{name} has the SHA-256 hash {found}, and should have {expected}"
    return None


def _download_ap() -> dict[str, bytes]:
    """Give the two files, verified. The archive's own paths and links never reach the disk."""
    advice = "Try again, or unpack ap.tgz yourself and set TMLIB_DATA to the folder that holds ap/."
    try:
        reply = requests.get(_AP_URL, timeout=30)
        reply.raise_for_status()
    except OSError as error:
        raise OSError(f"Could not download {_AP_URL}: {error}\n{advice}") from error
    contents = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(reply.content), mode="r:gz") as tar:
            for member in tar:
                name = PurePosixPath(member.name).name
                if name in _AP_SHA256 and member.isfile() and (file := tar.extractfile(member)):
                    contents[name] = file.read()
        fault = _ap_fault(contents)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        fault = f"the archive is damaged or cut short ({error})"
    if fault:
        raise ValueError(f"{_AP_URL} did not give the AP corpus: {fault}.\n{advice}")
    return contents


def _words_only(passage: str) -> list[str]:
    tokens = text.tokenize(passage)
    return [token for token in tokens if len(token) > 1 and token.replace("'", "").isalpha()]
