"""Turning a WMT test set into a submission in the same format."""

import gzip
import logging
import re
from collections.abc import Callable
from pathlib import Path

from moses_ext.errors import InputError, MosesExtError
from moses_ext.text.markup import one_line
from moses_ext.text.testsets import open_testset
from moses_ext.text.wmt.sgml import SgmlSet
from moses_ext.util.files import check_output, replacing, write_text

log = logging.getLogger("moses_ext")
_NOT_IN_XML = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff\ufffe\uffff]")


def write_submission(
    testset: Path,
    out: Path,
    *,
    team: str,
    src_lang: str,
    tgt_lang: str,
    translate: Callable[[list[str]], list[str]],
    description: str | Callable[[], str],
) -> Path:
    """Write the submission to `out`, and `description` beside it. Returns the description's path.

    All that can be checked is checked before `translate` is called, and the result is read back before it
    takes the place of `out`. `translate` takes and gives plain, unescaped lines, which may hold inline tags.
    A function given as `description` is called after it.
    """
    dataset = open_testset(testset)
    if isinstance(dataset, list):
        raise InputError(f"{testset} is not a WMT test set in SGML, XML or JSONL. For plain text use `translate`.")
    team = team.strip()
    if not team or not team.isprintable():
        raise InputError(f"{team!r} cannot be a team name. Give one line of printable text.")
    if isinstance(dataset, SgmlSet) and out.suffix.lower() == ".xml":
        raise InputError(f"{out}: the submission is SGML, which mteval misreads under this name. End it in .sgm.")
    sources = dataset.to_translate(src_lang, tgt_lang)
    if not sources:
        raise InputError(f"{testset} holds no segments to translate.")
    check_output(out, testset)

    translations = [one_line(_NOT_IN_XML.sub("", line)) for line in translate(sources)]
    if len(translations) != len(sources):
        raise MosesExtError(f"Got {len(translations)} translations for the {len(sources)} segments of {testset}.")
    if empty := sum(bool(source) and not text for source, text in zip(sources, translations, strict=True)):
        log.warning("%d of %d segments have an empty translation", empty, len(sources))

    content = dataset.wrap(translations, team, src_lang, tgt_lang)
    description_path = out.with_name(f"{out.name}.description.txt")
    with replacing(out) as temporary:
        temporary.write_bytes(gzip.compress(content, mtime=0) if out.suffix == ".gz" else content)
        written = open_testset(temporary)
        if not (
            isinstance(written, type(dataset)) and dataset.is_answered_by(written, translations, src_lang, tgt_lang)
        ):
            raise MosesExtError(f"The submission did not read back as it was translated, so {out} was not written.")
        text = description if isinstance(description, str) else description()
        write_text(description_path, text.rstrip("\n") + "\n")
    return description_path
