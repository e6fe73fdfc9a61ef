"""Extraction, scoring and search the slow and obvious way, sharing no code with the product."""

import math
from collections import Counter, defaultdict
from itertools import product


def parsed(rows):
    return [(f.split(), e.split(), {tuple(map(int, link.split("-"))) for link in a.split()}) for f, e, a in rows]


def spans(length, longest=10):
    return [(start, end) for start in range(length) for end in range(start + 1, min(length, start + longest) + 1)]


def occurrences(rows):
    """{(source phrase, target phrase): [(sentence, its links inside the pair, backward and forward orientation)]}"""
    found = defaultdict(list)
    for number, (source, target, links) in enumerate(parsed(rows)):
        corners = links | {(-1, -1), (len(source), len(target))}
        for (a, b), (s, t) in product(spans(len(source)), spans(len(target))):
            inside = frozenset((i - a, j - s) for i, j in links if a <= i < b and s <= j < t)
            if inside and all((a <= i < b) == (s <= j < t) for i, j in links):
                turns = [
                    {(True, False): 0, (False, True): 1}.get((straight in corners, crossed in corners), 2)
                    for straight, crossed in (((a - 1, s - 1), (b, s - 1)), ((b, t), (a - 1, t)))
                ]
                found[" ".join(source[a:b]), " ".join(target[s:t])].append((number, inside, turns))
    return found


def phrase_table(rows):
    """{pair: (Moses's four scores, its six reordering scores)}"""
    found, totals, words, word_totals = occurrences(rows), Counter(), Counter(), Counter()
    for source, target, links in parsed(rows):
        words.update((source[i], target[j]) for i, j in links)
        words.update((word, None) for i, word in enumerate(source) if all(i != link[0] for link in links))
        words.update((None, word) for j, word in enumerate(target) if all(j != link[1] for link in links))
    for side in (0, 1):
        for pair, own in found.items():
            totals[side, pair[side]] += len(own)
        for pair, count in words.items():
            word_totals[side, pair[side]] += count
    classes, discounts = Counter(map(len, found.values())), [0.01]
    for k in range(1, 9):
        discounts.append(max(discounts[-1], min(1, (k + 1) / k * (classes[k + 1] + 0.1) / (classes[k] + 0.1))))

    def lexical(pair, given):
        known, predicted = pair[given].split(), pair[1 - given].split()
        alignments = Counter(
            tuple(tuple(sorted(link[given] for link in links if link[1 - given] == j)) for j in range(len(predicted)))
            for _, links, _ in found[pair]
        )
        weight = 1
        for word, linked in zip(predicted, max(alignments, key=lambda own: (alignments[own], own)), strict=True):
            others = [known[i] for i in linked] or [None]
            counts = [words[(word, other) if given else (other, word)] / word_totals[given, other] for other in others]
            weight *= sum(counts) / len(others)
        return weight

    table = {}
    for pair, own in found.items():
        count = len(own) * (discounts[len(own)] if len(own) <= 8 else 1)
        scores = [score for side in (1, 0) for score in (count / totals[side, pair[side]], lexical(pair, side))]
        turns = [sum(turns[way] == turn for *_, turns in own) for way in (0, 1) for turn in range(3)]
        table[pair] = scores, [(count + 0.5) / (len(own) + 1.5) for count in turns]
    return table


class Arpa:
    def __init__(self, path):
        rows = (line.split("\t") for line in path.read_text().splitlines() if "\t" in line)
        self.entries = {tuple(words.split()): (float(p), float(*backoff)) for p, words, *backoff in rows}

    def log10(self, ngram):
        if ngram in self.entries:
            return self.entries[ngram][0]
        return self.entries.get(ngram[:-1], (0, 0))[1] + self.log10(ngram[1:])

    def score(self, words):
        known = ("<s>", *(word if (word,) in self.entries else "<unk>" for word in words), "</s>")
        return math.log(10) * sum(self.log10(known[: end + 1]) for end in range(1, len(known)))


def _added(*parts):
    total = Counter()
    for part in parts:
        total.update(part)
    return total


def _own_features(target, scores):
    table = {f"TranslationModel0_{i}": math.log(score) for i, score in enumerate(scores)}
    return {**table, "PhrasePenalty0": 1, "WordPenalty0": -sum(not word.startswith("[X") for word in target)}


