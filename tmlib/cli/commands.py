"""The commands and their options. Each imports what it needs when it runs, so --help is quick."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option
lazy import pandas as pd

import tmlib
from tmlib.cli.messages import note
from tmlib.cli.options import (
    Checkpoint,
    ClusteredBy,
    Decimal,
    FigureFile,
    Iterations,
    ModelFile,
    Source,
    Threads,
    WithBareSplit,
    Words,
    with_groups,
)
from tmlib.defaults import N_ITER
lazy from tmlib import checks, formats, plots
lazy from tmlib import report as html
lazy from tmlib.cli import (
    choosing,
    covariates,
    documents,
    figures,
    model_files,
    preparing,
    responses,
    results,
    running,
    training_set,
)
lazy from tmlib.cli import effects as answers
lazy from tmlib.cli.output import check_writable, side_by_side, write_csv
lazy from tmlib.formats.atomic import remove_abandoned_drafts
lazy from tmlib.report import method, summary

app = typer.Typer(
    help="Find the topics in your documents. Start with: tmlib fit FILE --out model.npz",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Prior = Annotated[float | None, Option(help="Fix this prior. By default it is automatic.")]


@app.command(cls=WithBareSplit)
@with_groups
def fit(
    source: Source,
    words: Words,
    out: Annotated[Path, Option(help="Where to save the model, such as model.npz.")],
    topics: Annotated[int, Option(min=1, help="The number of topics.")] = 10,
    seed_words: Annotated[
        Path | None, Option(help="A file of lines like 'space: nasa, orbit', for the first topics.")
    ] = None,
    response: Annotated[
        str | None, Option(help="A column of numbers or labels to predict.")
    ] = None,
    classes: Annotated[
        bool, Option("--classes", help="The response holds labels, as written.")
    ] = False,
    formula: Annotated[
        str | None,
        Option(help='Columns that prevalence depends on, such as "party + cr(year, df=5)".'),
    ] = None,
    clustered_by: ClusteredBy = None,
    iterations: Iterations = N_ITER,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same model.")] = 0,
    alpha: Prior = None,
    beta: Prior = None,
    threads: Threads = None,
    small: Annotated[
        bool, Option("--small", help="Save the topics without the documents.")
    ] = False,
    checkpoint: Checkpoint = None,
    decimal: Decimal = None,
) -> None:
    """Fit a topic model and save it.

    The file keeps an excerpt of each text and the other columns, unless it is --small.
    """
    checks.whole_number("--topics", topics, 1, checks.MAX_TOPICS)
    given = {"alpha": alpha, "beta": beta}
    priors = {key: checks.number(f"--{key}", x) for key, x in given.items() if x is not None}
    lists = seed_words, *(words.stop_words or []), *(words.keep or [])
    inputs = source.file, source.vocabulary, *lists
    check_writable(out, *inputs)
    check_writable(checkpoint, *inputs, option="--checkpoint")
    removed_file = None  # it quotes the texts, which a small fit must not leave behind
    if not small and (out.is_file() or not out.exists()):
        removed_file = out.with_suffix(".removed.csv")
        check_writable(removed_file, *inputs, option="The list of removed words")
    has_covariates = (formula, clustered_by) != (None, None)
    if has_covariates and response is not None:
        raise typer.BadParameter(
            "it cannot be combined with --formula or --clustered-by.", param_hint="--response"
        )
    if classes and response is None:
        raise typer.BadParameter("it needs --response.", param_hint="--classes")
    seeds = formats.read_seed_words(seed_words) if seed_words else {}
    data = documents.read(source)
    kind: Any = tmlib.LDA
    y: Any = None
    read = covariates.for_training(data, formula, clustered_by, decimal)
    if response is not None:
        response = responses.find(data.columns, response)
        kind, y = responses.for_training(data.columns, response, classes, decimal)
    corpus = preparing.for_training(data, words, [w for each in seeds.values() for w in each])
    typer.echo(preparing.account(corpus), err=True)
    if removed_file:
        write_csv(corpus.removed.astype(str), removed_file)
        note(f"The whole list is in {removed_file}.")
    text_column = source.text_column if data.texts is None else data.texts.name
    data = documents.by_passage(data, corpus)
    if data.texts is not None:
        corpus.metadata = data.columns.copy()
        corpus.metadata[data.texts.name] = data.texts.map(summary.excerpt)
    if y is not None and words.split:
        y = y.iloc[data.columns["source_row"]]
        note(f"Warning: {summary.PASSAGES_SHARE_A_RESPONSE}")

    model = kind(topics, n_iter=iterations, random_state=seed, n_jobs=threads or -1, **priors)
    model.set_params(seed_words=seeds or None)
    model.source_ = {  # saved with the model, like every attribute that ends in an underscore
        "file": source.file.name,
        "text_column": text_column,
        "is_column_given": source.text_column is not None,
        "are_files": data.are_files,
        "response": response,
        "where": source.where,
        "kinds": read.kinds,
        "version": method.release(),
        "preparation": preparing.method(corpus, words),
    }
    note(f"Fitting {kind.__name__} with {topics:,} topics for {iterations:,} sweeps, seed {seed}.")
    sample = partial(model.fit, corpus, y, checkpoint=checkpoint)
    if has_covariates:
        model.set_params(formula=read.formula, clustered_by=read.clustered_by)
        sample = partial(sample, covariates=covariates.by_passage(read.table, corpus))
    running.Run(model, iterations, out, small, checkpoint).complete(sample)


@app.command(cls=WithBareSplit)
@with_groups
def choose(
    source: Source,
    words: Words,
    topics: Annotated[str, Option(metavar="K,K,...", help="The numbers to try.")] = "5,10,20,40,80",
    clustered_by: ClusteredBy = None,
    chains: Annotated[int, Option(min=2, max=100, help="The fits of each number.")] = 2,
    iterations: Iterations = N_ITER,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same table.")] = 0,
    threads: Threads = None,
    out: Annotated[Path | None, Option(help="Also write the table to this CSV file.")] = None,
    figure: FigureFile = None,
) -> None:
    """Compare numbers of topics, by prediction, coherence, exclusivity and stability."""
    sizes = choosing.candidates(topics)
    inputs = source.file, source.vocabulary, *(words.stop_words or []), *(words.keep or [])
    check_writable(out, *inputs)
    figures.check(figure, out, *inputs)
    data = documents.read(source)
    groups: Any = None if clustered_by is None else covariates.clusters(data, clustered_by)
    corpus = preparing.for_training(data, words, seeds=[])
    typer.echo(preparing.account(corpus), err=True)
    note(f"Making {chains * len(sizes):,} fits of {iterations:,} sweeps, with a fifth held out.")
    table = tmlib.choose_n_topics(
        tmlib.LDA(n_iter=iterations),
        corpus,
        sizes,
        groups=None if groups is None else covariates.by_passage(groups, corpus),
        n_chains=chains,
        random_state=seed,
        n_jobs=threads or -1,
    )
    choosing.print_table(table)
    note(choosing.advice(table))
    if out:
        write_csv(table.astype({"n_topics": str}), out)
        note(f"Wrote {out}.")
    if figure:
        figures.write(partial(plots.n_topics_panels, table), figure)


@app.command()
def resume(
    model_file: ModelFile,
    iterations: Annotated[
        int | None, Option(min=0, help="More sweeps; by default, the rest.")
    ] = None,
    out: Annotated[Path | None, Option(help="Where to save it; by default, in place.")] = None,
    small: Annotated[
        bool | None,
        Option(help="Whether to leave out the documents; by default, as the fit asked."),
    ] = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Finish an interrupted fit, or run a chain for longer."""
    model, out = tmlib.load(model_file), out or model_file
    remove_abandoned_drafts(model_file.resolve().parent)  # --out may be in another folder
    spare = running.as_spare(model, model_file)
    small = spare.get("small", False) if small is None else small
    if iterations is None and not model._sweeps_left:
        note(f"{model_file} has had all its {model.n_iter_:,} sweeps. For more, give --iterations.")
        if out == model_file and not small:
            return
    check_writable(out)
    # A small run removes its checkpoint.
    check_writable(checkpoint, small and not spare and model_file, option="--checkpoint")
    last_sweep = model.n_iter_ + (model._sweeps_left if iterations is None else iterations)
    run = running.Run(model, last_sweep, out, small, checkpoint, resumed=model_file)
    run.complete(partial(model.resume, iterations, checkpoint=checkpoint))


