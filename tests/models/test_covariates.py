"""LDA with a formula or clusters, as its users meet it."""

import numpy as np
import pandas as pd
import pytest

import tmlib
from tests.models.cases import COUNTS, assert_proportions, assert_same_fit
from tmlib import LDA, Corpus, evaluate, fit_chains, load, synthetic
from tmlib.fold_in import fold_in
from tmlib.models import archive, covariate_prior

TABLE = pd.DataFrame(
    {
        "party": ["left", "right", "right"] * 10,
        "income": np.random.default_rng(0).lognormal(10, 1, 30),
        "author": [f"Secret Name {d % 6}" for d in range(30)],
    }
)


def make(n_topics=3, **settings):
    usual = {"formula": "party + income", "clustered_by": "author", "n_iter": 30, "random_state": 0}
    return LDA(n_topics, progress=False, **usual | settings)


@pytest.fixture(scope="module")
def model():
    return make().fit(COUNTS, covariates=TABLE)


def test_covariates_come_from_the_metadata_or_by_position(model):
    corpus = Corpus.from_counts(COUNTS, metadata=TABLE)
    assert_same_fit(make().fit(corpus), model)
    assert_same_fit(make().fit(COUNTS, covariates=TABLE.set_axis(range(30, 0, -1))), model)
    theta = model.transform(COUNTS, covariates=TABLE)
    np.testing.assert_array_equal(model.transform(corpus), theta)
    np.testing.assert_array_equal(make().fit_transform(COUNTS, covariates=TABLE), theta)


def test_each_new_document_has_its_own_alpha(model):
    X = COUNTS * (1 + 2 * (np.arange(30)[:, None] % 2))  # short and long documents
    alpha, theta = model.doc_alpha(TABLE), model.transform(X, covariates=TABLE)
    scores = model.held_out(X, covariates=TABLE).log_likelihood
    for d in 0, 1, 4, 7, 29:
        row = Corpus.from_counts(X[[d]])
        weights = fold_in(row, model.topic_word_, alpha[d], **model._effort())[0] + alpha[d]
        assert theta[d] == pytest.approx(weights / weights.sum())
        alone = evaluate.document_completion(row, model.topic_word_, alpha[d])
        assert scores[d] == pytest.approx(alone.log_likelihood[0])
    many = model.transform(np.tile(X, (200, 1)), covariates=pd.concat([TABLE] * 200))
    np.testing.assert_allclose(many, np.tile(theta, (200, 1)), rtol=1e-6)


def test_a_known_cluster_has_its_effect_and_any_other_has_none(model):
    rows = TABLE.iloc[[2, 2, 2]].assign(author=["Secret Name 2", "a stranger", None])
    known, *others = np.log(model.doc_alpha(rows))
    plain = np.log(model.doc_alpha(rows.drop(columns="author")))[0]
    np.testing.assert_array_equal(others, [plain, plain])
    assert known - plain == pytest.approx(model.cluster_effects_[2])
    assert plain == pytest.approx(model.coef_ @ [1, 1, TABLE["income"][2]])


def test_a_small_file_holds_no_covariate_and_no_clusters_name(model, tmp_path):
    model.save(path := tmp_path / "small.npz", small=True)
    held = path.read_bytes()
    assert b"Secret" not in held
    for income in TABLE["income"]:
        assert np.float64(income).tobytes() not in held and repr(income).encode() not in held
    small, new = load(path), TABLE.drop(columns="author")
    np.testing.assert_array_equal(
        *(each.transform(COUNTS, covariates=new) for each in (small, model))
    )
    with pytest.warns(UserWarning, match="without its clusters"):
        small.transform(COUNTS, covariates=TABLE)
    with pytest.raises(ValueError, match="saved small"):
        small.coef_table()


