"""Open saved models. The manual's page on model files describes the format."""

import os
from typing import Any

from tmlib.families.admixture.model import Admixture
from tmlib.families.hdp.model import HDP
from tmlib.families.labeled.model import LabeledLDA
from tmlib.families.lda import LDA
from tmlib.families.mmsb.model import MMSB
from tmlib.families.slda.classifier import SLDAClassifier
from tmlib.families.slda.regressor import SLDA
from tmlib.families.variational import VariationalLDA
from tmlib.models import archive, saving

_KINDS = LDA, SLDA, SLDAClassifier, LabeledLDA, VariationalLDA, Admixture, MMSB, HDP
_MODELS: dict[Any, Any] = {kind.__name__: kind for kind in _KINDS}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a file written by a model's `save`, in this or any earlier release.

    Nothing in the file is executed. One that is not a whole model file raises ValueError.
    """
    tree = archive.read(path)
    if not isinstance(tree, dict) or tree.get("format") != saving.FORMAT:
        raise ValueError(f"{path} is not a tmlib model file.")
    if tree.get("version") not in range(1, saving.VERSION + 1) or tree.get("model") not in _MODELS:
        raise ValueError(
            f"{path} holds a model of kind {tree.get('model')} in format version "
            f"{tree.get('version')}, from a newer tmlib than this one (version {saving.VERSION}): "
            "upgrade to open it."
        )
    try:
        saving.upgrade(tree)
        model = _MODELS[tree["model"]](**tree["settings"])
        model._restore(tree)
        model._check_edits()
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from error
    return model