@app.command()
def topics(
    model_file: ModelFile,
    words: Annotated[int, Option(min=1, help="How many words to list.")] = 10,
    rank: Annotated[
        Literal["probability", "frex"], Option(help="frex favours a topic's own words.")
    ] = "probability",
    out: Annotated[Path | None, Option(help="Also write a fuller table to this CSV file.")] = None,
) -> None:
    """List each topic's prevalence and its top words."""
    check_writable(out, model_file)
    model = model_files.load(model_file)
    if out:
        results.write_topics(model, words, out)
        note(f"Wrote {out}.")
    results.print_topics(model, words, rank)


@app.command()
def name(
    model_file: ModelFile,
    names: Annotated[
        list[str],
        Argument(metavar="NUMBER=NAME...", help='Such as 0=navy "3=foreign trade". 3= clears.'),
    ],
    out: Annotated[Path | None, Option(help="Where to save it; by default, in place.")] = None,
) -> None:
    """Give topics names, which the other commands then show."""
    check_writable(out := out or model_file)
    model = model_files.load(model_file)
    numbers = {str(k): k for k in range(len(model.topic_names_))}
    for pair in names:
        number, equals, text = map(str.strip, pair.partition("="))
        if not equals:
            raise ValueError(f'{pair!r} is not NUMBER=NAME. Quote spaces, as in "3=foreign trade".')
        if number not in numbers:
            raise ValueError(f"There is no topic {number!r}: they are 0 to {len(numbers) - 1}.")
        model.topic_names_[numbers[number]] = text
    model.save(out)
    note(f"Saved the names in {out}.")
    results.print_topics(model)


