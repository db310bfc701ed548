"""tmlib as a user installs it: away from the checkout, from a wheel or from a git URL."""

import inspect
import os
import pkgutil
import shutil
import subprocess
import sys

import pytest

import tmlib

pytestmark = pytest.mark.slow

# The dependencies come from the environment that runs the tests, so nothing is downloaded.
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]

FIT = """
import importlib.resources, sys
import tmlib, tmlib.datasets

passages = tmlib.datasets.state_of_the_union()
corpus = tmlib.Corpus.from_texts(passages["text"][:200])
model = tmlib.LDA(n_topics=3, n_iter=10, random_state=0, progress=False).fit(corpus)
assert model.doc_topic_.shape == (200, 3)
assert tmlib.__file__.startswith(sys.argv[1])
assert str(importlib.resources.files("tmlib.data")).startswith(sys.argv[1])
"""


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix() for path in files if "__pycache__" not in path.parts
    }


@pytest.fixture
def source(tmp_path, pytestconfig):
    """A copy of the project, so that building leaves nothing in the checkout."""
    folder = tmp_path / "source"
    for name in ["tmlib", "data"]:
        shutil.copytree(pytestconfig.rootpath / name, folder / name)
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"]:
        shutil.copy(pytestconfig.rootpath / name, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in [["init"], ["add", "."], ["commit", "--message", "Test"]]:
        run("git", *identity, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_installed_library_is_whole_loads_its_data_and_fits(requirement, source, tmp_path):
    target = tmp_path / "installed"
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", target, requirement(source))

    data = {f"data/{name}" for name in files_in(source / "data")}
    assert files_in(target / "tmlib") == files_in(source / "tmlib") | data
    environment = {**os.environ, "PYTHONPATH": str(target)}
    run(sys.executable, "-c", FIT, target, cwd=tmp_path, env=environment)


def imported_by(code):
    """The modules that a fresh interpreter holds after running some code."""
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


HELP = "from tmlib.cli import app, main; import typer; "
HELP += "[app([name, '--help'], standalone_mode=False) for name in typer.main.get_command(app)"
HELP += ".commands]; main(['--help'])"


@pytest.mark.parametrize("code", ["import tmlib", HELP])
def test_importing_the_package_or_asking_for_help_loads_no_numerical_library(code):
    loaded = imported_by(code)
    assert "tmlib" in loaded and not loaded & {"numpy", "pandas", "numba", "regex", "jinja2"}


def test_the_reference_loads_no_numba():
    loaded = imported_by(
        "import pkgutil, tmlib.reference as r; "
        "[__import__(m.name) for m in pkgutil.iter_modules(r.__path__, 'tmlib.reference.')]"
    )
    assert "tmlib.reference.slda" in loaded and "numba" not in loaded


def test_the_public_names_load_no_plotting_or_cluster_library():
    loaded = imported_by("from tmlib import *")
    assert "numba" in loaded
    assert not loaded & {"matplotlib", "seaborn", "dask", "distributed", "IPython"}
    assert "sklearn.cluster" not in loaded
    assert "tqdm.auto" not in loaded  # which warns in a notebook that lacks ipywidgets


def test_no_function_shares_its_name_with_a_module():
    modules = {module.name for module in pkgutil.iter_modules(tmlib.__path__)}
    assert all(inspect.ismodule(getattr(tmlib, name)) for name in modules & set(tmlib.__all__))
