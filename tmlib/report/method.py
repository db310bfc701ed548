"""A paragraph on how a model was fitted, for the methods section of a paper."""

import re
from importlib.metadata import version
from typing import Any

import numpy as np

from tmlib import checks
from tmlib.models.base import INITIAL_ALPHA_TOTAL
from tmlib.models.covariate_prior import PRIOR_SD
from tmlib.models.covariates import FIRST_ALPHA
from tmlib.report import summary

DISTRIBUTION = "topic-models-book"
_NIPS = "Advances in Neural Information Processing Systems"
REFERENCES = {  # by how the paragraph cites them
    "Blei and McAuliffe, 2007": "Blei, D. M. and McAuliffe, J. D. (2007). Supervised topic models. "
    f"{_NIPS}, 20.",
    "Blei, Ng and Jordan, 2003": "Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). Latent "
    "Dirichlet allocation. Journal of Machine Learning Research, 3, 993–1022.",
    "Griffiths and Steyvers, 2004": "Griffiths, T. L. and Steyvers, M. (2004). Finding scientific "
    "topics. Proceedings of the National Academy of Sciences, 101 (suppl. 1), 5228–5235.",
    "Lu et al., 2011": "Lu, B., Ott, M., Cardie, C. and Tsou, B. K. (2011). Multi-aspect sentiment "
    "analysis with topic models. Proceedings of the IEEE International Conference on Data Mining "
    "Workshops, 81–88.",
    "Mimno and McCallum, 2008": "Mimno, D. and McCallum, A. (2008). Topic models conditioned on "
    "arbitrary features with Dirichlet-multinomial regression. Proceedings of the Conference on "
    "Uncertainty in Artificial Intelligence, 411–418.",
    "Papke and Wooldridge, 1996": "Papke, L. E. and Wooldridge, J. M. (1996). Econometric methods "
    "for fractional response variables with an application to 401(k) plan participation rates. "
    "Journal of Applied Econometrics, 11(6), 619–632.",
    "Ramage et al., 2009": "Ramage, D., Hall, D., Nallapati, R. and Manning, C. D. (2009). Labeled "
    "LDA: a supervised topic model for credit attribution in multi-labeled corpora. Proceedings of "
    "the Conference on Empirical Methods in Natural Language Processing, 248–256.",
    "Teh et al., 2006": "Teh, Y. W., Jordan, M. I., Beal, M. J. and Blei, D. M. (2006). "
    "Hierarchical Dirichlet processes. Journal of the American Statistical Association, 101(476), "
    "1566–1581.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, "
    "P.-C. (2021). Rank-normalization, folding, and localization: an improved R-hat for assessing "
    "convergence of MCMC. Bayesian Analysis, 16(2), 667–718.",
}
_LDA = "latent Dirichlet allocation (Blei, Ng and Jordan, 2003)"
_MODELS = {
    "LDA": _LDA,
    "VariationalLDA": _LDA,
    "SLDA": "supervised LDA (Blei and McAuliffe, 2007)",
    "SLDAClassifier": "supervised LDA (Blei and McAuliffe, 2007) with a probit link",
    "LabeledLDA": "Labeled LDA (Ramage et al., 2009)",
    "HDP": "a hierarchical Dirichlet process (Teh et al., 2006)",
}


def release() -> str:
    """Give the version of the library that is running."""
    return version(DISTRIBUTION)


def paragraph(model: Any) -> str:
    """State the model, its priors, the fit and the software. It quotes no document."""
    parts = _model, _words, _priors, _seeds, _covariates, _fit, _estimates
    return " ".join(sentence for part in parts for sentence in part(model))


def references(text: str) -> list[str]:
    """List the works that a paragraph cites."""
    return [entry for citation, entry in REFERENCES.items() if f"({citation})" in text]


def _model(model: Any) -> list[str]:
    kind, fitted_with = type(model).__name__, summary.source(model).get("version")
    data = f"{model.term_counts_.sum():,.0f} tokens of {model.n_features_in_:,} terms"
    if not summary.is_small(model):
        corpus = model.corpus_
        if corpus.sources is None:
            data = f"{len(corpus):,} documents ({data})"
        else:
            data = f"{len(corpus):,} passages of {len(set(corpus.sources)):,} texts ({data})"
    number = f"version {fitted_with or release()}"
    return [
        f"We fitted {_MODELS.get(kind, 'a topic model')} with {len(model.topic_word_):,} topics to "
        f"{data}, using tmlib's {kind} ({DISTRIBUTION}, "
        f"{number if fitted_with else f'whose {number} wrote this page'})."
    ]


