"""Documents that only the workers read give what the whole corpus would."""

from pathlib import Path

import dask.array
import dask.bag
import numpy as np
import pytest
from dask import delayed
from scipy import sparse
from sklearn.base import clone

from tmlib import LDA, SLDA, Corpus, load, read_corpus, synthetic
from tmlib.distributed import partitions
from tmlib.formats import write_ldac
from tmlib.guide import stand_ins
from tmlib.models.base import MANY_TOPICS

RUN = {"n_iter": 3, "burn_in": 1, "thin": 1, "n_blocks": 8, "random_state": 0, "progress": False}
CUTS = [slice(0, 5), slice(5, 70), slice(70, None)]


@pytest.fixture
def texts(corpus):
    letters = [chr(97 + v // 8) + chr(97 + v % 8) + "x" for v in range(60)]
    documents = np.split(np.array(letters)[corpus.words], corpus.offsets[1:-1])
    return [" ".join(words) for words in documents if len(words)]


def text_files(texts, folder):
    paths = [folder / f"{cut.start}.txt" for cut in CUTS]
    for path, cut in zip(paths, CUTS, strict=True):
        path.write_text("\n".join(texts[cut]))
    return paths


@pytest.fixture(params=["array", "sparse", "delayed", "bag", "words", "text files", "ldac files"])
def source(request, corpus, texts, tmp_path):
    """Give X in partitions, and the same documents as one."""
    counts = corpus.to_counts()
    array = dask.array.from_array(counts.toarray(), chunks=((5, 0, 115), (40, 20)))
    match request.param:
        case "array":
            return array, counts
        case "sparse":
            return array.map_blocks(sparse.csr_array), counts
        case "delayed":
            return [delayed(corpus.__getitem__)(cut) for cut in CUTS], corpus
        case "bag":  # here and in the next, the first partition has only empty documents
            bags = map(dask.bag.from_sequence, [["", "!"], texts], [2, 60], strict=True)
            bag = dask.bag.concat(list(bags)).map_partitions(iter)
            return bag, Corpus.from_texts(["", "!", *texts])
        case "words":
            words = [[]] * 61 + [*map(str.split, texts)]
            return dask.bag.from_sequence(words, 60), Corpus.from_tokens(words)
        case "text files":  # each has a vocabulary of its own
            return list(map(str, text_files(texts, tmp_path))), Corpus.from_texts(texts)
    paths = [tmp_path / f"{number}.ldac" for number in range(4)]
    for path, cut in zip(paths, [slice(None), *CUTS], strict=True):
        write_ldac(Corpus.from_counts(counts[cut]), path)
        Path(f"{path}.vocab").unlink()  # so that a file has only the terms up to its last
    return paths[1:], read_corpus(paths[0])


def test_fit_and_transform(client, source, assert_same):
    X, whole = source
    model, expected = LDA(3, **RUN), LDA(3, **RUN).fit(whole)
    assert np.array_equal(model.fit_transform(X, client=client), expected.transform(whole))
    assert_same(model, expected)
    assert (model.vocabulary_, model.recipe_) == (
        expected.vocabulary_,
        expected.recipe_,
    )
    assert not hasattr(model, "corpus_")


def test_predict(client, corpus, y, assert_same):
    X = [delayed(corpus.__getitem__)(cut) for cut in CUTS]
    model, expected = SLDA(3, **RUN).fit(X, y, client=client), SLDA(3, **RUN).fit(corpus, y)
    assert_same(model, expected)
    assert np.array_equal(model.predict(corpus, client=client), expected.predict(corpus))
    assert np.array_equal(model.predict(X, True, client=client), expected.predict(corpus, True))


def test_the_warm_up_hears_the_same_stand_in_and_resumes_within_it(client, assert_same):
    bars = synthetic.bars(120, doc_length=30, side=3, alpha=0.2)
    X, y = [delayed(bars.corpus.__getitem__)(cut) for cut in CUTS], bars.doc_topic[:, 0]
    assert np.ptp(stand_ins(bars.corpus, y[:, None])) > 0.5 * np.ptp(y)
    model = SLDA(3, **RUN | {"n_iter": 2, "burn_in": 54})
    expected = clone(model).fit(bars.corpus, y).resume(4)
    assert_same(model.fit(X, y, client=client).resume(4, client=client, X=X), expected)


def test_unknown_words_are_reported_to_the_caller(client, texts):
    model = LDA(3, **RUN).fit(Corpus.from_texts(texts))
    new = dask.bag.from_sequence(["aax zebra", "abx", ""], npartitions=3)
    with pytest.warns(UserWarning, match="Dropped 1 of 3 tokens"):
        found = model.transform(new, client=client)
    assert np.array_equal(found, model.transform(["aax", "abx", ""]))


@pytest.mark.parametrize("model", [LDA(MANY_TOPICS, **RUN), SLDA(3, **RUN | {"burn_in": 4})])
def test_a_file_without_its_documents_resumes_with_them(
    client, model, texts, assert_same, tmp_path
):
    X, whole, path = text_files(texts, tmp_path), Corpus.from_texts(texts), tmp_path / "model.npz"
    y = np.arange(len(texts)) % 5
    expected = clone(model).fit(whole, y)
    clone(model).fit(X, y, client=client, checkpoint=path)
    assert_same(load(path), expected)
    with pytest.raises(ValueError, match="pass them again"):
        load(path).resume(2, client=client)
    expected.resume(2)
    assert_same(load(path).resume(2, client=client, X=X), expected)
    assert_same(load(path).resume(1, X=whole).resume(1), expected)


def test_other_documents_are_refused(client, corpus):
    model = LDA(3, **RUN).fit([delayed(lambda: corpus)()], client=client)
    reversed_words = Corpus(corpus.words[::-1], corpus.offsets, 60)  # the totals are the same
    for X in corpus[1:], reversed_words:
        for where in client, None:
            with pytest.raises(ValueError, match="not the documents"):
                model.resume(1, client=where, X=X)
    assert model.resume(1, X=corpus).n_iter_ == 4
    with pytest.raises(ValueError, match="takes no X"):
        model.resume(1, X=corpus)


def test_a_partition_that_changes_is_refused(corpus):
    with pytest.raises(ValueError, match="changed during the fit"):
        partitions._renumber(corpus[1:], np.arange(60), partitions._checksum(corpus))


def test_bad_partitions_are_named(client, corpus):
    def fit(X):
        LDA(2, n_iter=1).fit(X, client=client)

    with pytest.raises(FileNotFoundError, match="absent"):
        fit([Path("absent.txt")])
    with pytest.raises(OSError, match="raw text"):  # and not taken for the loss of a worker
        fit(["raw text " * 100])
    with pytest.raises(ValueError, match="documents x terms"):
        fit(dask.array.ones(5))
    with pytest.raises(ValueError, match="0 tokens"):
        fit(dask.array.zeros((4, 3), chunks=2))
    with pytest.raises(ValueError, match="(?i)negative"):
        fit(-dask.array.ones((4, 3), chunks=2))
    with pytest.raises(ValueError, match="Some partitions of X have words"):
        fit([delayed(corpus.to_counts)(), delayed(lambda: corpus)()])
    with pytest.raises(ValueError, match="3 and 4 columns"):
        fit([delayed(np.ones)((2, 3)), delayed(np.ones)((2, 4))])
