"""A model's reading and writing, as its corpus taught them."""

from collections.abc import Callable, Sequence
from functools import cached_property

from moses_ext.text.codec import Spelled
from moses_ext.text.escaping import unescape
from moses_ext.text.learned.accelerators import accelerator_of_input
from moses_ext.text.learned.breaks import breaker_version
from moses_ext.text.learned.gaps import set_gaps
from moses_ext.text.learned.lines import Kind, Line, Word
from moses_ext.text.learned.reading_rules import ReadingRules
from moses_ext.text.learned.scanning import INNER_SPACE, Extras, Scanner, clean
from moses_ext.text.learned.sentences import sentence_ranges
from moses_ext.text.learned.slots import ANY_LITERAL, CLASS_TOKENS
from moses_ext.text.learned.source import Choices, LearnedSource
from moses_ext.text.learned.spacing import Spacing
from moses_ext.text.learned.stand_ins import StandIns
from moses_ext.text.learned.writer import Writer
from moses_ext.text.limits import MAX_TRAINING_TOKENS
from moses_ext.util.progress import log


class LearnedCodec:
    """`vocabulary` is the source's. `is_stored` tells whether tokens are the source side of a training pair, or nearly.

    With `whole_lines`, only a line that is longer than any training sentence is cut into sentences.
    """

    def __init__(
        self,
        rules: ReadingRules,
        writer: Writer,
        vocabulary: Sequence[str],
        is_stored: Callable[[Sequence[str]], bool],
        whole_lines: bool,
    ) -> None:
        self.rules, self.writer = rules, writer
        self._is_stored, self._whole_lines = is_stored, whole_lines
        self._stand_ins = StandIns(vocabulary, self.rules.source.language)
        self._scanner = Scanner(rules.source, self._stand_ins.known)
        if self.rules.icu_version and self.rules.icu_version.split(".")[0] != breaker_version().split(".")[0]:
            log.warning(
                "The model's corpus was cut into words by ICU %s, and icu4py now has ICU %s. A few words may be cut "
                "otherwise, until you retrain.",
                self.rules.icu_version,
                breaker_version(),
            )

    def read(self, line: str, *, whole: bool = False) -> LearnedSource:
        text = clean(line.rstrip("\r\n"))
        return self._read("" if text.isspace() else text, whole, hash_counts=False)

    def _read(self, text: str, whole: bool, hash_counts: bool) -> LearnedSource:
        content = text.strip()
        before = text[: len(text) - len(text.lstrip())]
        after = text[len(before) + len(content) :]
        accelerator = accelerator_of_input(content, self._is_known)
        extras = Extras()
        line = self._scanner.scan(accelerator.plain_line if accelerator else content, extras, hash_counts)
        tokens = self._tokens(line)
        choices = {}
        for position in () if whole else line.kinds:
            if message := extras.messages.get(line.words[position]):
                branches = [self._read(branch, False, hash_counts or message.counts) for branch in message.branches]
                choices[position] = Choices(message, branches)
        ranges = self._sentences(line, tokens, whole)
        return LearnedSource(self.writer, line, tokens, ranges, (before, after), accelerator, extras.entities, choices)

    def _is_known(self, word: str) -> bool:
        return self._scanner.cutter.token_of(word) in self._stand_ins.known

    def _tokens(self, line: Line) -> list[str]:
        tokens = self.rules.slots.source_tokens(line)
        for position, word in enumerate(line.words):
            if position not in line.kinds:
                tokens[position] = self._stand_ins.token_for(word, tokens[position])
        return tokens

    def _sentences(self, line: Line, tokens: Sequence[str], whole: bool) -> list[range]:
        ranges = sentence_ranges(line, self.rules.source.ordinal_periods)
        if len(ranges) < 2:
            return ranges
        # The corpus's translation of a line need not part at the same places as its source.
        is_better_whole = self._is_stored(tokens) or (self._whole_lines and len(tokens) <= MAX_TRAINING_TOKENS)
        if whole or (is_better_whole and not any("\t" in gap for gap in line.gaps)):
            return [range(len(tokens))]
        return ranges

    def reference_tokens(self, reference: str, source: str) -> Sequence[str]:
        pair = self.rules.scanners.scan((source, reference))
        return self.rules.slots.reference_tokens(pair.source, pair.target)

    def spelling_of(self, reference: str, source: str) -> Sequence[Spelled]:
        line = self.rules.scanners.scan((source, reference)).target
        return list(map(Spelled, line.words, line.gaps))

    def write_number(self, number: str) -> str:
        return self.writer.numbers.write(number, self.writer.source_numbers)

    def learn(self, source_tokens: Sequence[str], spellings: dict[str, dict[str, int]]) -> None:
        self.writer.spelling.add_new_words(spellings)
        if not self._stand_ins.known.issuperset(source_tokens):
            self._stand_ins.known.update(source_tokens)
            self._scanner.cutter.forget_cuts()

    def standalone_tokens(self, line: str) -> Sequence[str]:
        source = self.read(line, whole=True)
        pairs = zip(source.line_tokens, source.line.tokens, strict=True)
        return [written if token in CLASS_TOKENS else token for token, written in pairs]

    def readable(self, tokens: Sequence[str], is_source: bool) -> list[str]:
        words = [Word(token, unescape(token).replace(INNER_SPACE, " "), kind=_kind_of(token)) for token in tokens]
        if is_source:
            set_gaps(words, self._source_spacing)
        else:
            self.writer.without_source(words)
        return [word.gap + word.text for word in words]

    @cached_property
    def _source_spacing(self) -> Spacing:
        return Spacing(self.rules.source.language, self.rules.source.clitics)


def _kind_of(token: str) -> Kind | None:
    if token == ANY_LITERAL:
        return Kind.LITERAL
    return Kind.NUMBER if token in CLASS_TOKENS or token.isdecimal() else None
