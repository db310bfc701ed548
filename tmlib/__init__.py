"""Exact, fast samplers for topic models. Each name is imported when it is first used."""

lazy from . import (
    corpus,
    datasets,
    diagnostics,
    dirichlet,
    evaluate,
    exchange,
    formats,
    prevalence,
    priors,
    synthetic,
    text,
)
lazy from .corpus import Corpus
lazy from .families.admixture.model import Admixture
lazy from .families.hdp.model import HDP
lazy from .families.labeled.model import LabeledLDA
lazy from .families.lda import LDA
lazy from .families.mmsb.model import MMSB
lazy from .families.mmsb.network import sample_pairs
lazy from .families.slda.classifier import SLDAClassifier
lazy from .families.slda.regressor import SLDA
lazy from .families.variational import VariationalLDA
lazy from .formats import read_corpus
lazy from .models.selection import choose_n_topics
lazy from .models.several import fit_chains
lazy from .storage import load
lazy from .text.preparation import prepare

__all__ = [
    "Admixture",
    "Corpus",
    "HDP",
    "LDA",
    "LabeledLDA",
    "MMSB",
    "SLDA",
    "SLDAClassifier",
    "VariationalLDA",
    "choose_n_topics",
    "corpus",
    "datasets",
    "diagnostics",
    "dirichlet",
    "evaluate",
    "exchange",
    "fit_chains",
    "formats",
    "load",
    "prepare",
    "prevalence",
    "priors",
    "read_corpus",
    "sample_pairs",
    "synthetic",
    "text",
]
