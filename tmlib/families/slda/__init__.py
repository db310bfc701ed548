"""Supervised LDA: `regressor` and `classifier`, which share `supervised`.

Their sampler is LDA's. It holds a `response`, whose work by document is in `residuals`.
"""
