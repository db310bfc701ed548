"""The admixture model. `test_grouped` checks the sampler of z that it shares with LDA."""

import inspect
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, train_test_split

from tests.models.cases import fitted
from tmlib import Corpus, datasets, dirichlet, load, synthetic
from tmlib.families.admixture import priors as admixture_priors
from tmlib.families.admixture.model import Admixture
from tmlib.families.admixture.priors import AllelePrior, SampledAlpha
from tmlib.models import archive
from tmlib.models.dense import DenseSampler
from tmlib.models.grid import Grid
from tmlib.reference import admixture, geweke, lda
from tmlib.reference.exact import enumerate_posterior

TINY = np.array([[[7, 7], [0, 3]], [[9, 7], [-1, -1]], [[9, -1], [3, -1]]])
SMALL = synthetic.admixture(30, 8, 3, 4, missing=0.1).genotypes
SAVED = Path(__file__).parents[1] / "saved" / "version-2"


def fit(X=SMALL, **settings):
    return Admixture(**{"n_populations": 3, "n_iter": 40, "random_state": 0} | settings).fit(X)


def matching(truth, found):
    return (truth.T @ found).argmax(axis=1)


@pytest.mark.slow
def test_visits_and_alpha_match_the_exact_posterior(visits_p_value, monkeypatch):
    monkeypatch.setattr(admixture_priors, "ALPHA_MAX", 1.5)  # where alpha matters to z
    docs, words = np.array([0, 0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 2, 3, 1, 0, 1, 3])
    data, beta = (docs, words, np.array([0, 0, 1, 1])), np.full(4, 0.4)
    states, _ = enumerate_posterior(lambda z: 0, 8, 2)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    alphas = 0.75 * (nodes + 1)
    joint = [[admixture.log_joint(z, *data, np.full(2, a), beta) for a in alphas] for z in states]
    posterior = softmax(joint + np.log(weights))
    model = fit(TINY, n_populations=2, beta=0.4, n_blocks=2)
    model.n_topics = 2  # the fixture's name for it
    assert visits_p_value(model, posterior.sum(axis=1), 2000, 5) > 1e-3
    assert model.alpha_ == pytest.approx(posterior.sum(axis=0) @ alphas, abs=0.04)


def test_the_reference_move_keeps_alphas_conditional():
    n_dk, rng, alpha = np.array([[5, 0], [4, 1], [0, 6], [6, 0]]), np.random.default_rng(0), 1.0
    grid = np.arange(0.01, 3, 0.02)
    exact = softmax([admixture.log_p_alpha(a, n_dk, 3) for a in grid]) @ grid
    chain = [alpha := admixture.update_alpha(alpha, n_dk, 3, 1.5, rng) for _ in range(4000)]
    assert np.mean(chain) == pytest.approx(exact, abs=0.08)


def geweke_scores(moves):
    """Four individuals, typed twice at two loci of two alleles, with the production sampler."""
    docs, loci, groups = np.repeat(range(4), 4), np.tile([0, 0, 1, 1], 4), np.array([0, 0, 1, 1])

    def draw_prior(rng):
        alpha = np.resize(rng.uniform(0, 2, 1 if moves == "shared" else 2), 2)
        return alpha, (rng.random(16) < rng.beta(*alpha[::-1], 4)[docs]).astype(int)

    def draw_data(state, rng):
        return 2 * loci + (rng.random(16) < rng.beta(0.5, 0.5, (2, 2))[state[1], loci])

    def transition(state, words, rng):
        grid = Grid(Corpus(words, np.arange(0, 17, 4), 4), 1)
        priors = SampledAlpha(state[0], moves=moves), AllelePrior(np.full(4, 0.5), groups=groups)
        sampler = DenseSampler(grid, *priors, rng, state[1])
        for _ in range(3):
            sampler.step(lambda task, n_tasks: task(0))
        return sampler.doc_prior.alpha, grid.assignments()

    def statistics(state, words):
        (alpha, z), n_dk = state, lda.count_tables(state[1], docs, words, 2, 4)[0]
        return {
            "alpha": alpha[0],
            "log alpha": np.log(alpha[1]),
            "alpha with mixing": alpha.sum() * n_dk.prod(axis=1).mean(),
            "alpha with size": alpha[1] * z.mean(),
            "agreement": np.mean((z[:4] == z[4:8]) & (words[:4] == words[4:8])),
        }

    rng = np.random.default_rng(0)
    test = draw_prior, draw_data, transition, statistics, rng
    return geweke.joint_test(*test, n_chains=200, n_steps=6)["z"].abs()


