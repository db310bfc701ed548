"""Families and priors that a user defines, starting with the manual's worked one."""

import re
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tmlib
from tests.models.cases import CASES, COUNTS, OF_TEXT, assert_same_fit
from tmlib import Corpus, load
from tmlib.models import archive
from tmlib.models.base import family
from tmlib.models.dense import DenseSampler
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.sparse import SparseSampler
from tmlib.reference import lda
from tmlib.reference.exact import enumerate_posterior

PAGE = Path(__file__).parents[2] / "chapters" / "adding-a-model.md"
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
GROUPS = np.arange(len(COUNTS)) % 3


def run(blocks):
    names = {"__name__": __name__}
    for block in blocks:
        exec(block, names)
    return names


@pytest.fixture
def worked():
    return run(BLOCKS[:2])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def test_the_page_runs_and_its_family_is_short(tmp_path):
    with chdir(tmp_path):
        assert run(BLOCKS)["model"].n_iter_ == 600
    assert sum(block.count("\n") for block in BLOCKS) < 150


def test_the_pages_check_fails_if_the_kernel_hears_only_the_pooled_alpha(monkeypatch):
    real = DenseSampler.use_doc_prior

    def pooled(sampler):
        real(sampler)
        sampler.doc_alpha = None

    monkeypatch.setattr(DenseSampler, "use_doc_prior", pooled)
    with pytest.raises(AssertionError):
        run(BLOCKS[:3])


@pytest.mark.parametrize("stop", [13, 37])
def test_the_worked_family_resumes_exactly_from_a_file(worked, path, stop):
    def fit(n_iter):
        model = worked["GroupLDA"](3, n_iter=n_iter, burn_in=30, n_blocks=8, random_state=0)
        return model.fit(COUNTS, GROUPS)

    fit(stop).save(path)
    assert_same_fit(load(path).resume(60 - stop), fit(60), lambda model: model.transform(COUNTS))


def test_a_declared_shape_is_checked(worked, path):
    model = worked["GroupLDA"](3, n_iter=2).fit(COUNTS, GROUPS)
    model.groups_ = ["only one"]
    with pytest.raises(ValueError, match="G is 1 in groups_, but 3 in group_alpha_"):
        model.save(path)


@pytest.mark.parametrize("kind", [DenseSampler, SparseSampler])
def test_an_alpha_for_each_document_reaches_either_kernel(worked, visits_p_value, kind):
    corpus = Corpus([0, 1, 1, 5, 2, 3, 4], [0, 2, 4, 4, 5, 6, 7], 6)
    table, group = np.array([[0.3, 1.5], [2.0, 0.4], [0.7, 0.9]]), np.array([0, 1, 2, 1, 2, 0])
    beta = np.linspace(0.2, 0.7, 6)

    class Fixed(worked["GroupLDA"]):
        def _doc_prior(self, n_topics, prior, group):
            return prior(np.ones(2), group=group, table=table)

        def _sampler_class(self, n_topics):
            return kind

    def log_joint(z):
        n_dk, n_kv = lda.count_tables(z, corpus.docs, corpus.words, 2, 6)
        return sum(map(lda.log_p_topics, n_dk, table[group], strict=True)) + lda.log_p_words(
            n_kv, beta
        )

    model = Fixed(2, beta=beta, n_iter=10, n_blocks=6, n_jobs=1, random_state=0).fit(corpus, group)
    assert model.log_joint_[10] == pytest.approx(log_joint(model.assignments_))
    assert model.doc_topic_[2] == pytest.approx(table[2] / table[2].sum())  # it is empty
    assert visits_p_value(model, enumerate_posterior(log_joint, 7, 2)[1], n_samples=1500) > 1e-3


@pytest.mark.parametrize("table", [np.ones((2, 3)), np.zeros((30, 3)), np.full((30, 3), np.nan)])
def test_a_bad_table_never_reaches_the_kernel(table):
    @dataclass(eq=False)
    class Bad(DocumentPrior):
        def by_document(self):
            return table

    grid = DenseSampler.grid_class(Corpus.from_counts(COUNTS), 1)
    with pytest.raises(ValueError, match="alpha by document"):
        DenseSampler(grid, Bad(np.ones(3)), np.ones(12), np.random.default_rng(0))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_subclass_with_a_setting_of_its_own_saves_and_loads(case, path):
    @family
    class Noted(case.kind):
        kind: str = ""

    model = case.run(Noted(kind="mine", n_iter=3, **case.settings))
    model.save(path)
    assert type(loaded := load(path)) is Noted and loaded.kind == "mine"
    assert_same_fit(loaded.resume(2), model.resume(2))


def test_a_class_that_borrows_a_name_does_not_take_the_librarys_files(path):
    class LDA(tmlib.LDA):
        pass

    for kind in tmlib.LDA, LDA:
        kind(2, n_iter=1).fit(COUNTS).save(path)
        assert type(load(path)) is kind


@pytest.mark.parametrize("keys", [["model"], ["chain", "sampler", "doc_prior", "kind"]])
@pytest.mark.parametrize("name", ["user.Absent", "TermPrior"])
def test_a_class_that_is_undefined_or_of_another_sort_is_named(path, keys, name):
    CASES["LDA"].fit().save(path)
    tree = branch = archive.read(path)
    for key in keys[:-1]:
        branch = branch[key]
    branch[keys[-1]] = name
    archive.write(path, tree)
    with pytest.raises(ValueError, match=f"needs the class {name.removeprefix('user.')}. If it is"):
        load(path)


@pytest.mark.parametrize("case", OF_TEXT.values(), ids=OF_TEXT)
def test_feature_names_are_the_words_if_there_are_any(case, path):
    table = pd.DataFrame(COUNTS, columns=list("abcdefghijkl"))
    model = case.fit(table, n_iter=1)
    model.save(path, small=True)
    assert load(path).feature_names_in_.tolist() == list(table)
    assert not hasattr(case.run(model), "feature_names_in_")


@pytest.mark.parametrize("name", ["HDP", "MMSB", "VariationalLDA"])
def test_a_family_that_runs_on_one_machine_refuses_a_client(name):
    with pytest.raises(ValueError, match="takes no client"):
        CASES[name].fit(n_iter=1).resume(1, client=object())


def test_the_map_of_the_package_leaves_nothing_out():
    folder = Path(tmlib.__file__).parent
    mapped = set(re.findall(r"`(\w+)(?:/|\.py)`", (folder / "README.md").read_text()))
    present = {
        *(p.stem for p in folder.glob("[!_]*.py")),
        *(p.parent.name for p in folder.glob("*/__init__.py")),
    }
    assert mapped == present
