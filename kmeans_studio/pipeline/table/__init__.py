"""The stages for a table, in order: `prepare` its points, `fit` centres to them, and keep those as a `model`.

`columns` and `scales` hold the judgements behind the defaults, and `stream` does the same work in bounded memory.
"""
