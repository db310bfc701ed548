"""Hand a fitted model to other tools."""

from typing import Any

from sklearn.utils.validation import check_is_fitted


def to_pyldavis(model: Any, **options: Any) -> Any:
    """Prepare a model for `pyLDAvis.display` or `pyLDAvis.save_html`, with its own topic numbers.

    This needs pyLDAvis: `pip install --no-deps pyldavis funcy`.

    Parameters
    ----------
    model : estimator
        A fitted model with at least two topics, which was not saved small.
    **options : dict
        These go to `pyLDAvis.prepare`.

    Returns
    -------
    pyLDAvis.PreparedData
    """
    check_is_fitted(model)
    if not hasattr(model, "topic_word_"):
        raise TypeError(f"pyLDAvis shows topics, and {type(model).__name__} has none.")
    if not hasattr(model, "doc_topic_"):
        raise ValueError("This model was saved small, without the documents that pyLDAvis needs.")
    if len(model.topic_word_) < 2:
        raise ValueError("pyLDAvis maps the distances between topics, so it needs at least two.")
    try:
        import pyLDAvis
    except ModuleNotFoundError as error:
        error.add_note("to_pyldavis needs pyLDAvis: pip install --no-deps pyldavis funcy")
        raise

    prepared = pyLDAvis.prepare(
        model.topic_word_,
        model.doc_topic_,
        model.doc_lengths_,
        model.vocabulary_,
        model.term_counts_,
        sort_topics=False,
        start_index=0,
        # NumPy's eigenvectors are of a complex type, which pyLDAvis cannot write.
        **{"n_jobs": 1, "mds": lambda topics: pyLDAvis.js_PCoA(topics).real} | options,
    )
    # The page never shows this column. It finds a word's circles by it, always counting from 1.
    prepared.token_table["Topic"] += 1
    return prepared
