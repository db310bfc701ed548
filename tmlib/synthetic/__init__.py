"""Data simulated from each model, together with the truth that made it."""

from tmlib.synthetic.covariates import CovariateSimulation, with_covariates
from tmlib.synthetic.documents import Simulation, bars, labels, lda, responses
from tmlib.synthetic.franchise import hdp
from tmlib.synthetic.genotypes import GenotypeSimulation, admixture
from tmlib.synthetic.labeled import LabeledSimulation, labeled_lda
from tmlib.synthetic.mmsb import SimulatedNetwork, network

__all__ = [
    "CovariateSimulation",
    "GenotypeSimulation",
    "LabeledSimulation",
    "SimulatedNetwork",
    "Simulation",
    "admixture",
    "bars",
    "hdp",
    "labeled_lda",
    "labels",
    "lda",
    "network",
    "responses",
    "with_covariates",
]