@pytest.mark.parametrize(
    ("moves", "right", "wrong"),
    [
        ("shared", "", ""),
        ("each", "", ""),
        ("shared", " + n_free * jump", ""),
        ("each", "n_free * jump", "jump"),
    ],
)
@pytest.mark.slow
def test_gewekes_test_passes_the_sampler_and_fails_planted_bugs(monkeypatch, moves, right, wrong):
    monkeypatch.setattr(admixture_priors, "ALPHA_MAX", 2.0)
    if right:
        source = textwrap.dedent(inspect.getsource(SampledAlpha.draw))
        assert source.count(right) == 1
        exec(source.replace(right, wrong), namespace := dict(vars(admixture_priors)))
        monkeypatch.setattr(SampledAlpha, "draw", namespace["draw"])
    assert (geweke_scores(moves).max() > 4) == bool(right)


@pytest.mark.parametrize(("n", "n_loci", "n_alleles"), [(400, 100, 8), (100, 2000, 2)])
@pytest.mark.slow
def test_the_truth_is_recovered_in_old_and_new_individuals(n, n_loci, n_alleles):
    truth = synthetic.admixture(n + 30, n_loci, 3, n_alleles, alpha=0.3, missing=0.1)
    model = fit(truth.genotypes[:n], n_iter=200)
    order = matching(truth.ancestry[:n], model.ancestry_)
    found = np.vstack([model.ancestry_, model.transform(truth.genotypes[n:])])
    errors = np.abs(found[:, order] - truth.ancestry)
    assert errors[:n].mean() < 0.05 and errors[n:].mean() < 0.05
    assert model.alpha_ == pytest.approx(0.3, abs=0.12)
    table = model.allele_frequencies_
    true = truth.frequencies[:, table.index.codes[0], table.index.get_level_values("allele")]
    assert np.abs(table[order].to_numpy() - true.T).mean() < 0.07


@pytest.mark.parametrize("alpha", [1e-4, [0.002, 0.05, 0.7]])
def test_transform_approaches_the_exact_mean(alpha):
    model = fit(SMALL[:, :3], alpha=alpha, transform_iter=20_000)
    states = enumerate_posterior(lambda z: 0, 6, 3)[0]
    n_k = np.eye(3)[states].sum(axis=1)
    for new in SMALL[(SMALL[:, :3] >= 0).all(axis=(1, 2)), :3][:4]:
        copies = list(zip("001122", new.ravel(), strict=True))
        log_phi = np.log(model.allele_frequencies_.loc[copies].to_numpy())
        log_p = log_phi[range(6), states].sum(axis=1)
        posterior = softmax(log_p + dirichlet.log_marginal_sequence(n_k, model.alpha_))
        exact = posterior @ dirichlet.predictive(n_k, model.alpha_)
        assert model.transform([new])[0] == pytest.approx(exact, abs=0.03)


def test_unmixed_newcomers_are_placed_and_scored_under_a_tiny_alpha():
    truth = synthetic.admixture(260, 60, 6, 6, alpha=1e-4, beta=2)
    model = fit(truth.genotypes[:200], n_populations=6, alpha=1e-4)
    order, new = matching(truth.ancestry[:200], model.ancestry_), truth.genotypes[200:]
    assert np.abs(model.transform(new)[:, order] - truth.ancestry[200:]).max() < 0.05
    assert model.perplexity(new) < fit(truth.genotypes[:200], n_populations=1).perplexity(new)


def test_separate_alphas_follow_unequal_contributions():
    truth = synthetic.admixture(300, 80, 2, alpha=[0.2, 0.8])
    model = fit(truth.genotypes, n_populations=2, shared_alpha=False, n_iter=400)
    assert np.sort(model.alpha_) == pytest.approx([0.2, 0.8], rel=0.35)


def test_a_learned_beta_maximises_the_joint():
    model = fit(beta="auto", n_iter=10, burn_in=10)
    corpus, beta = model.corpus_, np.full(model.n_features_in_, model.beta_)
    data = model.assignments_, corpus.docs, corpus.words, model._term_locus, model.alpha_
    assert np.argmax([admixture.log_joint(*data, c * beta) for c in (0.95, 1, 1.05)]) == 1


def test_the_cattle_part_by_continent_and_then_by_species():
    cattle = datasets.cattle()
    two, three = (fit(cattle, n_populations=k, n_iter=300).ancestry_.argmax(1) for k in (2, 3))
    is_french, breed = cattle.metadata["country"] == "FR", cattle.metadata["pop"]
    assert ((two == two[-1]) == is_french).all()
    main = [np.unique(three[breed == name]) for name in ("Zebu", "Lagunaire", "Salers")]
    assert sorted(np.concatenate(main)) == [0, 1, 2]


def test_one_population_has_closed_forms():
    model = fit(TINY, n_populations=1)
    expected = {("0", 7): 4 / 7, ("0", 9): 3 / 7, ("1", 0): 2 / 5, ("1", 3): 3 / 5}
    assert model.allele_frequencies_[0].to_dict() == pytest.approx(expected)
    assert model.score([[[9, 7], [0, -1]]]) == pytest.approx(np.log(3 / 7 * 4 / 7 * 2 / 5))


