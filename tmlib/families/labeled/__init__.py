"""Labeled LDA: the `model`, its `sampler`, and how `label_lists` are read."""
