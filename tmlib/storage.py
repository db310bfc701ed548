"""Open saved models. The manual's page on model files describes the format."""

import os
from typing import Any

# Defining a family registers it.
import tmlib.families.admixture.model
import tmlib.families.hdp.model
import tmlib.families.labeled.model
import tmlib.families.lda
import tmlib.families.mmsb.model
import tmlib.families.slda.classifier
import tmlib.families.slda.regressor
import tmlib.families.variational  # noqa: F401
from tmlib.models import archive, saving
from tmlib.models.base import Model
from tmlib.models.registry import UnknownKind


def load(path: str | os.PathLike[str]) -> Any:
    """Open a file written by a model's `save`, in this or any earlier release.

    A model of a class of your own opens once that class has been defined or imported. Nothing in
    the file is executed. One that is not a whole model file raises ValueError.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    model
        Of the class that was saved, and fitted.

    Examples
    --------
    >>> from tmlib import LDA, load, synthetic
    >>> LDA(10, n_iter=20).fit(synthetic.bars(100).counts).save("bars.npz")
    >>> load("bars.npz").resume(10).n_iter_
    30
    """
    tree = archive.read(path)
    if not isinstance(tree, dict) or tree.get("format") != saving.FORMAT:
        raise ValueError(f"{path} is not a tmlib model file.")
    if tree.get("version") not in range(1, saving.VERSION + 1):
        raise ValueError(
            f"{path} is in format version {tree.get('version')}, from a newer tmlib than this one "
            f"(version {saving.VERSION}): upgrade to open it."
        )
    try:
        kind = Model.named(tree["model"])
        saving.upgrade(tree)
        model = kind(**tree["settings"])
        model._restore(tree)
    except UnknownKind as error:
        raise ValueError(
            f"{path} needs the class {str(error).removeprefix('user.')}. If it is your own, define "
            "or import it first. If it is from a newer tmlib than this one, upgrade to open it."
        ) from None
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from error
    return model