def _unknown(word, drop):
    target = [word] if not drop or any(map(str.isdigit, word)) else []
    return target, {**_own_features(target, []), "UnknownWordPenalty0": -100}


def phrase_derivations(words, table, lm, distortion_limit, drop_unknown=False):
    """Every (text, features). `table` is as `phrase_table` gives it."""
    options = defaultdict(list)
    for start, end in spans(len(words)):
        for (source, target), (scores, turns) in table.items():
            if source.split() == words[start:end]:
                options[start, end].append((target.split(), _own_features(target.split(), scores), turns))
        if end == start + 1 and not options[start, end]:
            options[start, end].append((*_unknown(words[start], drop_unknown), [1] * 6))

    def extend(left, text, features, last_start, last_end, last_turns):
        if not left:
            yield " ".join(text), _added(features, {"LM0": lm.score(text)})
        for (start, end), own in options.items():
            if not left.issuperset(range(start, end)):
                continue
            jump, way_back = abs(start - last_end), end - min(left) if start > min(left) else 0
            if 0 <= distortion_limit < max(jump, way_back):
                continue
            turn = 0 if start == last_end else 1 if end == last_start else 2
            for target, values, turns in own:
                order = {
                    "Distortion0": -jump,
                    f"LexicalReordering0_{turn}": math.log(turns[turn]),
                    f"LexicalReordering0_{3 + turn}": math.log(last_turns[3 + turn]),
                }
                rest = left - set(range(start, end))
                yield from extend(rest, text + target, _added(features, values, order), start, end, turns)

    return list(extend(set(range(len(words))), [], {}, None, 0, [1] * 6))


def chart_derivations(words, rules, lm, max_span, drop_unknown=False):
    """Every (text, features). `rules` is {(source, target): scores}, with gaps written [X1] and [X2]."""

    def matches(pattern, start, end):
        if not pattern or start == end:
            yield from [{}] if not pattern and start == end else []
        elif pattern[0].startswith("[X"):
            for middle in range(start + 1, end + 1):
                yield from ({pattern[0]: (start, middle), **rest} for rest in matches(pattern[1:], middle, end))
        elif pattern[0] == words[start]:
            yield from matches(pattern[1:], start + 1, end)

    cells = defaultdict(list)
    for start, end in sorted(spans(len(words), max_span), key=lambda span: span[1] - span[0]):
        for (source, target), scores in rules.items():
            for gaps in matches(source.split(), start, end):
                for children in product(*(cells[span] for span in gaps.values())):
                    filled = {gap: text for gap, (text, _) in zip(gaps, children, strict=True)}
                    text = [word for symbol in target.split() for word in filled.get(symbol, [symbol])]
                    own = _own_features(target.split(), scores)
                    cells[start, end].append((text, _added(own, *(features for _, features in children))))
        if end == start + 1 and not cells[start, end]:
            cells[start, end].append(_unknown(words[start], drop_unknown))

    glue = {"PhrasePenalty0": 1, "TranslationModel1": math.log(2.718)}
    prefixes = [[([], {"PhrasePenalty0": 2, "WordPenalty0": -2})]]  # <s> and </s> are rules and words too
    for end in range(1, len(words) + 1):
        joins = (join for start in range(end) for join in product(prefixes[start], cells[start, end]))
        prefixes.append([(left[0] + right[0], _added(left[1], right[1], glue)) for left, right in joins])
    return [(" ".join(text), _added(features, {"LM0": lm.score(text)})) for text, features in prefixes[-1]]


def mbr(hypotheses, totals, scale):
    """Each hypothesis's expected loss."""

    def bleu(words, reference):
        score = math.exp(min(0, 1 - len(reference) / len(words)))
        for n in range(1, 5):
            ours, theirs = (Counter(tuple(w[i : i + n]) for i in range(len(w) - n + 1)) for w in (words, reference))
            score *= (((ours & theirs).total() + (n > 1)) / (ours.total() + (n > 1))) ** 0.25
        return score

    weights = [math.exp(scale * (total - max(totals))) for total in totals]
    return [
        sum(w * (1 - bleu(h.split(), r.split())) for r, w in zip(hypotheses, weights, strict=True)) / sum(weights)
        for h in hypotheses
    ]
