"""What `tmlib choose` reads from its options, and says about its table."""

import re

import pandas as pd
import typer

from tmlib import checks

NEARLY_BEST = 0.01  # of the log perplexity


def candidates(given: str) -> list[int]:
    """Read a list of numbers of topics."""
    sizes = given.replace(",", " ").split()
    if not sizes or not all(re.fullmatch("[0-9]{1,9}", size) for size in sizes):
        raise typer.BadParameter("give whole numbers, as in 10,20,40.", param_hint="--topics")
    return sorted({checks.whole_number("--topics", int(k), 1, checks.MAX_TOPICS) for k in sizes})


def print_table(table: pd.DataFrame) -> None:
    """Print a line for each candidate."""
    columns = {
        "topics": table["n_topics"],
        "perplexity": table["perplexity"].map("{:.1f}".format),
        "over best": table["excess"].map("{:.1%}".format),
        "give or take": (2 * table["excess_se"]).map("{:.1%}".format),
        "coherence": table["npmi"].map("{:.3f}".format),
        "exclusivity": table["exclusivity"].map("{:.2f}".format),
        "stability": table["stability"].map("{:.2f}".format),
    }
    typer.echo(pd.DataFrame(columns).to_string(index=False, col_space=12))


def advice(table: pd.DataFrame) -> str:
    """Say where each measure points. They need not agree, so none of them decides."""
    table = table.set_index("n_topics")
    enough = table.index[table["excess"] < NEARLY_BEST][0]
    if len(several := table[table.index > 1]) < 2:
        return "To compare numbers of topics, give --topics two or more that are over 1."
    return (
        f"The fewest topics that predict within {NEARLY_BEST:.0%} of the best are {enough}"
        + ", and more than you tried may predict better" * int(enough == table.index[-1])
        + f". Coherence is highest at {several['npmi'].idxmax()}, and stability at "
        f"{several['stability'].idxmax()}. Read the topics of a few fits before you settle on one."
    )
