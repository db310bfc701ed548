"""Admixture of populations: the `model`, its `priors`, its `start`, and alleles as `terms`."""
