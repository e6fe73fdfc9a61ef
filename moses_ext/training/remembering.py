"""Builds the parts that make a model a translation memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from moses_ext.memory.entries import MEMORY, Entry, save_entries
from moses_ext.memory.origins import ORIGINS, UNRECORDED, OriginList
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model


def add_entries(draft: Draft, entries: Sequence[Entry], earlier: Model | None = None) -> None:
    if entries:
        draft.add_part(MEMORY, partial(save_entries, entries, earlier.entries if earlier else None))


def add_origins(draft: Draft, origins: OriginList, earlier: Model | None = None) -> None:
    """One for each row of the index, after those of the `earlier` model."""
    if earlier:
        before = earlier.origins or OriginList.of_file(UNRECORDED, np.zeros(len(earlier.index)))
        origins = OriginList.joined([before, origins])
    draft.add_part(ORIGINS, origins.save)
