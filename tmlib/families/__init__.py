"""The models, a module or a folder to each. They hold only what `tmlib.models` does not do for all.

Start with `lda`, and then `slda`.
"""
