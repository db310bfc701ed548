"""LDA-C, UCI docword and Matrix Market."""

import gzip
import re

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from tmlib import Corpus, read_corpus
from tmlib.arrays import limits
from tmlib.formats import bags, write_ldac, write_uci

seeded = settings(derandomize=True, deadline=None)
MATRICES = arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 12))
MM = "%%MatrixMarket matrix coordinate integer general\n"
COUNTS = [[1, 0, 3], [0, 0, 0], [0, 2, 0], [0, 0, 0]]
LDAC = "2 0:1 2:3\n0\n1 1:2\n0\n"
SAVED = {
    "a.ldac": LDAC,
    "a.dat": "2 2:3.0\t0:1 \r\n0 \r\n1 1:2e+00\r\n0\r\n\r\n",
    "utf16.txt": LDAC.encode("utf-16"),
    "docword.a.txt.gz": gzip.compress(b"4   \n3   \n3   \n1 1 1\n1 3 3\n3 2 2"),
    "shuffled.txt": "4\n3\n4\n3 2 2\n\n1 3 1\n1 1 1.0\n1 3 2\n",
    "a.mtx": MM + "% a remark\n4 3 3\n3 2 2\n1 3 3\n1 1 1",
}


@pytest.mark.parametrize("name", SAVED)
def test_every_spelling_gives_the_tokens_of_from_counts(save, name):
    corpus, expected = read_corpus(save(name, SAVED[name])), Corpus.from_counts(COUNTS)
    assert_array_equal(corpus.words, expected.words)
    assert_array_equal(corpus.offsets, expected.offsets)
    assert corpus.shape == (4, 3) and not corpus.has_words


def test_the_writers_follow_the_formats(tmp_path):
    corpus = Corpus.from_counts(COUNTS, ["a", "é", "c d"])
    write_ldac(corpus, tmp_path / "a.ldac")
    write_uci(corpus, tmp_path / "b.uci.gz")
    assert (tmp_path / "a.ldac").read_text() == LDAC
    assert (
        gzip.decompress((tmp_path / "b.uci.gz").read_bytes()) == b"4\n3\n3\n1 1 1\n1 3 3\n3 2 2\n"
    )
    assert (tmp_path / "b.uci.vocab").read_bytes() == "a\né\nc d\n".encode()


def test_a_refused_term_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="line of its own"):
        write_ldac(Corpus.from_tokens([["a\nb"]]), tmp_path / "a.ldac")
    assert not list(tmp_path.iterdir())


@seeded
@given(MATRICES, st.booleans(), st.sampled_from(["a.ldac", "a.ldac.gz", "a.uci", "docword.txt.gz"]))
def test_round_trip(save, matrix, has_words, name):
    words = [f"é {term}" for term in range(matrix.shape[1])] if has_words else None
    corpus, path = Corpus.from_counts(matrix, words), save(name, "")
    (write_ldac if "ldac" in name else write_uci)(corpus, path)
    back = read_corpus(path)
    assert_array_equal(back.to_counts().toarray(), matrix)
    assert (back.vocabulary, back.has_words) == (corpus.vocabulary, has_words)


