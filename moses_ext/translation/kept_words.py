"""How the words that a repair keeps are written: as in the stored pair."""

from collections.abc import Sequence

from moses_ext.memory.matches import Match
from moses_ext.memory.repair import Piece
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.codec import Spelled
from moses_ext.text.learned.corpus import Pair
from moses_ext.text.learned.slots import CLASS_TOKENS


def is_written_alike(model: Model, table: SentenceTable, match: Match) -> bool:
    """For a match with the sentence's tokens. Case may be all that tells the verb "Open" from the state "open"."""
    stored = _scanned(model, match)
    if not stored:
        return True
    words = zip(table.tokens, table.written, stored.source.words, strict=False)
    return all(new == old or token in CLASS_TOKENS for token, new, old in words)


def spelled_as_stored(model: Model, table: SentenceTable, pieces: Sequence[Piece], match: Match) -> dict[int, Spelled]:
    """A word that has come to the start, or left it, gets the model's case."""
    stored = _scanned(model, match)
    if not (stored and table.written) or _case(table.written) != _case(stored.source.words):
        return {}
    spelled, before = {}, None
    for place, kept_from in enumerate(piece.kept_from for piece in pieces):
        if kept_from is not None:
            text = stored.target.words[kept_from] if (place == 0) == (kept_from == 0) else None
            spelled[place] = Spelled(text, stored.target.gaps[kept_from] if before == kept_from - 1 else None)
        before = kept_from
    return spelled


def _scanned(model: Model, match: Match) -> Pair | None:
    """None for a model that keeps only tokens, and for a back-translated pair, whose text may be cut otherwise."""
    written = model.pairs.written(match.row)
    stored = model.reading_rules.scanners.scan(written) if written else None
    if not stored or (len(stored.source.words), len(stored.target.words)) != tuple(map(len, match.pair[:2])):
        return None
    return stored


def _case(words: Sequence[str]) -> tuple[bool, bool]:
    """Whether a sentence starts with a capital, and whether it has nothing else."""
    return words[0][:1].isupper(), "".join(words).isupper()
