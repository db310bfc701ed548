"""The manual's commands and code, run as a reader would run them."""

import re
import shlex

import pandas as pd
import pytest
import typer

from tmlib import datasets
from tmlib.cli import app, main

pytestmark = pytest.mark.slow


def test_your_own_corpus_runs(pytestconfig, tmp_path, monkeypatch, capsys):
    page = (pytestconfig.rootpath / "chapters/own-corpus.md").read_text(encoding="utf-8")
    passages = datasets.state_of_the_union()[::10]  # a tenth keeps the test quick
    monkeypatch.setattr(datasets, "state_of_the_union", lambda: passages)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line)
            with pytest.raises(SystemExit) as stop:
                main(arguments)
            assert (program, stop.value.code) == ("tmlib", 0), line

    assert float(re.search(r"R squared +(\S+)", capsys.readouterr().out)[1]) > 0.7
    assert pd.read_csv("dates.csv")["year"].equals(pd.read_csv("new.csv")["year"])
    assert "government" not in names["tmlib"].load("model.npz").vocabulary_
    assert {path.stem for path in tmp_path.glob("*.html")} == {
        "report",
        "dating",
        "parties",
        "study",
    }
    assert pd.read_csv("parties.csv")["versus"].tolist() == ["Democratic"] * 20


def test_the_page_on_covariates_runs(pytestconfig, monkeypatch):
    page = (pytestconfig.rootpath / "chapters/covariates.md").read_text(encoding="utf-8")
    passages = datasets.state_of_the_union()[::20]
    monkeypatch.setattr(datasets, "state_of_the_union", lambda: passages)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["model"].clustered_by_ == ["president"]


def test_the_manual_names_every_option_and_no_other(pytestconfig):
    page = (pytestconfig.rootpath / "chapters/command-line.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands.values()
    parameters = [parameter for command in commands for parameter in command.params]
    options = {name for p in parameters for name in p.opts + p.secondary_opts if name[0] == "-"}
    assert set(re.findall(r"--[a-z][a-z-]*", page)) == options | {"--help"}
