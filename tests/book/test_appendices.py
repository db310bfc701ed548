"""The appendices: each identity holds, each quoted message is real, each citation has an entry."""

import itertools
import re
import warnings
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import digamma, factorial, gamma, gammaln, ndtr, ndtri

from tmlib import LDA, SLDA, Corpus, SLDAClassifier

ROOT = Path(__file__).parents[2]
CHAPTERS = ROOT / "chapters"
ALPHA, BETA = np.array([2.0, 1.0, 3.0]), np.array([1.0, 2.0])
MEAN = ALPHA / ALPHA.sum()


def prose(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = nbformat.read(path, 4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


# Identities. Each check is registered under the heading that the appendix gives it.

CHECKS = {}


def identity(*headings):
    def register(check):
        CHECKS.update(dict.fromkeys(headings, check))
        return check

    return register


def test_every_identity_has_a_check_and_a_derivation():
    entries = re.split(r"^\*\*(.+?)\.\*\*", prose(CHAPTERS / "identities.md"), flags=re.M)
    assert sorted(entries[1::2]) == sorted(CHECKS)
    assert all(re.search(r"See\s+\{(eq|ref)\}", entry) for entry in entries[2::2])


def big_b(a):
    return gamma(a).prod() / gamma(a.sum())


def unit_rule(n=12):
    """Gauss-Legendre nodes and weights on (0, 1), exact for the polynomials used here."""
    nodes, weights = np.polynomial.legendre.leggauss(n)
    return (nodes + 1) / 2, weights / 2


def triangle_rule(alpha):
    """Points of the simplex, and weights that integrate against the unnormalised Dirichlet."""
    nodes, weights = unit_rule()
    s, t = (grid.ravel() for grid in np.meshgrid(nodes, nodes, indexing="ij"))
    theta = np.column_stack([s, (1 - s) * t, (1 - s) * (1 - t)])
    return theta, np.outer(weights, weights).ravel() * (1 - s) * (theta ** (alpha - 1)).prod(axis=1)


def by_quadrature(sequence):
    theta, weights = triangle_rule(ALPHA)
    return np.average(theta[:, list(sequence)].prod(axis=1), weights=weights)


def assert_follows(draws, distribution):
    assert stats.kstest(draws, distribution.cdf).pvalue > 1e-4


def assert_independent(first, second):
    table = pd.crosstab(pd.qcut(first, 4, labels=False), pd.qcut(second, 4, labels=False))
    assert stats.chi2_contingency(table).pvalue > 1e-4


@identity("The recurrence and the rising factorial", "The digamma difference")
@pytest.mark.parametrize("a", [0.5, 1.0, 3.7])
@pytest.mark.parametrize("n", [0, 1, 4])
def test_gamma(a, n):
    def integral(a):
        return integrate.quad(lambda u: u ** (a - 1) * np.exp(-u), 0, np.inf)[0]

    assert_allclose(integral(a + n) / integral(a), np.prod(a + np.arange(n)), rtol=1e-6)
    assert_allclose(digamma(a + n) - digamma(a), np.sum(1 / (a + np.arange(n))))


@identity("Two bounds on the rising factorial")
def test_bounds():
    rng = np.random.default_rng(0)
    n, (x, guess) = rng.integers(50, size=1000), np.exp(rng.uniform(-4, 4, (2, 1000)))
    change = gammaln(x + n) - gammaln(x) - gammaln(guess + n) + gammaln(guess)
    s = digamma(guess + n) - digamma(guess)
    assert np.all(guess * s * np.log(x / guess) <= change + 1e-9)
    assert np.all(change <= s * (x - guess) + 1e-9)


@identity("The Beta integral and the merging rule")
@pytest.mark.parametrize(("a", "b", "r"), [(0.5, 0.7, 1.0), (2.5, 1.2, 0.6), (3.0, 2.0, 4.0)])
def test_merging(a, b, r):
    area = integrate.quad(lambda y: y ** (a - 1) * (r - y) ** (b - 1), 0, r)[0]
    assert_allclose(area, big_b(np.array([a, b])) * r ** (a + b - 1), rtol=1e-6)


@identity("The Dirichlet integral", "Moments", "Conjugacy")
def test_dirichlet():
    theta, weights = triangle_rule(ALPHA)
    assert_allclose(weights.sum(), big_b(ALPHA))
    assert_allclose(np.average(theta, axis=0, weights=weights), MEAN)
    covariance = (np.diag(MEAN) - np.outer(MEAN, MEAN)) / (ALPHA.sum() + 1)
    assert_allclose(np.cov(theta.T, aweights=weights, ddof=0), covariance)
    x = [0, 0, 2]
    bayes = stats.dirichlet.pdf(theta.T, ALPHA) * theta[:, x].prod(axis=1) / by_quadrature(x)
    assert_allclose(bayes, stats.dirichlet.pdf(theta.T, ALPHA + np.bincount(x)))


@identity("The mean logarithm")
@pytest.mark.parametrize("k", range(3))
def test_mean_logarithm(k):
    by_integration = stats.beta(ALPHA[k], ALPHA.sum() - ALPHA[k]).expect(np.log)
    assert_allclose(by_integration, digamma(ALPHA[k]) - digamma(ALPHA.sum()), rtol=1e-6)


@identity("Normalised Gammas")
def test_normalised_gammas():
    u = np.random.default_rng(0).gamma(ALPHA, size=(20_000, 3))
    s = u.sum(axis=1)
    assert_follows(s, stats.gamma(ALPHA.sum()))
    for k in range(3):
        assert_follows(u[:, k] / s, stats.beta(ALPHA[k], ALPHA.sum() - ALPHA[k]))
        assert_independent(u[:, k] / s, s)


@identity("Aggregation")
def test_aggregation():
    theta = np.random.default_rng(0).dirichlet([2, 1, 3, 0.5], size=20_000).T
    total = theta[0] + theta[1]
    parts = total, theta[0] / total, theta[2] / (theta[2] + theta[3])
    for part, parameters in zip(parts, [(3, 3.5), (2, 1), (3, 0.5)], strict=True):
        assert_follows(part, stats.beta(*parameters))
    for pair in itertools.combinations(parts, 2):
        assert_independent(*pair)


@identity("A sequence and its counts", "One more draw", "The variance of a count")
def test_dirichlet_multinomial():
    sequences = list(itertools.product(range(3), repeat=4))
    p = np.array([by_quadrature(x) for x in sequences])
    counts = np.array([np.bincount(x, minlength=3) for x in sequences])
    for x, n, p_x in zip(sequences, counts, p, strict=True):
        assert_allclose(p_x, big_b(n + ALPHA) / big_b(ALPHA))
        assert_allclose(p[(counts == n).all(axis=1)].sum(), 24 / factorial(n).prod() * p_x)
        following = [by_quadrature([*x, k]) / p_x for k in range(3)]
        assert_allclose(following, (n + ALPHA) / (4 + ALPHA.sum()))
    inflation = (4 + ALPHA.sum()) / (1 + ALPHA.sum())
    assert_allclose(p @ (counts - 4 * MEAN) ** 2, 4 * MEAN * (1 - MEAN) * inflation)


@identity("The Chinese restaurant")
def test_restaurant():
    weight, seatings = 1.7, [([], 1.0)]  # the tables' sizes, and the chance of the path to them
    for n in range(5):
        seatings = [
            (sizes[:k] + [sum(sizes[k : k + 1]) + 1] + sizes[k + 1 :], p * pull / (n + weight))
            for sizes, p in seatings
            for k, pull in enumerate([*sizes, weight])
        ]
    for sizes, p in seatings:
        formula = weight ** len(sizes) * gamma(weight) / gamma(weight + 5) * gamma(sizes).prod()
        assert_allclose(p, formula)
    n_tables = sum(len(sizes) * p for sizes, p in seatings)
    assert_allclose(n_tables, np.sum(weight / (weight + np.arange(5))))


@identity("The evidence lower bound")
def test_lower_bound():
    rng = np.random.default_rng(0)
    joint, q = rng.uniform(0, 0.1, 6), rng.dirichlet(np.ones(6))
    bound = q @ np.log(joint / q)
    assert_allclose(bound, np.log(joint.sum()) - stats.entropy(q, joint))
    assert bound < np.log(joint.sum())


@identity("The collapsed joint", "A token's conditional", "The harmonic mean")
def test_lda():
    docs, words = np.array([0, 0, 0, 1]), np.array([0, 1, 1, 0])
    t, weights = unit_rule()
    phi, weights = np.column_stack([t, 1 - t]), weights * stats.beta.pdf(t, *BETA)
    states = np.array(list(itertools.product(range(3), repeat=4)))
    p_z = np.array([by_quadrature(z[:3]) * by_quadrature(z[3:]) for z in states])
    p_w = [[weights @ phi[:, words[z == k]].prod(axis=1) for k in range(3)] for z in states]
    likelihood = np.prod(p_w, axis=1)
    joint = p_z * likelihood
    assert_allclose(np.average(1 / likelihood, weights=joint), 1 / joint.sum())
    for z, expected in zip(states, joint, strict=True):
        n_dk, n_kv = np.zeros((2, 3)), np.zeros((3, 2))
        np.add.at(n_dk, (docs, z), 1)
        np.add.at(n_kv, (z, words), 1)
        urns = [big_b(n + ALPHA) / big_b(ALPHA) for n in n_dk]
        urns += [big_b(n + BETA) / big_b(BETA) for n in n_kv]
        assert_allclose(np.prod(urns), expected)
        n_dk[0, z[0]] -= 1
        n_kv[z[0], 0] -= 1
        formula = (n_dk[0] + ALPHA) * (n_kv[:, 0] + BETA[0]) / (n_kv.sum(axis=1) + BETA.sum())
        rivals = joint[(states[:, 1:] == z[1:]).all(axis=1)]
        assert_allclose(formula / formula.sum(), rivals / rivals.sum())


@identity("Metropolis–Hastings", "Forgetting the start", "The variance of an average")
def test_markov_chain():
    rng = np.random.default_rng(0)
    pi, q, f = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(4), 4), rng.normal(size=4)
    traffic = pi[:, None] * q
    step = q * np.minimum(1, traffic.T / traffic)
    step += np.diag(1 - step.sum(axis=1))
    assert_allclose(pi[:, None] * step, (pi[:, None] * step).T)
    assert_allclose(pi @ step, pi)

    powers = [np.linalg.matrix_power(step, t) for t in range(5)]
    starts = rng.dirichlet(np.full(4, 0.3), 100)
    before, after = (np.abs(starts @ powers[m] - pi).sum(axis=1) for m in (0, 2))
    assert np.all(after <= (1 - powers[2].min(axis=0).sum()) * before)

    f -= pi @ f
    variance = pi @ f**2
    tau = 1 + 2 * sum((1 - t / 5) * (pi * f) @ powers[t] @ f / variance for t in range(1, 5))
    paths = np.array(list(itertools.product(range(4), repeat=5)))
    chances = pi[paths[:, 0]] * step[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    assert_allclose(chances @ f[paths].mean(axis=1) ** 2, variance * tau / 5)


@identity("Overlap and distance", "Averaging predictions")
def test_overlap_and_averaging():
    first, second = np.random.default_rng(0).dirichlet(np.ones(6), 2)
    assert_allclose(np.minimum(first, second).sum(), 1 - np.abs(first - second).sum() / 2)
    assert_allclose((first.mean() - 0.7) ** 2, np.mean((first - 0.7) ** 2) - first.var())


@identity("The coefficients", "The responses alone", "The noise")
def test_regression():
    design, y = np.array([[0.2, 0.8], [0.9, 0.1], [0.5, 0.5]]), np.array([1.5, 0.2, -0.3])
    mu, nu2, sigma2 = 0.5, 2.0, 0.4
    eta = np.array(list(itertools.product(np.arange(-10, 11, 0.25), repeat=2)))
    joint = stats.norm.pdf(eta, mu, nu2**0.5).prod(axis=1)
    joint *= stats.norm.pdf(y, eta @ design.T, sigma2**0.5).prod(axis=1)
    evidence = joint.sum() * 0.25**2
    spread = nu2 * design @ design.T + sigma2 * np.eye(3)
    assert_allclose(evidence, stats.multivariate_normal.pdf(y, np.full(3, mu), spread))
    covariance = np.linalg.inv(design.T @ design / sigma2 + np.eye(2) / nu2)
    mean = covariance @ (design.T @ y / sigma2 + mu / nu2)
    assert_allclose(joint / evidence, stats.multivariate_normal.pdf(eta, mean, covariance))

    errors, values = y - design @ mean, np.array([0.2, 0.7, 3.0])
    likelihood = stats.norm.pdf(errors[:, None], 0, np.sqrt(values)).prod(axis=0)
    formula = stats.invgamma.pdf(values, 3 + 3 / 2, scale=1.5 + errors @ errors / 2)
    quotients = stats.invgamma.pdf(values, 3, scale=1.5) * likelihood / formula
    assert_allclose(quotients, quotients[0])


@identity("A product of two uncertain vectors")
def test_product():
    rng = np.random.default_rng(0)
    eta, zbar = rng.normal(1, 2, (5, 3)), rng.dirichlet(ALPHA, 7)  # each row equally likely
    m, f = eta.mean(axis=0), zbar.mean(axis=0)
    s, c = np.cov(eta.T, ddof=0), np.cov(zbar.T, ddof=0)
    assert_allclose((eta @ zbar.T).mean(), m @ f)
    assert_allclose((eta @ zbar.T).var(), m @ c @ m + f @ s @ f + np.sum(s * c))


@identity("A truncated normal", "An uncertain probit")
@pytest.mark.parametrize("s", [1, -1])
def test_probit(s):
    m, b, q = 0.8, -0.3, np.linspace(0.05, 0.95, 7)
    u = m - s * ndtri(q * ndtr(s * (m - b)))
    truncated = stats.truncnorm(*sorted([b - m, s * np.inf]), loc=m)
    assert_allclose(truncated.sf(u) if s > 0 else truncated.cdf(u), q)
    assert_allclose(stats.norm(s * m, 1.2).expect(ndtr), ndtr(s * m / np.sqrt(1 + 1.2**2)))


# Common errors

COUNTS = np.array([[1, 2], [3, 0], [0, 2]])
MISTAKES = {
    "Expected a matrix of counts, but got text": lambda: LDA(2).fit(["gold", "army"]),
    "Counts must be whole numbers": lambda: LDA(2).fit(COUNTS / 7),
    "holds text, not counts": lambda: LDA(2).fit(pd.DataFrame({"title": ["a"], "gold": [1]})),
    "must be a list or the like, not a single str": lambda: Corpus.from_texts("gold"),
    "not a string. Write a missing text as": lambda: Corpus.from_texts(["gold", None]),
    "No vocabulary is left": lambda: Corpus.from_texts(["gold", "army"], min_df=1.0),
    "There is nothing to fit": lambda: LDA(2).fit(0 * COUNTS),
    "that are not in the vocabulary": lambda: Corpus.from_texts(["gold tax"], vocabulary=["tax"]),
    "has no spaces between its words": lambda: Corpus.from_texts(["中国经济保持稳定增长"]),
    "is not fitted yet": lambda: LDA(2).transform(COUNTS),
    "y must be numbers": lambda: SLDA(2).fit(COUNTS, ["good", "bad", "good"]),
    "Unknown label type": lambda: SLDAClassifier(2).fit(COUNTS, [0.1, 2.5, 1.7]),
    "rows, but X has": lambda: SLDA(2).fit(COUNTS, [1.0, 2.0]),
}


def test_every_quoted_message_is_provoked():
    table = prose(CHAPTERS / "common-errors.md").split("## Error messages")[1]
    assert re.findall(r"^\| `(.+?)` \|", table, flags=re.M) == list(MISTAKES)


@pytest.mark.parametrize("message", MISTAKES)
def test_mistake_gives_the_quoted_message(message):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        with pytest.raises((ValueError, TypeError, UserWarning), match=re.escape(message)):
            MISTAKES[message]()


# The bibliography

NAME = r"(?:Spärck |van )?[A-Z][\w-]+"
INITIALS = r", [A-Z]\.(?:[ -][A-Z]\.)*"
CITATION = re.compile(
    rf"((?:{NAME}, )*(?:{NAME} and )?{NAME})( and colleagues| and others| et al\.)?"
    r"(?:'s)?(?: \(|, )((?:19|20)\d\d)\)"
)


def citations(text):
    """Each "Author (year)" or "(Author, year)", as surnames, whether more follow, and the year."""
    text = re.sub(INITIALS, "", " ".join(text.split()))
    return {
        (tuple(re.split(", | and ", names)), bool(more), year)
        for names, more, year in CITATION.findall(text)
    }


def entries():
    return {(names, year) for names, _, year in citations(prose(CHAPTERS / "bibliography.md"))}


def cites(citation, entry):
    names, more, year = citation
    return year == entry[1] and (entry[0][: len(names)] if more else entry[0]) == names


def test_citations_are_recognised_in_each_form():
    text = (
        "Blei, Ng and\nJordan (2003), Chang and colleagues (2009) and tf-idf (Spärck Jones, 1972)."
    )
    assert citations(text + " - Nguyen, V.-A. and Resnik, P. (2014). Title.") == {
        (("Blei", "Ng", "Jordan"), False, "2003"),
        (("Chang",), True, "2009"),
        (("Spärck Jones",), False, "1972"),
        (("Nguyen", "Resnik"), False, "2014"),
    }


def test_every_citation_has_an_entry_and_every_entry_is_cited():
    pages = [*CHAPTERS.glob("*.ipynb"), *CHAPTERS.glob("*.md"), *ROOT.glob("assignments/0*.md")]
    pages.remove(CHAPTERS / "bibliography.md")
    cited, listed = set().union(*(citations(prose(page)) for page in pages)), entries()
    assert not [one for one in cited if not any(cites(one, entry) for entry in listed)]
    assert not [entry for entry in listed if not any(cites(one, entry) for one in cited)]


# The whole book


def test_chapters_are_mentioned_by_links_to_their_own_files(source_path):
    text = " ".join(prose(source_path).split())
    for number, target in re.findall(r"Chapter (\d+)(?:\]\(([^)#]+))?", text):
        assert target.startswith(f"{int(number):02}-"), f"Chapter {number}"
        assert (CHAPTERS / target).exists()


def test_contents_list_every_page():
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    items = [item for part in contents["parts"] for item in part["chapters"]]
    items += [section for item in items for section in item.get("sections", [])]
    patterns = [contents["root"], *(item.get("file") or item["glob"] for item in items)]
    pages = {*CHAPTERS.glob("*.md"), *CHAPTERS.glob("*.ipynb")}
    assert {page for pattern in patterns for page in ROOT.glob(f"{pattern}.*")} == pages


def test_teaching_guide_gives_each_assignments_marks():
    guide = prose(CHAPTERS / "teaching.md")
    in_guide = re.findall(r"^\| `(\d\d-[\w-]+)` .* (\d+) \+ (\d+) \|$", guide, flags=re.M)
    marks = re.compile(r"(\d+) are automatic and (\d+) are given by hand")
    sources = sorted(ROOT.glob("assignments/[0-9]*.md"))
    assert in_guide == [(path.stem, *marks.search(prose(path)).groups()) for path in sources]
