import json
import signal
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

import tmlib
from tests.models.cases import CASES
from tmlib import LDA, SLDA, Corpus, SLDAClassifier, VariationalLDA, load
from tmlib.models import archive, dense
from tmlib.text import stop_word_set

TEXTS = ["The cat and the dog", "", "dog dog bone", "café au lait", "the tea and the café"] * 3
NEW = ["The CAFÉ and the dog", "bone"]
METADATA = pd.DataFrame({"year": range(2000, 2015), "id": ["007", "=1", None] * 5})
CORPUS = Corpus.from_texts(TEXTS, stop_words=["the", "and"], metadata=METADATA)
RESPONSES = {
    LDA: None,
    SLDA: np.array([[1, 2], [3, 4], [np.nan, 1], [2, 2], [7, 0]] * 3),
    SLDAClassifier: ["pets", None, "pets", "drinks", "other"] * 3,
}
AVERAGES = "doc_topic_", "topic_word_"
RELEASED = Path(__file__).with_name("saved")


def fit(kind, n_iter=50, **options):
    model = kind(3, n_iter=n_iter, burn_in=30, n_blocks=6, n_jobs=1, random_state=0)
    return model.fit(CORPUS, RESPONSES[kind], **options)


def outputs(model):
    results = {"transform": model.transform(NEW), "words": model.top_words()}
    if isinstance(model, SLDA):
        results["predict"] = model.predict(NEW, return_std=True)
    if isinstance(model, SLDAClassifier):
        results |= {"predict": model.predict(NEW), "proba": model.predict_proba(NEW)}
    return results


def everything(model):
    names = [name for name in vars(model) if name.endswith("_") and name != "corpus_"]
    results = {
        name: getattr(model, name) for name in [*names, *AVERAGES, "assignments_", "n_iter_"]
    }
    corpus = {"words": model.corpus_.words, "metadata": model.corpus_.metadata.to_csv()}
    return results | outputs(model) | {"trace": model.log_joint_.to_dict(), "corpus": corpus}


