"""Run LDA and supervised LDA on a Dask cluster. The estimators call this, given a `client`.

`partitions` reads documents on the workers, a `shard` is one worker's part of the chain, the `ring`
passes the terms' counts from shard to shard, `sampler` is the caller's part, and `cluster` runs it.
"""