def _words(model: Any) -> list[str]:
    where = " and ".join(summary.source(model).get("where") or [])
    rows = where and f"Of the file's rows, only those where {where} were used."
    return list(filter(None, [rows, summary.preparation(model)]))


def _priors(model: Any) -> list[str]:
    def prior(symbol: str, setting: str, each: str) -> str:
        values = getattr(model, f"{setting}_")
        is_auto = checks.is_auto(getattr(model, setting, "auto"))
        how = "set from the data" if is_auto else "fixed"
        mean = "averaged " if np.ptp(values) else "was "
        return f"{symbol} {mean}{np.mean(values):.3g} a {each} ({how})"

    topics = f"the topics' Dirichlet prior {prior('β', 'beta', 'term')}."
    if summary.design(model) is not None:
        return [f"T{topics[1:]}"]
    return [f"The proportions' Dirichlet prior {prior('α', 'alpha', 'topic')}, and {topics}"]


def _seeds(model: Any) -> list[str]:
    if not model.is_seeded:
        return []
    return [
        f"In its own topic, each seed word's β was raised by {model.seed_weight:g} times its count "
        "in the corpus (Lu et al., 2011)."
    ]


def _first_alpha(model: Any) -> float:
    if checks.is_auto(model.alpha):
        return min(FIRST_ALPHA, INITIAL_ALPHA_TOTAL / len(model.alpha_))
    return float(np.mean(model.alpha))


def _covariates(model: Any) -> list[str]:
    if (design := summary.design(model)) is None:
        return []
    sentences = [
        "The logarithm of each document's Dirichlet prior was linear in "
        + (f"the formula “{design.formula}”" if design.variables else "an intercept")
        + ", as in Dirichlet-multinomial regression (Mimno and McCallum, 2008).",
        f"The coefficients had normal priors with a standard deviation of {PRIOR_SD:g}, on columns "
        "made orthogonal and scaled to at most 1, and were sampled with the topics. The "
        f"intercepts' prior was centred on the logarithm of {_first_alpha(model):.3g}.",
    ]
    if model.clustered_by_:
        each = " and each ".join(
            "text" if x == "source_row" else f"“{x}”" for x in model.clustered_by_
        )
        sentences.append(
            f"Each {each} added a normal random effect for every topic, whose standard deviation "
            f"had a half-normal prior of scale {PRIOR_SD:g}."
        )
    return sentences


def _fit(model: Any) -> list[str]:
    seed = f" from seed {model.random_state}" if isinstance(model.random_state, int) else ""
    is_counted = not (summary.is_small(model) or summary.is_streamed(model))
    sweeps = f" for {model.n_iter_:,} sweeps" if is_counted else ""
    if not model.is_sampled:
        return [f"Variational EM ran{sweeps}{seed}."]
    averaged = f", after which one state in {model.thin:,} was averaged"
    return [
        f"One chain of collapsed Gibbs sampling (Griffiths and Steyvers, 2004) ran{sweeps}{seed}, "
        f"with a burn-in of {model.burn_in_:,} sweeps"
        + averaged * (not is_counted or model.n_iter_ > model.burn_in_)
        + "."
    ]


def _estimates(model: Any) -> list[str]:
    if summary.is_small(model):
        return []
    sentences = []
    if summary.variables(model):
        sentences.append(
            "Prevalence and its contrasts come from the multinomial form of a fractional logit "
            "(Papke and Wooldridge, 1996) of the fitted proportions on the same formula, averaged "
            "over the other covariates as observed"
            + ", or where groups interact with a number, over the range that they share"
            * any(len(term) > 1 for term in model.design_.terms)
            + ". Each 90% interval spans both a posterior interval and a sandwich interval that "
            f"takes {summary.units(model)} as independent."
        )
    if model.is_sampled:
        sentences.append("Convergence was judged by split R-hat (Vehtari et al., 2021).")
    return [*sentences, re.sub(r": a longer fit[^.]*", "", summary.convergence(model))]