@seeded
@given(MATRICES, st.sampled_from([np.asarray, sparse.coo_array]), st.sampled_from([int, float]))
def test_whatever_scipy_writes_is_read(save, matrix, layout, dtype):
    scipy.io.mmwrite(path := save("a.mtx", ""), layout(matrix.astype(dtype)))
    assert_array_equal(read_corpus(path).to_counts().toarray(), matrix)


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from([*"012 :.\n-x", " 1:2", " 0:1.0", "1", "\n0"])).map("".join))
def test_the_parser_agrees_with_a_regular_expression(text):
    text = f"1 1:2{text}"
    lines = text.rstrip().split("\n")
    number = r"\d+(\.0*)?"
    is_valid = all(re.fullmatch(rf" *{number}( +{number}:{number})* *", line) for line in lines)
    rows = [[float(n) for n in re.findall(r"[\d.]+", line)] for line in lines] if is_valid else []
    if not is_valid or any(row[0] != len(row) // 2 for row in rows):
        with pytest.raises(ValueError, match=r"Line \d"):
            bags.read_ldac(text)
    elif max(map(max, rows)) < 10**5:
        tokens = [sorted(np.repeat(row[1::2], np.array(row[2::2], int))) for row in rows]
        corpus = bags.read_ldac(text)
        assert [corpus[d].words.tolist() for d in range(len(corpus))] == tokens


@pytest.mark.parametrize(
    "name, contents, message",
    [
        ("a.ldac", "0\n1 0:0.37", "Line 2 has '0.37'.*tf-idf"),
        ("a.ldac", "1 0:1e-9", "Line 1 has '1e-09'"),
        ("a.ldac", "1 0:-1", "Line 1 has '0:-1'"),
        ("a.ldac", "1 0:1000000000000", "Line 1 has '1000000000000'.*limit"),
        ("a.ldac", "2 0:2000000000 1:2000000000", "Too many tokens"),
        ("a.ldac", "1 999999999:1", "Too many terms"),
        ("a.ldac", "0\n2 0:1", "Line 2 claims 2 terms but has 1"),
        ("a.ldac", "0\n\n0", "Line 2 is blank"),
        ("a.ldac", " \n", "empty"),
        ("a.uci", "1\n1000000000\n1\n1 1 1", "Too many terms"),
        ("a.uci", "1000000000\n1\n1\n1 1 1", "Too many documents"),
        ("a.uci", "1\n1\n1\n1 1 1000000000000", "Line 4.*limit"),
        ("a.uci", "1\n1\n2\n1 1 1", "claims 2 entries, but there are 1"),
        ("a.uci", "1\n1\n1\n\n0 1 1", "Line 5 has document 0"),
        ("a.uci", "1\n1\n1\n1 2 1", "Line 4 has term 2"),
        ("a.uci", "1\n1\n1\n1 1", "Line 4 does not fit"),
        ("a.uci", "1\n1", "does not fit"),
        ("a.mm", MM + "1 1000000000 1\n1 1 1", "Too many terms"),
        ("a.mm", MM + "1 1 1000000000000\n1 1 1", "more than the file holds"),
        ("a.mm", MM + "1 1 1\n1 1 1000000000000", "past the limit"),
        ("a.mm", MM + "1 1 1\n1 1 2.5", "tf-idf"),
        ("a.mm", MM + "1 1 1\n1 1 2,5", "Line 3"),
        ("a.mm", MM + "1 1 1\n1 2 1", "Line 3"),
        ("a.mm", MM + "1 1 2\n1 1 1", "Truncated"),
    ],
)
def test_a_fault_is_named(save, name, contents, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_corpus(save(name, contents))


def test_tokens_that_memory_cannot_hold_are_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY", 10**6)
    with pytest.raises(ValueError, match="Too many tokens.*memory"):
        read_corpus(save("a.ldac", "1 0:1000000"))


@pytest.mark.parametrize(
    "name, beside", [("a.dat", "vocab.txt"), ("docword.a.txt.gz", "vocab.a.txt")]
)
def test_the_vocabulary_is_found_given_or_matched(save, spelt, name, beside):
    path, documents = save(name, SAVED[name]), ["the c c c", "", "b b", ""]
    assert spelt(read_corpus(path, vocabulary=["the", "b", "c"])) == documents
    assert spelt(read_corpus(path, vocabulary=save("w", "the\r\nb\r\nc"))) == documents
    with pytest.raises(ValueError, match="has 2 words"):
        read_corpus(path, vocabulary=["the", "b"])
    path.with_name(beside).write_text("the\nb\nc\n")
    assert spelt(read_corpus(path)) == documents
    assert read_corpus(path, vocabulary=["c", "b", "the"]).words.tolist() == [2, 0, 0, 0, 1, 1]
    assert spelt(read_corpus(path, stop_words="english")) == ["c c c", "", "b b", ""]


def test_terms_without_words_are_pruned_in_place(save):
    path = save("a.ldac", "2 0:1 2:3\n1 2:1")
    corpus = read_corpus(path, min_df=2, metadata={"id": ["x", "y"]})
    assert corpus.to_counts().toarray().tolist() == [[0, 0, 3], [0, 0, 1]]
    assert corpus.metadata["id"].tolist() == ["x", "y"]
    assert read_corpus(path, max_df=1).words.tolist() == [0]
    with pytest.raises(ValueError, match="stop_words .* needs a vocabulary"):
        read_corpus(path, stop_words="english")


@pytest.mark.parametrize(
    ("write", "its"),
    [  # as gensim 4.4's BleiCorpus and UciCorpus write COUNTS
        (write_ldac, "2 0:1 2:3\n0 \n1 1:2\n0 \n"),
        (write_uci, f"{4:<20}\n{3:<20}\n{3:<20}\n1 1 1\n1 3 3\n3 2 2\n"),
    ],
)
def test_we_write_what_gensim_writes_and_read_its(tmp_path, write, its):
    write(Corpus.from_counts(COUNTS, ["a", "b", "c"]), tmp_path / "ours")
    assert (tmp_path / "ours").read_text().splitlines() == list(map(str.strip, its.splitlines()))
    assert (tmp_path / "ours.vocab").read_text() == "a\nb\nc\n"
    (tmp_path / "its").write_text(its)
    (tmp_path / "its.vocab").write_text("a\nb\nc\n")
    corpus = read_corpus(tmp_path / "its")
    assert corpus.to_counts().toarray().tolist() == COUNTS and corpus.vocabulary == list("abc")


def test_published_corpora_have_their_published_sizes(data):
    ap, kos = read_corpus(data / "ap/ap.dat"), read_corpus(data / "kos/docword.kos.txt.gz")
    assert (*ap.shape, ap.n_tokens, ap.vocabulary[1]) == (2246, 10473, 435838, "new")
    assert (*kos.shape, kos.to_counts().nnz) == (3430, 6906, 353160)
