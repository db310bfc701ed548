"""The engine: all that the models share. The models themselves are in `tmlib.families`.

In the order of a fit:

- `base` is the base class, `topics` adds what any model of topics offers, and `grid_model` starts
  LDA's sampler.
- `doc_priors`, `term_priors` and `term_groups` are the priors that this sampler holds.
- `grid` lays out the tokens, `grid_sampler` is the sampler, and `dense` or `sparse` has its tables.
- `chain` runs any `sampler`, and records its path.

These can wait: `saving`, `archive` and `registry` (files), `turns` (threads that share a model),
`snapshot` (what a cluster leaves), `several` and `selection` (many fits at once), and
`variational_steps` (what takes a sampler's place in variational EM).
"""