def test_the_codes_and_their_type_do_not_matter():
    masked = np.ma.masked_array(np.abs(SMALL).astype(np.uint8), SMALL < 0)
    for X in np.where(SMALL < 0, -1, SMALL.astype(int) * 10**12 + 5), 1.0 * SMALL, masked:
        found, expected = fitted(fit(X)), fitted(fit())
        for results in found, expected:  # only the alleles' labels may differ
            _labels, results["allele_frequencies_"] = results["allele_frequencies_"]
            del results["vocabulary_"]
        np.testing.assert_equal(found, expected)


def test_the_advice_on_counts_of_one_allele_works():
    g = np.array([[0, 1, 2], [np.nan, -9, 1]])
    with pytest.raises(ValueError, match="np.where") as caught:
        fit(g)
    alleles = eval(str(caught.value).rpartition("give ")[2].rstrip("."))
    assert alleles.tolist() == [[[0, 0], [1, 0], [1, 1]], [[-1, -1], [-1, -1], [1, 0]]]


def test_scikit_learn_splits_genotypes_with_their_metadata():
    cattle = datasets.cattle()
    part, _, rows, _ = train_test_split(cattle, np.arange(704), random_state=0)
    np.testing.assert_array_equal(part.alleles, cattle.alleles[rows])
    assert part.metadata["id"].tolist() == cattle.metadata["id"][rows].tolist()


@pytest.mark.parametrize("ploidy", [1, 4])
@pytest.mark.parametrize("settings", [{}, {"n_populations": 40, "beta": "auto"}, {"n_blocks": 50}])
def test_missing_individuals_and_loci_keep_their_place(ploidy, settings):
    X = synthetic.admixture(6, 4, ploidy=ploidy).genotypes
    X[:, 3], X[2], X[:, 1] = 5, -1, -1
    model = fit(X, **settings)
    for ancestry in model.ancestry_, model.transform(X):
        assert ancestry.sum(axis=1) == pytest.approx(np.ones(6))
        assert ancestry[2] == pytest.approx(ancestry[2, 0])
    assert model.transform(X[[2]])[0] == pytest.approx(model.ancestry_[2])
    assert list(model.allele_frequencies_.index.unique("locus")) == ["0", "2", "3"]
    assert np.isfinite(model.score(X))


def test_identical_or_single_individuals():
    for X in np.zeros((5, 3, 2), int), SMALL[:1]:
        assert fit(X).ancestry_.sum(axis=1) == pytest.approx(1)


def test_new_individuals_are_matched_by_locus_and_allele():
    cattle = datasets.cattle()[::10]
    model = fit(cattle)
    expected = model.transform(cattle)
    backwards = replace(cattle, alleles=cattle.alleles[:, ::-1, ::-1], loci=cattle.loci[::-1])
    np.testing.assert_array_equal(model.transform(backwards), expected)
    np.testing.assert_array_equal(model.transform(cattle.alleles[[5]]), expected[[5]])
    novel, absent = cattle.alleles[:2].copy(), cattle.alleles[:2].copy()
    novel[0, 0], absent[0, 0] = 999, -1
    for call in model.transform, model.score:
        with pytest.warns(UserWarning, match="%") as caught:
            np.testing.assert_array_equal(call(novel), call(absent))
        assert len(caught) == 1
    with pytest.raises(ValueError, match="29 loci, but the model has 30"):
        model.transform(cattle.alleles[:, 1:])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (SMALL[..., 0], "individuals x loci x ploidy"),
        (SMALL[:0], "non-empty"),
        (SMALL.astype(str), "integers"),
        (np.full((2, 2, 2), -1), "every allele is missing"),
        (np.broadcast_to(0, (2**16, 2**16, 2)), "tokens"),
        *[(np.where(TINY == 0, bad, TINY), "0, locus 1") for bad in (-9, 0.5, np.nan, np.inf)],
    ],
)
def test_bad_genotypes_are_explained(X, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X)


def test_released_files_open_whole():
    full, small = load(SAVED / "Admixture.npz"), load(SAVED / "Admixture.small.npz")
    assert small.allele_frequencies_.equals(full.allele_frequencies_)
    np.testing.assert_array_equal(small.transform(TINY), full.transform(TINY))
    assert small.score(TINY) == full.score(TINY) and not hasattr(small, "ancestry_")
    assert full.resume(5).alpha_samples_.shape == (25, 3)


@pytest.mark.parametrize("damage", [{"alpha": np.ones(9)}, {"alpha_moves": "?"}, {"groups": 1}])
def test_a_damaged_file_is_refused(tmp_path, damage):
    tree = archive.read(SAVED / "Admixture.npz")
    tree["chain"]["sampler"] |= damage
    archive.write(tmp_path / "model.npz", tree)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model.npz")


def test_a_grid_search_finds_the_number_of_populations():
    X = synthetic.admixture(100, 40, 2, 2, alpha=0.1).genotypes
    model = clone(Admixture(n_iter=100, transform_iter=20, random_state=0))
    search = GridSearchCV(model, {"n_populations": [1, 2]}, cv=2)
    assert search.fit(X).best_params_ == {"n_populations": 2}
