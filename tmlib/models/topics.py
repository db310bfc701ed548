"""What every model with topics offers, however it was fitted."""

import warnings
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tmlib import checks, effects, evaluate, prevalence
from tmlib.arrays.tokens import are_texts
from tmlib.corpus import Corpus, as_corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.effects.adjusted import Adjusted
from tmlib.evaluate.inputs import in_terms
from tmlib.evaluate.ranking import first_distinct, largest
from tmlib.fold_in import Summary, fold_in, proportions
from tmlib.models import saving
from tmlib.models.base import Averaged, Fitted, Model, family, given
from tmlib.models.turns import turns
from tmlib.text import Recipe
lazy from tmlib.distributed.predict import by_partition


@family
class Topics(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model):
    """Describe topics, and apply them to new documents."""

    transform_iter: int = 40

    has_topics: ClassVar[bool] = True
    reads_text: ClassVar[bool] = True

    alpha_ = Fitted("K", doc="The prior on a document's proportions, K values.")
    vocabulary_ = Fitted("V", doc="A list of V words, one for each column of `topic_word_`.")
    term_counts_ = Fitted("V", doc="The number of training tokens of each of the V terms.")
    topic_word_ = Averaged("K", "V", doc="The topics, K x V.")
    doc_topic_ = Averaged("D", "K", small=False, doc="The training documents' proportions, D x K.")
    doc_lengths_ = Fitted("D", small=False, doc="The D training documents' numbers of tokens.")
    corpus_ = Fitted(small=False, doc="The training `Corpus`; absent if Dask's workers read it.")
    _has_words, _scalar_beta, _transform_seed = Fitted(), Fitted(), Fitted()

    def transform(self, X: Any, *, covariates: Any = None, client: Any = None) -> Floats:
        """Estimate new documents' topic proportions, with the topics held at `topic_word_`.

        A corpus is matched to the model's vocabulary by word, and a matrix by column. A list of raw
        texts is treated as the training texts were. A document's row does not depend on the other
        documents. An empty one gets the prior mean. The training documents' own proportions are
        in `doc_topic_`: here they would be taken for new documents with the same words.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            The new documents. Words that the model does not know are dropped, with a warning that
            names the commonest.
        covariates : DataFrame, optional
            A row for each new document, for a model with a formula or clusters. Each then has its
            own alpha, from `doc_alpha`. By default, the corpus's metadata.
        client : dask.distributed.Client, optional
            Its workers give the same rows, a partition each. `X` may then be a Dask collection,
            and strings are the names of files.

        Returns
        -------
        ndarray of shape (D, K)
            Each document's proportions, which sum to 1.
        """
        if client is not None:
            if covariates is not None:
                raise ValueError("covariates are for one machine: give no client.")
            return self._by_partition(client, X, "transform")
        corpus = self._match(X)
        phi, alpha = self._topics_for(X, corpus, covariates)
        return proportions(fold_in(corpus, phi, alpha, **self._effort()), alpha)

    def held_out(self, X: Any, *, covariates: Any = None) -> evaluate.HeldOut:
        """Score the words of each new document by `evaluate.document_completion`.

        The split of each document is the same for every model, so their scores can be paired.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        covariates : DataFrame, optional
            As for `transform`.

        Returns
        -------
        HeldOut
            Each document's log likelihood, and its numbers of tokens scored and dropped.
        """
        check_is_fitted(self)
        corpus = self._as_corpus(X, keep_unknown=True)  # so that they are counted
        return evaluate.document_completion(
            corpus,
            *self._topics_for(X, corpus, covariates),
            vocabulary=self.vocabulary_ if self._has_words else None,
            n_iter=checks.whole_number("transform_iter", self.transform_iter, 1),
            n_jobs=checks.threads(self.n_jobs),
        )

    def perplexity(self, X: Any, *, covariates: Any = None) -> float:
        """Give the perplexity of new documents, by `held_out`.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        covariates : DataFrame, optional
            As for `transform`.

        Returns
        -------
        float
            Lower is better.
        """
        return self.held_out(X, **given(covariates=covariates)).perplexity

    def score(self, X: Any, y: Any = None, *, covariates: Any = None) -> float:
        """Add up new documents' log likelihoods from `held_out`.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        y : None
            Ignored.
        covariates : DataFrame, optional
            As for `transform`.

        Returns
        -------
        float
            In nats. Higher is better.
        """
        return float(self.held_out(X, **given(covariates=covariates)).log_likelihood.sum())

    def top_words(
        self, n: int = 10, *, by: str = "probability", weight: float = 0.6
    ) -> list[list[str]]:
        """List each topic's best words, best first.

        Parameters
        ----------
        n : int
            The number of words a topic.
        by : {"probability", "relevance", "frex"}
            The ranking. The last two, from `evaluate`, favour words that other topics do not share.
        weight : float
            From 0 to 1. The lower it is, the more those two favour such words.

        Returns
        -------
        list of K lists of str
            `n` words a topic, or the whole vocabulary if it is smaller.
        """
        check_is_fitted(self)
        n = checks.whole_number("n", n, 1)
        if by == "probability":
            scores = self.topic_word_
        elif by == "relevance":
            sizes = self.doc_topic_.T @ self.doc_lengths_
            scores = evaluate.relevance(self.topic_word_, weight, sizes)
        elif by == "frex":
            scores = evaluate.frex(self.topic_word_, weight)
        else:
            raise ValueError(f'by must be "probability", "relevance" or "frex", not {by!r}.')
        return [[self.vocabulary_[v] for v in terms] for terms in largest(scores, n)]

    @cached_property
    def topic_names_(self) -> list[Any]:
        """A name for each of the K topics, or "" where it has none. Assign to it to name them.

        Names are saved with the model, and shown in tables, figures and the report. `fit` clears
        them.
        """
        check_is_fitted(self)
        return [""] * len(self.alpha_)

    @property
    def is_seeded(self) -> bool:
        """Whether the model was fitted with seed words."""
        return False

    def topic_table(self, n: int = 10) -> pd.DataFrame:
        """Describe every topic in one table.

        Parameters
        ----------
        n : int
            The number of words in each list.

        Returns
        -------
        DataFrame of shape (K, 5)
            Indexed by `topic`, with the columns `name`, `prevalence`, `top_words`, `frex_words` and
            `coherence`. Words are joined by commas. Coherence is the NPMI of the ten top words in
            the training documents. A figure that needs documents which the model does not hold,
            as when it was saved small, is NaN.

        Examples
        --------
        >>> from tmlib import LDA, Corpus
        >>> corpus = Corpus.from_texts(["ship sail ship", "sail ship ship"])
        >>> model = LDA(1, n_iter=10, progress=False).fit(corpus)
        >>> model.topic_names_ = ["sea"]
        >>> model.topic_table()[["name", "prevalence", "top_words"]].to_dict("index")
        {0: {'name': 'sea', 'prevalence': 1.0, 'top_words': 'ship, sail'}}
        """
        check_is_fitted(self)
        self._check_edits()
        table = pd.DataFrame({"name": list(self.topic_names_), "prevalence": np.nan})
        if hasattr(self, "doc_lengths_"):
            table["prevalence"] = self.doc_topic_.mean(axis=0)
        for column, by in ("top_words", "probability"), ("frex_words", "frex"):
            table[column] = [", ".join(words) for words in self.top_words(n, by=by)]
        table["coherence"] = np.nan
        if hasattr(self, "corpus_") and self.n_features_in_ > 1:
            with warnings.catch_warnings():  # a tiny topic fills its list with unused terms
                warnings.filterwarnings("ignore", "These words are not in the reference")
                table["coherence"] = evaluate.coherence(self.top_words(10), self.corpus_)
        return table.rename_axis("topic")

    def typical_documents(self, n: int = 5) -> NDArray[np.int64]:
        """Find the training documents most surely devoted to each topic, no two of them alike.

        Documents with the same tokens, in any order, are copies, and only the best of them is
        listed. A model whose documents stayed on a cluster cannot tell copies apart.

        Parameters
        ----------
        n : int
            The number of documents a topic.

        Returns
        -------
        ndarray of int of shape (K, n)
            Row numbers, best first, as `evaluate.typical_documents` ranks them. There are fewer
            columns if the corpus has fewer than `n` different documents.
        """
        theta, n = self.doc_topic_, checks.whole_number("n", n, 1)
        ranked = evaluate.typical_documents(theta, self.doc_lengths_, len(theta))
        if not hasattr(self, "corpus_"):
            return ranked[:, :n].copy()
        words, offsets = self.corpus_.words, self.corpus_.offsets

        def bag(d: int) -> bytes:
            return np.sort(words[offsets[d] : offsets[d + 1]]).tobytes()

        return np.array([first_distinct(rows, bag, n) for rows in ranked])

    def prevalence(self, by: Any = None, level: float = 0.9, *, at: Any = None) -> pd.DataFrame:
        """Give each topic's prevalence: the mean of the training documents' proportions.

        Every document counts once, whatever its length. An empty one counts with its row of
        `doc_topic_`, the prior mean. An interval is for the mean of the true proportions in the
        population that the documents come from or, if they are clustered or are passages that
        `prepare` cut, that their clusters come from. It does not allow for another seed finding
        other topics.

        For columns of the model's formula the mean is *adjusted*: every document is given the value
        in question and keeps its other covariates, and `effects.MeanRegression` predicts it.
        If a category interacts with another column, only the range that its groups share is used.

        Anything else gives each group's *plain* mean. Its interval is approximate, and errs on the
        wide side in small groups. It allows for the prior's pull on short documents, so it reaches
        further on the side away from the prior mean.

        Parameters
        ----------
        by : str, list of str, or array-like of shape (D,), optional
            A column, several columns of the formula, or a value for each document in order. For
            plain means, documents with a missing value form the last group.
        level : float
            The share of such intervals that should cover the truth.
        at : list or dict, optional
            For adjusted means, the values of `by`'s first column, or a dict from columns to values.
            By default they are all that occur, but a number or date with over 50 gets an even grid
            (of 5, for a second such column). Values outside the data are refused, and a group has
            no rows outside the range of its own documents.

        Returns
        -------
        DataFrame
            A row for each topic and group, sorted, with the columns `topic`, `by`'s names (or
            `group`, if it has none), `estimate`, `low`, `high` and `n_docs`, which counts the
            documents at or close to the row's values. `attrs["adjusted"]` says which mean it is.
        """
        theta, phi, alpha = self._training_fit()
        if is_adjusted := self._is_in_formula(by):
            table = self._regress(_names(by)).prevalence(level, at)
        elif at is not None:
            raise ValueError(
                "at chooses values of a column in the model's formula, as by names it."
            )
        else:
            doubt = prevalence.doubt(theta, self.doc_lengths_, alpha, phi)
            column = None if by is None else self._column(by)
            table = prevalence.table(theta, column, level, doubt, self._clusters())
        table.attrs["adjusted"] = is_adjusted
        return table

    def contrast(
        self, column: str, a: Any, b: Any, level: float = 0.9, *, by: Any = None, at: Any = None
    ) -> pd.DataFrame:
        """Give each topic's adjusted `prevalence` at one value of a column, less that at another.

        The model needs a formula with that column. Every document is given first one value and then
        the other, so any interactions are averaged over the documents as observed. Where
        a category has a curve of its own, documents far beyond the range that `a` and `b` share are
        left out of the average, with a warning.

        Parameters
        ----------
        column : str
            One of the formula's columns.
        a, b : scalar
            Two of its categories, or two numbers or dates within its range.
        level : float
            The share of such intervals that should cover the truth, each taken alone.
        by : str or list of str, optional
            Other columns of the formula, to give the contrast at each of their values where the
            documents of `a` and `b` overlap.
        at : list or dict, optional
            Those values, as for `prevalence`.

        Returns
        -------
        DataFrame
            A row for each topic (and value of `by`), with the columns `topic`, `by`'s names,
            `estimate`, `low` and `high`. The estimate is the prevalence at `b` less that at `a`.
        """
        self._training_fit()
        names = [column, *([] if by is None else _names(by))]
        return self._regress(names).contrast(a, b, level, at)

    def words_by(self, by: Any, topic: int, n: int = 10, level: float = 0.9) -> pd.DataFrame:
        """Find the words that each group of documents favours when it is on one topic.

        Each token is shared among the topics by `doc_topic_` and `topic_word_`. A word's rate is
        its share of a group's tokens in the topic, so it does not depend on how much the group says
        of the topic. Words are ranked by their log ratio over its standard error, which allows for
        small counts and for words that a few documents or clusters repeat. Other covariates are
        not adjusted for: if one party spoke earlier, its words are older too.

        Parameters
        ----------
        by : str or array-like of shape (D,)
            A column, or a value for each document, as for `prevalence`. Each value is a group, so
            for periods pass something like `year // 50 * 50`.
        topic : int
            The topic's number.
        n : int
            The most words for a group. A listed word has five tokens or more in that group and
            topic.
        level : float
            The chance that the intervals of all a group's words, listed or not, cover the truth
            at once. So a `low` above 0 is no accident of having searched many words.

        Returns
        -------
        DataFrame
            A row for each group and word, best first, with the columns `topic`, `by`'s name,
            `word`, `count` (its tokens in that group and topic), `estimate`, `low` and `high`. The
            estimate is log2 of the group's rate over the rate in all other documents: 1 is twice.
        """
        theta, phi, _ = self._training_fit()
        if "corpus_" not in vars(self):
            raise ValueError("This model does not hold its documents, so it cannot count words.")
        column, clusters = self._column(by), self._clusters()
        return effects.words_by(self.corpus_, theta, phi, column, topic, n, level, clusters)

    def topic_correlations(self, level: float = 0.9) -> pd.DataFrame:
        """Correlate the columns of `doc_topic_`: which topics share documents?

        The interval is for Pearson's correlation of these estimated proportions, in the population
        that the documents or their clusters come from. In long documents that is the correlation
        of the true proportions. In short ones it is pulled towards what the prior expects.

        Parameters
        ----------
        level : float
            The share of such intervals that should cover the truth.

        Returns
        -------
        DataFrame
            A row for each pair, with the columns `topic`, `other` (the higher number), `estimate`,
            `low`, `high` and `baseline`. Proportions sum to 1, so even unrelated topics correlate
            negatively. The baseline is that correlation, under a Dirichlet with the same means:
            compare the interval with it, and not with 0.
        """
        return effects.correlations(self._training_fit()[0], level, self._clusters())

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The vocabulary, as scikit-learn names it; absent if the terms had only numbers."""
        if not (self._has_words and self.reads_text):
            raise AttributeError("This model was not fitted to a table of words.")
        return np.array(self.vocabulary_, dtype=object)

    @property
    def _n_features_out(self) -> int:
        return len(self.alpha_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _check_settings(self) -> None:
        super()._check_settings()
        checks.whole_number("transform_iter", self.transform_iter, 1)

    def _publish_beta(self, beta: Floats) -> None:
        self.beta_: float | Floats = float(beta[0]) if self._scalar_beta else beta.copy()

    def _remember(
        self, corpus: Corpus, term_counts: NDArray[np.int64], transform_seed: int
    ) -> None:
        """Keep the training documents, and what it takes to read new ones like them."""
        self.__dict__.pop("topic_names_", None)  # they were the names of other topics
        self.corpus_, self.recipe_ = corpus, corpus.recipe
        self.doc_lengths_, self.term_counts_ = corpus.doc_lengths, term_counts
        self._transform_seed, self._has_words = transform_seed, corpus.has_words
        self.vocabulary_, self.n_features_in_ = list(corpus.vocabulary), corpus.n_terms

    def _describe(self, small: bool) -> dict[str, Any]:
        tree = super()._describe(small)
        if "doc_lengths_" not in tree["fitted"]:  # it is small, or was loaded so
            saving.withhold_text(tree["fitted"])
        text = tree["fitted"].pop("recipe_")
        tree["text"] = text and asdict(text)
        if (corpus := tree["fitted"].pop("corpus_", None)) is not None:
            tree["corpus"] = {key: getattr(corpus, key) for key in ("words", "offsets", "metadata")}
        return tree

    def _restore(self, tree: dict[str, Any]) -> None:
        fitted, text = tree["fitted"], tree["text"]
        text = text and Recipe(**text)
        self.recipe_, n_terms = text, fitted["n_features_in_"]
        if "corpus" in tree:
            words, offsets, metadata = (tree["corpus"][k] for k in ("words", "offsets", "metadata"))
            vocabulary = fitted["vocabulary_"] if fitted["_has_words"] else n_terms
            self.corpus_ = Corpus(words, offsets, vocabulary, metadata, text)
        super()._restore(tree)

    def _by_partition(self, client: Any, X: Any, method: str, *arguments: Any) -> Any:
        """Call a method on the workers, with a copy of the model that holds no documents."""
        check_is_fitted(self)
        small = type(self)(**self.get_params() | {"n_jobs": 1})  # a worker's thread is one task's
        small._restore(self._describe(small=True))
        small.recipe_ = self.recipe_  # with every stop word
        return by_partition(client, X, small, method, *arguments)

    def _match(self, X: Any) -> Corpus:
        """Express new documents in the model's terms."""
        check_is_fitted(self)
        vocabulary = self.vocabulary_ if self._has_words else None
        return in_terms(self._as_corpus(X), self.n_features_in_, vocabulary, type(self).__name__)

    def _as_corpus(self, X: Any, keep_unknown: bool = False) -> Corpus:
        """Read new documents; raw texts are treated as the training texts were."""
        X = list(X) if isinstance(X, Iterator) else X
        if not are_texts(X):
            return as_corpus(X)
        if self.recipe_ is None or self.recipe_.custom_tokenizer:
            raise ValueError(
                "This model was not fitted with tmlib's own tokeniser, so it cannot read raw text. "
                "Pass counts, or a Corpus made in the same way as the training one."
            )
        return self.recipe_.read(X, self.vocabulary_, keep_unknown=keep_unknown)

    def _check_edits(self, **worked_out: Any) -> None:
        super()._check_edits(**worked_out)
        n_topics = checks.whole_number("The size of alpha_", len(self.alpha_), 1, checks.MAX_TOPICS)
        checks.prior("alpha_", self.alpha_, n_topics, "topic")
        if len(self.vocabulary_) != self.n_features_in_:
            raise ValueError(
                f"vocabulary_ must have a word for each of {self.n_features_in_} terms."
            )
        if np.shape(vars(self).get("topic_names_", self.alpha_)) != (n_topics,):
            raise ValueError(f"topic_names_ must list a name for each of the {n_topics} topics.")

    def _topics(self) -> tuple[Floats, Floats]:
        """Give the topics and alpha, which are of one sweep and fit each other."""
        with turns(self).looking():
            phi = np.asarray(self.topic_word_, float)
            self._check_edits(topic_word_=phi)
            return phi, np.asarray(self.alpha_, float)

    def _training_fit(self) -> tuple[Floats, Floats, Floats]:
        """Give the training documents' proportions, the topics and alpha, all of one sweep."""
        check_is_fitted(self)
        if not hasattr(self, "doc_lengths_"):
            raise ValueError("This model was saved small, without its documents' proportions.")
        with turns(self).looking():
            return self.doc_topic_, *self._topics()

    def _column(self, by: Any) -> pd.Series:
        """Give a value for each training document."""
        corpus = vars(self).get("corpus_")
        return prevalence.as_column(by, len(self.doc_lengths_), corpus and corpus.metadata)

    def _clusters(self) -> Integers | None:
        """Give each training document's cluster, or None if they are independent."""
        corpus = vars(self).get("corpus_")
        return corpus and corpus.sources

    def _is_in_formula(self, by: Any) -> bool:
        """Whether `by` asks for adjusted means. Several columns' names can ask for nothing else."""
        corpus = vars(self).get("corpus_")
        return self._are_names(by, corpus and corpus.metadata)

    def _are_names(self, by: Any, table: pd.DataFrame | None) -> bool:
        """Tell a list of columns from a list of the documents' values."""
        if table is None or not isinstance(by, list | tuple) or len(by) in (0, len(table)):
            return False
        return all(isinstance(name, str) for name in by) and any(name in table for name in by)

    def _regress(self, names: list[str]) -> Adjusted:
        """Regress the proportions on the formula, ready to vary these columns."""
        raise ValueError(
            f"This needs a formula (--formula): fit LDA(formula={' + '.join(map(str, names))!r}). "
            "Without one, prevalence gives the plain means of one column's groups."
        )

    def _topics_for(self, X: Any, corpus: Corpus, covariates: Any) -> tuple[Floats, Floats]:
        """Give the topics, and the prior of new documents that were read from X: K or D x K."""
        if covariates is not None:
            raise ValueError("This model was fitted with no formula, so it takes no covariates.")
        return self._topics()

    def _fold_in(self, corpus: Corpus, summarise: Summary | None = None) -> Floats:
        return fold_in(corpus, *self._topics(), summarise, **self._effort())

    def _effort(self) -> dict[str, Any]:
        return {
            "n_iter": checks.whole_number("transform_iter", self.transform_iter, 1),
            "seed": self._transform_seed,
            "n_jobs": checks.threads(self.n_jobs),
        }


def _names(by: Any) -> list[str]:
    return [by] if isinstance(by, str) else list(by)
