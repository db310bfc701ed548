"""Defaults that Python and the command line share. Nothing is imported, so --help is quick."""

N_ITER = 500  # sweeps of a Gibbs sampler for text
PASSAGE_WORDS = 200  # in a passage, when long texts are split
