"""The flat arrays of term ids beneath a `Corpus`: from words, from matrices, and their limits."""
