"""Seed words: a term prior by which a topic expects the words that the user has listed for it.

    beta_kv = beta_v + weight * (the tokens of term v in the corpus),  if v is a seed of topic k

and beta_v otherwise. The manual's page "Seed words" has the rest.
"""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln
from sklearn.utils.validation import check_is_fitted

from tmlib import checks, priors
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.models.base import Fitted, family
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid import Blocks, count_terms
from tmlib.models.grid_model import GridModel
from tmlib.models.sampler import Sums
from tmlib.models.term_priors import TermPrior
from tmlib.text import Recipe


def sorting_alpha(corpus: Any) -> float:
    """Give "auto" alpha when most topics have seeds, so that the fit sorts documents into classes.

    Were it learned, a few topics would gather the words that all documents share, and lead many.
    Short documents get more, or those without a seed could not leave their random start.
    """
    return float(np.clip(0.05 * corpus.n_docs / corpus.n_tokens, 0.002, 0.01))


@dataclass(eq=False, kw_only=True)
class SeedWords(TermPrior):
    """phi_k ~ Dir(beta_k), where topic k adds `amounts[s, k]` to the beta of `terms[s]`."""

    terms: Integers  # S different ones
    amounts: Floats  # S x K
    topic_names: list[str]  # "" for a free topic

    def attach(self, grid: Blocks, n_topics: int) -> None:
        """Check the seeds too, since they may come from a file and the kernel trusts them."""
        super().attach(grid, n_topics)
        n_known = np.intersect1d(self.terms, np.arange(self.beta.size)).size
        if self.terms.shape != (n_known,) or self.amounts.shape != (n_known, n_topics):
            raise ValueError("the seeds must be different terms, with an amount for each topic")
        name = "seed_weight times a seed word's count"
        checks.numbers(name, self.amounts.ravel(), self.amounts.size, "", 0, checks.LARGEST_PRIOR)

    def start(self, grid: Blocks) -> None:
        """Deal a document's tokens in turn to the topics of its seed tokens, if it has any."""
        seeds, topics = self.amounts.nonzero()
        shape = self.beta.size, self.amounts.shape[1]
        is_seed = csr_array((np.ones(seeds.size, bool), (self.terms[seeds], topics)), shape)
        for docs, tokens, places in grid.places():
            lengths = grid.doc_lengths[docs]
            doc = np.repeat(np.arange(lengths.size), lengths)
            turn = np.arange(doc.size) - (lengths.cumsum() - lengths)[doc]
            voters, votes = is_seed[grid.corpus.words[tokens]].nonzero()
            n_votes = np.bincount(doc[voters], minlength=lengths.size)
            first_vote, is_dealt = n_votes.cumsum() - n_votes, n_votes[doc] > 0
            doc, turn = doc[is_dealt], turn[is_dealt]
            grid.z[places[is_dealt]] = votes[first_vote[doc] + turn % n_votes[doc]]

    def extra(self) -> tuple[Integers, Floats]:
        """Give the kernel the seeds."""
        return self.terms, self.amounts

    def total(self) -> Floats:
        """Give each topic's sum of beta."""
        return self.beta.sum() + self.amounts.sum(axis=0)

    def names(self) -> list[str]:
        """Name the topics after their lists."""
        return list(self.topic_names)

    def log_prob(self, sampler: Any) -> float:
        """Compute log p(w | z): take every term as unseeded, then put the seeds right."""
        n, beta, total = sampler.n_vk(self.terms), self.beta[self.terms, None], self.total()
        seeds = _rise(gammaln, beta + self.amounts, n) - _rise(gammaln, beta, n)
        return self._log_rising(sampler) + seeds - _rise(gammaln, total, sampler.n_k)

    def learn(self, sampler: Any) -> None:
        """Run the fixed point of `priors.learn_beta` on the part of beta that all terms share."""
        n_terms, beta, added = self.beta.size, self.beta[:1], self.amounts.sum(axis=0)
        entries = sampler.tally_terms(np.zeros(n_terms, np.intp))
        n, n_k = sampler.n_vk(self.terms), sampler.n_k
        for _ in range(priors.LEARN_STEPS):
            seeds = _rise(digamma, beta + self.amounts, n) - _rise(digamma, beta, n)
            gain = beta * (entries.slope(beta) + seeds)
            cost = n_terms * _rise(digamma, n_terms * beta + added, n_k)
            beta = (gain + priors.SHAPE - 1) / (cost + priors.RATE)
        self.beta = beta.repeat(n_terms)

    def topics(self, sums: Sums, n_states: int) -> Floats:
        """Average the states' posterior means of phi, K x V."""
        terms = sums["terms"].copy()
        terms[self.terms] += self.amounts * sums["scales"]
        return super().topics(sums | {"terms": terms}, n_states)


