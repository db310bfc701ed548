"""What LDA and the supervised models promise beyond the contract of every estimator."""

import signal

import numpy as np
import pytest
from sklearn.base import clone

from tests.models.cases import LIKE_LDA, assert_proportions, assert_same_fit
from tmlib import SLDA, SLDAClassifier, load, synthetic
from tmlib.models import dense


@pytest.mark.parametrize("name", LIKE_LDA)
@pytest.mark.parametrize("tile", [45, 163])
def test_ctrl_c_in_mid_sweep_stops_at_once_and_resumes_exactly(name, monkeypatch, tile):
    case, settings = LIKE_LDA[name], {"n_iter": 60, "n_blocks": 8, "n_jobs": 1}
    real, calls = dense.resample_tile, []

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == tile + 1:  # the first call only compiles
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(dense, "resample_tile", interrupting)
    model = case.make(**settings)
    with pytest.raises(KeyboardInterrupt):
        case.run(model)
    assert len(calls) <= tile + 2  # the round of two tiles is finished, and no more
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_proportions(model.topic_word_, model.doc_topic_)
    assert_same_fit(model.resume(60 - model.n_iter_), case.fit(**settings))


@pytest.mark.parametrize("kind", [SLDA, SLDAClassifier])
def test_only_a_warm_up_with_time_to_recover_makes_the_chain_depend_on_burn_in(kind):
    def chain(**settings):
        return LIKE_LDA[kind.__name__].fit(beta=0.1, **settings).assignments_.tolist()

    assert chain(warm_up=False, burn_in=70) == chain(warm_up=True, burn_in=50) == chain(burn_in=0)
    assert chain(warm_up=True, burn_in=70) != chain(burn_in=0)


@pytest.mark.parametrize("kind", [SLDA, SLDAClassifier])
@pytest.mark.parametrize("stop", [0, 4, 8, 9])
def test_a_file_saved_in_the_warm_up_resumes_exactly(kind, stop, tmp_path):
    bars = synthetic.bars(120, doc_length=30, side=3, alpha=0.2)
    y = bars.doc_topic[:, 0] if kind is SLDA else bars.doc_topic[:, :3].argmax(axis=1)
    model = kind(3, warm_up=True, n_iter=stop, burn_in=58, random_state=0).fit(bars.corpus, y)
    model.save(tmp_path / "model.npz")
    resumed = load(tmp_path / "model.npz").resume(12 - stop)
    assert_same_fit(resumed, clone(model).set_params(n_iter=12).fit(bars.corpus, y))


@pytest.mark.parametrize("kind", [SLDA, SLDAClassifier])
def test_masked_responses_are_unlabelled(kind, counts):
    y = np.ma.masked_equal(np.arange(30) % 3, 2)
    model = kind(3, n_iter=10, random_state=0)
    assert_same_fit(model.fit(counts, y), clone(model).fit(counts, y.astype(float).filled(np.nan)))
