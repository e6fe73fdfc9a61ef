import random

import numpy as np
import pytest

from moses_ext.translation.features import compare_entries
from tuning.mbr import MBR_SIZE, pairwise_bleu


@pytest.mark.parametrize("entries", [1, 30, MBR_SIZE + 20])
def test_entries_compare_as_they_do_in_tuning(entries):
    chance = random.Random(entries)
    hypotheses = [" ".join(chance.choices("aaabbcdéfgh", k=chance.randrange(12))) for _ in range(entries)]
    np.testing.assert_allclose(compare_entries(hypotheses), pairwise_bleu(hypotheses), atol=1e-6)
