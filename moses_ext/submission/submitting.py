"""`submit`: a model's translation of a WMT test set, with a description of the system."""

from functools import cache
from pathlib import Path

from moses_ext.decoders.base import DecoderOptions
from moses_ext.model.opening import Model
from moses_ext.submission.description import describe
from moses_ext.submission.writing import write_submission
from moses_ext.text.testsets import target_code
from moses_ext.translation.choice import Choice, make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.translator import translate_lines
from moses_ext.translation.words import reporting_unknown_words
from moses_ext.util.files import StrPath, check_output
from moses_ext.util.progress import log, track


def submit(
    model: StrPath,
    testset: StrPath,
    out: StrPath,
    *,
    team: str,
    options: DecoderOptions | None = None,
    tgt_lang: str | None = None,
    glossary: StrPath | None = None,
) -> Path:
    """Write the submission to `out`, and return the path of the description beside it.

    `tgt_lang`, such as sr_Latn_RS, chooses among the scripts or regions that the test set has for the model's target.
    """
    opened = Model(model)
    check_output(Path(out), *opened.system_files(), *([Path(glossary)] if glossary else []))

    @cache
    def system() -> tuple[Engine, Choice]:
        """Loaded only once the test set has passed its checks."""
        engine = Engine(opened, options or DecoderOptions())
        return engine, make_choice(engine, glossary=glossary)

    def translate(lines: list[str]) -> list[str]:
        results = reporting_unknown_words(translate_lines(*system(), lines, str(testset)))
        return [result.text for result in track(results, "Translating", len(lines))]

    description = write_submission(
        Path(testset),
        Path(out),
        team=team,
        src_lang=opened.src_lang,
        tgt_lang=target_code(opened.manifest.languages[1], tgt_lang),
        translate=translate,
        description=lambda: describe(*system()),
    )
    log.info("Wrote %s and %s.", out, description)
    return description
