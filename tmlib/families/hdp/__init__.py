"""The hierarchical Dirichlet process: the `model` and its `sampler`."""