@pytest.fixture(params=RESPONSES)
def kind(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.mark.parametrize("stop", [0, 15, 50])
def test_save_load_and_resume_equals_one_fit(kind, path, stop):
    model = fit(kind, stop)
    model.save(path)
    loaded = load(path)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_equal(everything(loaded), everything(model))
    np.testing.assert_equal(everything(loaded.resume(100 - stop)), everything(fit(kind, 100)))


@pytest.mark.filterwarnings("ignore:Dropped")  # the caller's own stop words become unknown
def test_a_small_file_predicts_alike_and_holds_no_document(kind, path):
    model = fit(kind)
    model.save(path, small=True)
    load(path).save(path)
    loaded = load(path)
    np.testing.assert_equal(outputs(loaded), outputs(model))
    assert not {"corpus", "chain"} & set(archive.read(path))
    assert not hasattr(loaded, "doc_topic_")
    for call in loaded.resume, loaded.typical_documents, lambda: loaded.top_words(by="relevance"):
        with pytest.raises(NotFittedError, match="saved small"):
            call()


def fit_with_secret(name, secret):
    """Fit any kind of model to data that have a secret everywhere but in the vocabulary."""
    model = getattr(tmlib, name)(n_iter=4, random_state=0)
    metadata = pd.DataFrame({secret: secret}, [secret] * len(TEXTS))
    if name == "MMSB":  # its nodes' names are its vocabulary
        graph = networkx.path_graph(6)
        networkx.set_node_attributes(graph, secret, "name")
        return model.fit(graph)
    if name == "Admixture":
        alleles = np.random.default_rng(0).integers(3, size=(len(TEXTS), 2, 2))
        return model.fit(tmlib.formats.Genotypes(alleles, ["a", "b"], metadata))
    texts = [f"{text} {secret} {ord(secret[0])} {secret}{d}" for d, text in enumerate(TEXTS)]
    stop_words = {secret, *stop_word_set("english")}
    corpus = Corpus.from_texts(
        texts, stop_words=stop_words, keep_numbers=False, min_df=2, metadata=metadata
    )
    return model.fit(corpus, [0, 1, 1] * 5)


@pytest.mark.parametrize("name", CASES)
def test_a_small_file_is_the_same_whatever_lies_outside_the_vocabulary(name, path):
    def small_files(secret):
        model = fit_with_secret(name, secret)
        model.save(path)
        assert secret.encode() in path.read_bytes() or name == "MMSB"
        for each in model, load(path):
            each.save(path, small=True)
            yield path.read_bytes()

    assert list(small_files("alice")) == list(small_files("bob"))


def test_a_small_model_keeps_the_stop_words_that_are_published_or_in_its_vocabulary(path):
    german = stop_word_set("german")
    stop_words, vocabulary = {"dog", "alice", "the", *german}, ["Dog", "bone"]
    with pytest.warns(UserWarning, match="Dropped"):
        corpus = Corpus.from_texts(TEXTS, stop_words=stop_words, vocabulary=vocabulary)
    LDA(2, n_iter=1).fit(corpus).save(path, small=True)
    assert set(load(path).recipe_.stop_words) == {"dog", *german}


@pytest.mark.parametrize(("name", "small"), [("listed.npz", True), ("listed.small.npz", False)])
def test_a_file_that_lists_its_numbers_comes_out_clean(name, small, path):
    """`tmlib fit` wrote these in version 2, from texts with card numbers and a list of names."""
    old, secrets = RELEASED / "version-2-command" / name, [b"4111111111", b"alice", b"patients"]
    assert all(secret in old.read_bytes() for secret in secrets)
    load(old).save(path, small=small)
    assert not any(secret in path.read_bytes() for secret in secrets)
    assert load(path).held_out(["The soup 5500000000000004 x bread"]).n_dropped.tolist() == [0]
    np.testing.assert_equal(load(path).transform(["soup"]), load(old).transform(["soup"]))


def test_raw_text_is_treated_as_the_training_text_was(path, recwarn):
    fit(LDA).save(path)
    expected = load(path).transform(Corpus.from_tokens([["café", "dog"], ["bone"]]))
    for texts in NEW, pd.Series(NEW), np.array(NEW):
        np.testing.assert_array_equal(load(path).transform(texts), expected)
    assert not recwarn  # stop words are not reported as unknown


def test_scores_of_raw_text_count_the_unknown_words():
    with pytest.warns(UserWarning, match="Dropped 1 of 3"):
        assert fit(LDA).held_out(["The dog and the new bone"]).n_dropped.tolist() == [1]


def test_raw_text_is_refused_after_a_custom_tokeniser():
    model = LDA(2, n_iter=1).fit(Corpus.from_texts(TEXTS, tokenizer=str.split))
    with pytest.raises(ValueError, match="cannot read raw text"):
        model.transform(NEW)


@pytest.mark.parametrize("kind", [LDA, VariationalLDA])
def test_resume_goes_on_to_the_sweep_that_was_last_asked_for(kind, path, monkeypatch):
    model, save = kind(2, n_iter=4).fit(CORPUS), kind.save

    def fail_after_saving(model, path):
        save(model, path)
        if model.n_iter_ == 6:
            raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(kind, "save", fail_after_saving)
        model.resume(5, checkpoint=path, checkpoint_every=2)
    assert load(path).resume().n_iter_ == 9
    assert model.fit(CORPUS).n_iter_ == 4


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_a_checkpoint_survives_a_failure(kind, path, monkeypatch, error):
    real, calls = dense.resample_tile, []

    def failing(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 4 * 35 + 2:
            assert load(path).n_iter_ == 30  # what a kill would leave
            if error is MemoryError:
                raise error
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(dense, "resample_tile", failing)
        fit(kind, checkpoint=path, checkpoint_every=10)
    assert load(path).n_iter_ == (35 if error is KeyboardInterrupt else 30)
    np.testing.assert_equal(everything(load(path).resume()), everything(fit(kind)))


def test_a_checkpoint_that_cannot_be_written_fails_before_any_sweep(tmp_path):
    model = LDA(2)
    with pytest.raises(OSError, match="missing"):
        model.fit(CORPUS, checkpoint=tmp_path / "missing" / "model.npz")
    assert model.n_iter_ == 0


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    fit(LDA).save(path)
    before = path.read_bytes()

    def fill_the_disk(file, **arrays):
        file.write(b"half a model")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        fit(LDA, 10).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_cut_or_corrupted_files_are_refused_or_unharmed(path):
    model = fit(LDA)
    model.save(path)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for position in [0, *rng.integers(len(whole), size=150)]:
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="cut short"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        try:
            loaded = load(path)  # some bytes of a zip file are never read
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            np.testing.assert_equal(everything(loaded), everything(model))


def test_other_kinds_of_file_are_refused(path):
    np.savez(path, counts=np.ones(3))
    with pytest.raises(ValueError, match="not a tmlib model"):
        load(path)
    np.savez(path, header=np.array([print], dtype=object))
    with pytest.raises(ValueError, match="not a tmlib model"):
        load(path)
    archive.write(path, {"format": "another"})
    with pytest.raises(ValueError, match="not a tmlib model"):
        load(path)


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 99, "newer tmlib"),
        (["model"], "Unheard", "newer tmlib"),
        (["chain", "sampler", "assignments"], np.full(CORPUS.n_tokens, 3), "damaged"),
        (["chain", "sampler", "next_round"], 9, "damaged"),
        (["chain", "sampler", "response", "y"], np.ones((1, 2)), "damaged"),
        (["chain", "sums", "docs"], np.ones((2, 3), np.uint16), "damaged"),
        (["corpus", "words"], np.full(CORPUS.n_tokens, 99), "damaged"),
        (["fitted", "alpha_"], np.ones(9), "damaged"),
        (["fitted", "n_features_in_"], 99, "damaged"),
    ],
)
def test_contents_that_do_not_fit_together_are_refused(path, keys, value, message):
    fit(SLDA).save(path)
    tree = branch = archive.read(path)
    for key in keys[:-1]:
        branch = branch[key]
    branch[keys[-1]] = value
    archive.write(path, tree)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_tables_keep_their_types(path):
    table = pd.DataFrame(
        {
            "int": [1, 2**62],
            "float": [0.1 + 0.2, np.nan],
            "nullable": pd.array([None, 3], "Int64"),
            "text": ["a\0", None],
            "mixed": [1, "1"],
            "flag": pd.array([True, None], "boolean"),
            "date": pd.to_datetime(["2001-02-03", None]),
            "zoned": pd.to_datetime(["2001-02-03", None], utc=True),
            "level": pd.Categorical(["low", None], ["low", "high"], ordered=True),
            7: [True, False],
        },
        index=pd.Index(["x", "x"], name="id"),
    )
    archive.write(path, {"table": table})
    pd.testing.assert_frame_equal(archive.read(path)["table"], table)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.lists(st.text(), max_size=5), min_size=1, max_size=5).filter(any))
