"""One self-contained web page about a fitted model."""

from collections.abc import Iterable
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from tmlib.evaluate.ranking import largest
from tmlib.formats import atomic_write
from tmlib.formats.columns import name_key
from tmlib.formats.files import FilePath
from tmlib.prevalence import as_column
from tmlib.report import comparison, effects, method, summary

__all__ = ["write"]


def write(
    model: Any,
    path: FilePath,
    by: Any = None,
    *,
    title: str | None = None,
    show: str | Iterable[str] = (),
) -> None:
    """Write a page that shows a model's topics, its convergence, any effects, and the method.

    The page needs no network and no other file. It quotes three typical documents a topic from the
    column "text" of the corpus's metadata, or else lists their tokens. If the texts were split it
    quotes passages, and names the text that each is from. Its search knows the words that it
    prints and those in five documents or more. A model that was saved small has only its words and
    coefficients to show. A model with a formula gains its contrasts, its curves and each topic's
    words by group.

    Parameters
    ----------
    model : LDA, SLDA, SLDAClassifier, LabeledLDA, VariationalLDA or HDP
        A fitted model.
    path : str or Path
        The file to write.
    by : str or array-like of shape (D,), optional
        A column of the corpus's metadata, such as "year", or a value for each document, by which
        to show prevalence. A value that fewer than five documents share is not named.
    title : str, optional
        The page's heading.
    show : str or list of str
        Columns to print beside each quoted document; by default, none. If `by` or a column of the
        formula is among them, its rare values are named too.

    Examples
    --------
    >>> import tmlib
    >>> from tmlib import report
    >>> corpus = tmlib.prepare(["The ship is in the harbour.", "The soup and the bread are hot."])
    >>> model = tmlib.LDA(2, n_iter=10, progress=False).fit(corpus)
    >>> report.write(model, "report.html", title="Two notes")
    """
    check_is_fitted(model)
    if not summary.is_of_text(model):
        raise TypeError(f"The report is for models of documents, not for {type(model).__name__}.")
    show = [show] if isinstance(show, str) else list(map(str, show))
    if summary.is_small(model) and (show or by is not None):
        raise ValueError("This model holds no columns, because it holds no documents.")
    shown = [as_column(name, len(model.corpus_), model.corpus_.metadata) for name in show]
    if by is not None:
        column = as_column(by, len(model.corpus_), model.corpus_.metadata)
        by = comparison.prevalence_by(model, column, any(column.name == c.name for c in shown))
    words, own_words = model.top_words(10), model.top_words(8, by="frex")
    page = {
        "model": model,
        "title": title,
        "source": summary.source(model),
        "seed_words": summary.seed_words(model),
        "method": (paragraph := method.paragraph(model)),
        "references": method.references(paragraph),
        "effects": None,
        "is_split": not summary.is_small(model) and summary.is_split(model.corpus_),
        "shared_response": summary.PASSAGES_SHARE_A_RESPONSE,
        "by": by,
        "terms": largest(model.topic_word_, 10),
        "words": words,
        "names": summary.topic_names(model),
        "own_words": own_words,
        "index": summary.word_index(model, set().union(*words, *own_words)),
        "panels": summary.coefficients(model) if model.has_coefficients else [],
        "is_full": not summary.is_small(model),
        "is_sampled": model.is_sampled,
        "is_streamed": summary.is_streamed(model),
        "planned": summary.planned_sweeps(model),
    }
    if page["is_full"]:
        table = model.topic_table()
        page |= {
            "prevalence": table["prevalence"].to_numpy(),
            "coherence": table["coherence"].to_numpy(),
            "documents": summary.typical_documents(model, 3, shown),
            "convergence": summary.convergence(model),
            "trace": model.log_joint_ if model.is_sampled else model.elbo_,
            "units": summary.units(model),
            "is_clustered": bool(summary.design(model) and model.clustered_by),
        }
        if names := summary.variables(model):
            keys = {name_key(column.name) for column in shown}
            page["effects"] = effects.section(model, [x for x in names if name_key(x) in keys])
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tmlib.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": "{:.1%}".format, "count": "{:,.0f}".format}
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    html = templates.get_template("page.html").render(page, points=_points)
    with atomic_write(path) as file:
        file.write(html.encode(errors="replace"))


def _points(x: ArrayLike, y: ArrayLike) -> str:
    """Scale a line to fill an SVG square of side 100, whose y axis points down."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    x, y = x - x.min(), y - y.min()
    x, y = 100 * x / (x.max() or 1), 100 - 100 * y / (y.max() or 1)
    return " ".join(map("{:.1f},{:.1f}".format, x, y, strict=True))