@app.command()
@with_groups
def infer(
    model_file: ModelFile,
    source: Source,
    out: Annotated[Path | None, Option(help="A CSV file; by default, standard output.")] = None,
    decimal: Decimal = None,
) -> None:
    """Write each document's topic proportions and prediction."""
    check_writable(out, model_file, source.file, source.vocabulary)
    model = model_files.load(model_file)
    data = documents.read(source, summary.source(model).get("text_column"))
    given = covariates.for_model(model, data, decimal)
    corpus = preparing.for_model(model, data)
    data = documents.by_passage(data, corpus)
    covariates.attach(given, corpus)
    table = results.by_document(model, corpus, training_set.proportions(model, data, corpus))
    numbers = pd.DataFrame({"document": range(len(corpus))})
    write_csv(side_by_side(numbers if data.columns.empty else data.columns, table), out)
    if out:
        note(f"Wrote {len(corpus):,} rows to {out}.")


@app.command()
@with_groups
def evaluate(
    model_file: ModelFile,
    source: Source,
    response: Annotated[str | None, Option(help="By default, the column used to fit.")] = None,
    decimal: Decimal = None,
) -> None:
    """Score a model on documents that it was not fitted to."""
    model = model_files.load(model_file)
    origin, is_supervised = summary.source(model), model.has_coefficients
    if response is not None and model.has_labels:
        raise ValueError("This command cannot score lists of labels. In Python, call score.")
    if response is not None and not is_supervised:
        raise ValueError(f"{model_file} was fitted without --response, so it predicts nothing.")
    data = documents.read(source, origin.get("text_column"))
    if response is not None:
        response = responses.find(data.columns, response)
    elif is_supervised:
        try:
            response = responses.find(data.columns, origin.get("response") or "response")
        except ValueError:
            note("To score the predictions too, name the column of true values with --response.")
    given = covariates.for_model(model, data, decimal)
    corpus = preparing.for_model(model, data, keep_unknown=True)
    data = documents.by_passage(data, corpus)
    covariates.attach(given, corpus)
    is_new = training_set.held_out(model, data, corpus)
    corpus, columns = corpus[is_new], data.columns[is_new]
    held_out = model.held_out(corpus)
    n_scored = held_out.n_scored.sum()
    scores = {
        "passages" if summary.is_split(corpus) else "documents": len(corpus),
        "tokens scored": n_scored,
        "tokens dropped": (data.counts[is_new] if data.counts else corpus).n_tokens - n_scored,
        "perplexity": f"{held_out.perplexity:.2f}",
        "coherence (NPMI)": f"{summary.coherence(model, corpus).mean():.3f}",
    }
    if response is not None:
        scores |= results.prediction_scores(model, corpus, columns, response, decimal)
    for name, value in scores.items():
        typer.echo(f"{name:<20}{value}")


