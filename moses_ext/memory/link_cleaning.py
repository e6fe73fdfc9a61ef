"""One pair's word links, corrected by what the whole corpus says of its words. A repair goes wrong at any bad link."""

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.pairs import AlignedPair
from moses_ext.text.escaping import is_mark


def with_cleaned_links(pair: AlignedPair, index: CorpusIndex) -> AlignedPair:
    source, target, links = pair
    alike = [(given, written) for given, written in links if is_mark(source[given]) == is_mark(target[written])]
    return AlignedPair(source, target, index.scorer.corrected_links(source, target, alike))