def test_any_words_survive(tmp_path_factory, documents):
    path = tmp_path_factory.mktemp("words") / "model"
    model = LDA(2, beta=0.1, n_iter=2).fit(Corpus.from_tokens(documents))
    model.save(path)
    assert load(path).vocabulary_ == model.vocabulary_
    np.testing.assert_array_equal(load(path).assignments_, model.assignments_)


def test_a_chain_can_start_from_given_assignments():
    z = np.arange(CORPUS.n_tokens) % 3
    model = LDA(3, n_iter=0, n_blocks=4).fit(CORPUS, assignments=z)
    np.testing.assert_array_equal(model.assignments_, z)
    for bad in z[1:], z + 1, z - 1, z / 2:
        with pytest.raises(ValueError, match="assignments"):
            model.fit(CORPUS, assignments=bad)


def lasting(model):
    """What a file holds, as plain lists."""
    left_out = "transform", "predict", "proba", "trace", "corpus", "recipe_"
    held = {name: value for name, value in everything(model).items() if name not in left_out}
    held |= {
        "trace": model.log_joint_.reset_index(),
        "tokens": model.corpus_.words,
        "metadata": model.corpus_.metadata.astype(object).fillna("missing"),
        "stop_words": model.recipe_.stop_words,
    }
    return {name: np.asarray(value).tolist() for name, value in held.items()}