@app.command()
def effects(
    model_file: ModelFile,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Estimate at each value of this. May be repeated."),
    ] = None,
    contrast: Annotated[
        str | None, Option(metavar="COLUMN", help="Give differences between this column's values.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="The values to contrast: B less A.")
    ] = None,
    topic: Annotated[
        list[int] | None, Option(min=0, help="Give only this topic. May be repeated.")
    ] = None,
    level: Annotated[float, Option(help="The share of intervals that cover the truth.")] = 0.9,
    out: Annotated[Path | None, Option(help="A CSV file; by default, standard output.")] = None,
    figure: FigureFile = None,
) -> None:
    """Write how topics' prevalence differs with the columns of the --formula.

    With no options it gives the contrasts between groups, and the prevalence by each column.
    """
    if between and contrast is None:
        raise typer.BadParameter("it needs --contrast.", param_hint="--between")
    if figure and len(by or []) + (contrast is not None) > 2:
        raise typer.BadParameter("it draws two columns at most.", param_hint="--figure")
    if not 0 < level < 1:
        raise typer.BadParameter("it must lie between 0 and 1, as 0.9 does.", param_hint="--level")
    check_writable(out, model_file)
    figures.check(figure, out, model_file)
    model = model_files.load(model_file)
    chosen, n_topics = sorted(set(topic or [])) or None, len(model.topic_word_)
    if chosen and chosen[-1] >= n_topics:
        raise ValueError(f"There is no topic {chosen[-1]}: they are 0 to {n_topics - 1}.")
    found = answers.answer(model, answers.questions(model, by or [], contrast, between), level)
    write_csv(table := answers.table(model, found, chosen), out)
    note(answers.account(model, list(found), level))
    if summary.variables(model) and not (verdict := summary.mixing(model))[0]:
        note(f"Warning: {verdict[1]}")
    if out:
        note(f"Wrote {len(table):,} rows to {out}.")
    if figure:
        figures.write(partial(answers.draw, model, next(iter(found)), level, chosen), figure)


@app.command()
def report(
    model_file: ModelFile,
    out: Annotated[Path, Option(help="Where to write the page, such as report.html.")],
    by: Annotated[str | None, Option(help="Show prevalence by this column, such as year.")] = None,
    title: Annotated[str | None, Option(help="The page's heading.")] = None,
    show: Annotated[
        list[str] | None, Option(help="Print this column beside quoted documents. May be repeated.")
    ] = None,
) -> None:
    """Write one web page about a model, which works offline."""
    check_writable(out, model_file)
    html.write(model_files.load(model_file), out, by, title=title, show=show or ())
    note(f"Wrote {out}.")
