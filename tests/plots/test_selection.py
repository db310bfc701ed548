import numpy as np
import pandas as pd
import pytest

from tmlib import plots

TABLE = pd.DataFrame({"n_topics": [80, 5], "perplexity": [100, 200], "excess_se": [0, 0.01]})


def test_points_are_in_order_with_paired_bars():
    ax = plots.n_topics(TABLE)
    line, _, (bars,) = ax.containers[0]
    assert line.get_xydata().tolist() == [[5, 200], [80, 100]]
    assert np.array(bars.get_segments())[:, :, 1].tolist() == [[196, 204], [100, 100]]
    assert ax.get_xscale() == "log"
    assert plots.n_topics(TABLE.assign(n_topics=[6, 5])).get_xscale() == "linear"


def test_another_table_is_refused():
    with pytest.raises(ValueError, match="excess_se"):
        plots.n_topics(TABLE[["n_topics"]])


def test_each_measure_has_its_panel():
    table = TABLE.sort_values("n_topics", ascending=False)
    table = table.assign(npmi=[0.1, 0.2], exclusivity=[0.3, 0.4], stability=[0.5, 0.6])
    drawn = {ax.get_ylabel(): ax.lines[-1].get_xydata() for ax in plots.n_topics_panels(table).axes}
    assert drawn["coherence (NPMI)"].tolist() == [[5, 0.2], [80, 0.1]]
    assert drawn["exclusivity"].tolist() == [[5, 0.4], [80, 0.3]]
    assert drawn["stability"].tolist() == [[5, 0.6], [80, 0.5]]
    assert "held-out perplexity" in drawn
    with pytest.raises(ValueError, match="n_chains=2"):
        plots.n_topics_panels(TABLE)
