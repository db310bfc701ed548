"""Each model as its chapter derives it, in a few lines of plain NumPy.

These functions are written to be read. They are slow, they trust their arguments, and they share
no code with `tmlib.kernels`, because they are the standard against which the kernels are tested.
In the shapes, N counts tokens, D documents, K topics and V terms.
"""
