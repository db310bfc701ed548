"""The mixed-membership blockmodel: the `model`, its `sampler`, and how a `network` is read."""