def test_a_files_formula_is_only_text(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.npz")
    tree = archive.read("model.npz")
    tree["settings"]["formula"] = tree["fitted"]["design_"]["formula"] = "I(open('made', 'w'))"
    archive.write("model.npz", tree)
    loaded = load("model.npz").resume(2)
    loaded.transform(COUNTS, covariates=TABLE), loaded.contrast("party", "left", "right")
    with pytest.raises(ValueError, match="never run as code"):
        loaded.fit(COUNTS, covariates=TABLE)
    assert [path.name for path in tmp_path.iterdir()] == ["model.npz"]


@pytest.mark.parametrize("name", ["row_of", "cluster_of", "rows", "coef", "effects", "cluster_sd"])
@pytest.mark.parametrize("damage", [lambda values: values[:-1], lambda values: values * 0 - 1])
def test_a_damaged_prior_is_refused_before_a_kernel_sees_it(model, tmp_path, name, damage):
    model.save(path := tmp_path / "model.npz")
    prior = (tree := archive.read(path))["chain"]["sampler"]["doc_prior"]
    prior[name] = damage(prior[name] * (np.nan if name in ("coef", "effects") else 1))
    archive.write(path, tree)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


@pytest.mark.parametrize(
    ("settings", "covariates", "message"),
    [
        ({}, None, "pass covariates="),
        ({}, TABLE[:29], "29 rows, but there are 30"),
        ({}, TABLE.assign(author="one"), "two clusters or more"),
        ({}, TABLE.assign(author=[None, *"ab" * 14, "c"]), "'author' is missing for 1"),
        ({"clustered_by": "writer"}, TABLE, "no column 'writer'"),
        ({"clustered_by": ["author"]}, TABLE, "name of one column"),
        ({"clustered_by": "party"}, TABLE, "cannot be both"),
        ({"clustered_by": None, "formula": None}, TABLE, "would go unused"),
    ],
)
def test_bad_covariates_leave_the_old_fit_whole(model, settings, covariates, message):
    old = make().fit(COUNTS, covariates=TABLE)
    with pytest.raises(ValueError, match=message):
        old.set_params(**settings).fit(COUNTS, covariates=covariates)
    assert_same_fit(old, model)


def test_what_does_not_combine_is_refused(model):
    with pytest.raises(ValueError, match="one machine"):
        make().fit(COUNTS, covariates=TABLE, client=object())
    with pytest.raises(ValueError, match="one machine"):
        model.resume(1, client=object())
    with pytest.raises(ValueError, match="no client"):
        model.transform(COUNTS, client=object())
    with pytest.raises(ValueError, match="pass covariates="):
        model.perplexity(COUNTS)
    with pytest.raises(ValueError, match="takes no covariates"):
        LDA(2, n_iter=2).fit(COUNTS).transform(COUNTS, covariates=TABLE)


@pytest.mark.slow
def test_seed_words_combine_with_a_formula(tmp_path):
    party, words = np.arange(200) % 2, [f"w{v}" for v in range(100)]
    X, coef = np.column_stack([np.ones(200), party]), [[-1, 1.5], [0, -1.5], [-1, 0]]
    truth = synthetic.with_covariates(X, coef, n_terms=100, doc_length=40, beta=0.05)
    table = pd.DataFrame({"party": party, "author": np.arange(200) % 20})
    corpus = Corpus.from_counts(truth.counts, words, metadata=table)
    seeds = {f"topic {k}": [words[v] for v in truth.topic_word[k].argsort()[-3:]] for k in (1, 0)}
    model = make(formula="party", seed_words=seeds, n_iter=150, burn_in=100).fit(corpus)
    effects = model.contrast("party", 0, 1)
    assert effects["high"][0] < 0 < effects["low"][1]
    model.save(tmp_path / "model.npz")
    assert_same_fit(load(tmp_path / "model.npz").resume(5), model.resume(5))


def test_a_plain_fit_forgets_the_covariates():
    model = make().fit(COUNTS, covariates=TABLE).set_params(formula=None, clustered_by=None)
    assert_same_fit(model.fit(COUNTS), make(formula=None, clustered_by=None).fit(COUNTS))


def test_passages_are_clustered_by_their_text_within_any_other_clusters():
    words = np.random.default_rng(0).choice(["ship", "sail", "corn", "farm", "bank"], (8, 12, 5))
    texts = [" ".join(" ".join(sentence) + "." for sentence in text) for text in words]
    corpus = tmlib.prepare(
        texts, metadata=TABLE[:8], split=15, language="english", min_df=1, max_df=1.0
    )
    assert corpus.n_docs > 16
    by_text = make(formula="party", clustered_by=None).fit(corpus)
    assert by_text.clustered_by_ == ["source_row"]
    np.testing.assert_array_equal(by_text.clusters_[:, 0], corpus.sources)
    both = make(formula=None).fit(corpus)
    assert both.clustered_by_ == ["source_row", "author"]
    np.testing.assert_array_equal(both.clusters_[:, 1], 8 + corpus.sources % 6)
    named = make(formula=None, clustered_by="source_row").fit(corpus)
    elsewhere = corpus.metadata.assign(source_row=0)  # a new corpus numbers its own texts
    np.testing.assert_array_equal(
        named.transform(corpus), named.transform(corpus, covariates=elsewhere)
    )
    assert make(formula=None, clustered_by=None).fit(corpus).design_ is None


@pytest.mark.parametrize("most", [4, 6])
def test_the_effects_draws_are_thinned_and_stay_with_their_coefficients(monkeypatch, most):
    monkeypatch.setattr(covariate_prior, "MOST_EFFECT_DRAWS", most)
    model, seen = make(n_iter=3, burn_in=3, thin=2).fit(COUNTS, covariates=TABLE), []
    for _ in range(60):
        seen.append(model.resume(1)._prior.effects.astype(np.float32))
        kept = model.cluster_effect_samples_
        np.testing.assert_array_equal(kept, np.array(seen)[model.cluster_effect_draws_])
        assert min(len(seen[::2]), most / 2) <= len(kept) <= most


@pytest.mark.parametrize(
    "settings",
    [{"n_topics": 1}, {"alpha": 1e-12}, {"alpha": 1e8}, {"n_iter": 0}, {"clustered_by": "income"}],
)
@pytest.mark.filterwarnings("error")
def test_extremes_give_finite_proportions(settings):
    model = make(**settings).fit(COUNTS, covariates=TABLE)
    far = TABLE.assign(income=1e200)
    assert_proportions(model.doc_topic_, model.transform(COUNTS, covariates=far))
    assert np.isfinite(model.log_joint_).all() and np.isfinite(model.coef_table()["low"]).all()


@pytest.mark.slow
def test_several_chains_compare_their_matched_coefficients():
    party = np.arange(300) % 2
    X, coef = np.column_stack([np.ones(300), party]), [[-1, 1.5], [0, -1.5]]
    truth = synthetic.with_covariates(
        X, coef, n_terms=200, doc_length=40, beta=0.05, random_state=0
    )
    model = LDA(2, formula="party", random_state=0, progress=False, trace_every=2, n_jobs=1)
    chains = fit_chains(model, truth.corpus, covariates={"party": party})
    assert len({tuple(order) for order in chains.orders}) == 2  # so matching matters
    assert chains.coefficients["rhat"].max() < 1.1 and "Coefficients: R-hat" in repr(chains)
    assert chains.verdict == "agree"
    chains.coefficients.loc[0, "rhat"] = 1.5
    assert chains.verdict == "not settled"