@family
class Seeded(GridModel):
    """The settings `seed_words` and `seed_weight`, which `tmlib.LDA` describes."""

    seed_words: Mapping[str, Collection[str]] | None = None
    seed_weight: float = 0.3

    _seeds = Fitted()  # what `_look_up` gave, if there were seed words

    @property
    def is_seeded(self) -> bool:
        """Whether the model was fitted with seed words."""
        return "_seeds" in vars(self)

    def seed_table(self) -> pd.DataFrame:
        """Say what became of each seed word.

        Returns
        -------
        DataFrame of shape (n_seed_words, 5)
            The columns are `topic`, its `name`, the `word` as it was given, its `count` of tokens
            in the corpus, and its `rank` among the topic's words, from 1. A word that the corpus
            lacks has a count of 0 and no rank. A small file leaves such words out.

        Examples
        --------
        >>> from tmlib import LDA, Corpus
        >>> corpus = Corpus.from_texts(["ship sail ship", "corn corn wheat"])
        >>> model = LDA(2, seed_words={"sea": ["Ship"]}, random_state=0).fit(corpus)
        >>> model.seed_table()
           topic name  word  count  rank
        0      0  sea  Ship      2     1
        """
        check_is_fitted(self)
        if not self.is_seeded:
            raise ValueError("This model was fitted without seed_words.")
        table, phi = self._seeds.copy(), self._topics()[0]
        table["name"] = [self.topic_names_[k] for k in table["topic"]]
        ranks = [1 + np.sum(phi[k] > phi[k, v]) for k, v in table[["topic", "term"]].to_numpy()]
        table["rank"] = pd.Series(ranks, table.index, "Int64").where(table["count"] > 0)
        return table[["topic", "name", "word", "count", "rank"]]

    def _start(self, corpus: Any, doc_prior: DocumentPrior, *parts: Any, **options: Any) -> None:
        n_topics = doc_prior.alpha.size
        is_sorting = isinstance(self.seed_words, Mapping) and 2 * len(self.seed_words) > n_topics
        if is_sorting and doc_prior.is_learned and doc_prior.saved_name == "DocumentPrior":
            doc_prior = DocumentPrior(np.full(n_topics, sorting_alpha(corpus)))
        super()._start(corpus, doc_prior, *parts, **options)

    def _term_prior(self, corpus: Any, n_topics: int) -> TermPrior:
        plain = super()._term_prior(corpus, n_topics)
        weight = checks.number("seed_weight", self.seed_weight)
        if self.seed_words is None:
            return plain
        counts = count_terms(corpus) if isinstance(corpus, Corpus) else corpus.term_counts
        seeds, names = _look_up(self.seed_words, corpus, counts), list(self.seed_words)
        if len(names) > n_topics:
            raise ValueError(
                f"There are seed words for {len(names):,} topics, so n_topics (--topics) must be "
                f"at least that, not {n_topics:,}. A few more leave room for other subjects."
            )
        found = seeds[seeds["count"] > 0]
        _report_missing(names, seeds)
        terms, rows = np.unique(found["term"], return_inverse=True)
        amounts = np.zeros((terms.size, n_topics))
        amounts[rows, found["topic"]] = weight * found["count"]
        names += [""] * (n_topics - len(names))
        return SeedWords(
            plain.beta, plain.is_learned, terms=terms, amounts=amounts, topic_names=names
        )

    def _remember(self, corpus: Corpus, term_counts: Integers, transform_seed: int) -> None:
        super()._remember(corpus, term_counts, transform_seed)
        self.__dict__.pop("_seeds", None)
        if self.seed_words is not None:
            self._seeds = _look_up(self.seed_words, corpus, term_counts)

    def _describe(self, small: bool) -> dict[str, Any]:
        """A small file holds no word that the vocabulary lacks: it may be a person's name."""
        tree = super()._describe(small)
        if "chain" not in tree and self.is_seeded:
            found = tree["fitted"]["_seeds"] = self._seeds[self._seeds["count"] > 0]
            known, lists = set(found["word"]), tree["settings"]["seed_words"] or {}
            for name, words in lists.items():
                lists[name] = [word for word in words if word in known]
        return tree


def _look_up(seed_words: Any, corpus: Any, term_counts: Integers) -> pd.DataFrame:
    """Check the lists. Give each word's topic, its term or else -1, and its count."""
    example = 'as in {"space": ["nasa", "orbit"]}'
    if not isinstance(seed_words, Mapping) or not seed_words:
        raise ValueError(f"seed_words must be a dict of topics' names and words, {example}.")
    if not corpus.has_words:
        raise ValueError(
            "seed_words (--seed-words) needs a vocabulary, and these terms are only numbers."
        )
    rows = []
    for topic, (name, words) in enumerate(seed_words.items()):
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"seed_words must name each topic by a string, not {name!r}.")
        is_list = isinstance(words, Collection) and not isinstance(words, str | Mapping)
        if not (is_list and len(words) and all(isinstance(word, str) for word in words)):
            raise ValueError(f"seed_words must give {name!r} a list of words, {example}.")
        rows += [(topic, word) for word in dict.fromkeys(map(str, words))]
    seeds = pd.DataFrame(rows, columns=["topic", "word"])
    seeds["term"] = (corpus.recipe or Recipe()).term_ids(seeds["word"], corpus.vocabulary)
    for _, word, v in seeds.itertuples(index=False):
        if "*" in word and (v < 0 or "*" not in corpus.vocabulary[v]):
            raise ValueError(f"Seed words take no wildcards: list each form of {word!r}.")
    seeds["count"] = np.where(seeds["term"] < 0, 0, term_counts[seeds["term"]])
    return seeds


def _report_missing(names: list[str], seeds: pd.DataFrame) -> None:
    """Name the words that the corpus lacks. Refuse a topic that would have a name and no seed."""
    missing = seeds[seeds["count"] == 0].groupby("topic")["word"].agg(", ".join)
    if unseeded := sorted(set(missing.index) - set(seeds["topic"][seeds["count"] > 0])):
        raise ValueError(
            "The corpus has none of the seed words of "
            f"{'; '.join(f'{names[k]!r} ({missing[k]})' for k in unseeded)}. "
            "Give words of its vocabulary, or leave the topic out."
        )
    if len(missing):
        listed = "; ".join(f"{words} ({names[k]})" for k, words in missing.items())
        warnings.warn(f"These seed words are not in the corpus: {listed}.", stacklevel=2)


def _rise(function: Any, prior: Floats, counts: Any) -> float:
    return float(np.sum(function(prior + counts) - function(prior)))