@pytest.mark.parametrize(
    "stem",
    [f"version-{n}/{kind.__name__}" for n in (1, 2) for kind in RESPONSES] + ["version-2/sparse"],
)
def test_released_files_open_whole(stem):
    """Never write these files again: they stand for the files that users keep."""
    stem = RELEASED / stem
    model, small = load(stem.with_suffix(".npz")), load(stem.with_suffix(".small.npz"))
    found = lasting(model)
    for name, expected in json.loads(stem.with_suffix(".json").read_text()).items():
        if np.asarray(expected).dtype == float:
            np.testing.assert_allclose(found[name], expected, rtol=1e-12, err_msg=name)
        else:
            assert found[name] == expected, name
    np.testing.assert_equal(outputs(small), outputs(model))
    assert model.resume(10).n_iter_ == 60


def held(model):
    """Every fitted attribute as plain values, with those that the chain works out."""
    names = [name for name in vars(model) if name.endswith("_") and name[0] != "_"]
    names += [*AVERAGES, "membership_", "block_probs_", "assignments_", "log_joint_", "elbo_"]
    found = {name: getattr(model, name) for name in names if hasattr(model, name)}
    if (corpus := found.pop("corpus_", None)) is not None:
        found["tokens"] = corpus.words
        found["metadata"] = corpus.metadata.to_csv(lineterminator="\n")
    if settings := found.pop("recipe_", None):
        found |= vars(settings) | {"phrases": repr(settings.phrases)}
    if found.get("design_"):
        found["design_"] = found["design_"].matrix(model.covariates_) if corpus else None
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def assert_holds_what_was_recorded(folder, name):
    for file, expected in json.loads((folder / f"{name}.json").read_text()).items():
        found = held(load(folder / file))
        for key, value in expected.items():
            if np.asarray(value).dtype == float:
                np.testing.assert_allclose(found[key], value, rtol=1e-12, err_msg=key)
            else:
                assert found[key] == value, key


ON_A_CLUSTER = "cluster", "cluster-sparse", "cluster-SLDA", "cluster-partitions"


@pytest.mark.parametrize(
    "name", [*CASES, "sparse", "term_groups", "command.partial", *ON_A_CLUSTER]
)
@pytest.mark.parametrize("version", [3, 4])
def test_files_from_version_3_on_open_whole(name, version):
    """Each was stopped at sweep 50, on its way to 60. Never write these files again."""
    folder = RELEASED / f"version-{version}"
    assert_holds_what_was_recorded(folder, name)
    model, small = load(folder / f"{name}.npz"), load(folder / f"{name}.small.npz")
    if name == "MMSB":
        np.testing.assert_equal(small.predict_proba(), model.predict_proba())
    else:
        corpus = getattr(model, "corpus_", CORPUS)
        np.testing.assert_equal(small.transform(corpus), model.transform(corpus))
    documents = {"X": CORPUS} if name == "cluster-partitions" else {}  # the workers read them
    assert model.resume(**documents).n_iter_ == 60


def test_released_files_from_a_cluster_go_on_alike_with_and_without_their_documents():
    whole = load(RELEASED / "version-3" / "cluster.npz").resume()
    parts = load(RELEASED / "version-3" / "cluster-partitions.npz").resume(X=CORPUS)
    for name in *AVERAGES, "assignments_", "log_joint_":
        np.testing.assert_array_equal(getattr(parts, name), getattr(whole, name), name)


UNTIDY = "<b>The</b> hos-\npital red wine at https://example.org, @ann. Sent from my telephone."


@pytest.mark.parametrize("name", ["prepared", "seeded", "formula"])
def test_files_with_a_recipe_seed_words_or_a_formula_open_whole(name):
    """Each was stopped at sweep 50, on its way to 60. Never write these files again."""
    folder = RELEASED / "version-4"
    assert_holds_what_was_recorded(folder, name)
    model, small = load(folder / f"{name}.npz"), load(folder / f"{name}.small.npz")
    for each in model, small:
        new = each.recipe_.read([f"The cat. {UNTIDY}"], each.vocabulary_)
        assert [new.vocabulary[v] for v in new.words] == ["cat", "hospital", "red_wine"]
    assert model.resume().n_iter_ == 60


@pytest.mark.parametrize("file", ["version-2-command/listed.npz", "version-3/command.partial.npz"])
def test_an_earlier_model_reads_text_with_none_of_the_later_steps(file):
    model = load(RELEASED / file)
    new = model.recipe_.read([UNTIDY], model.vocabulary_, keep_unknown=True)
    assert {"hos", "pital", "https", "org", "ann", "telephone"} <= set(new.vocabulary)
