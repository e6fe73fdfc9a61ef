"""Models that are taught a few pairs, for tests of how text is read and written."""

import moses_ext
from moses_ext.ini.xml_input import XmlInput
from moses_ext.model.editing import editing
from moses_ext.training.adapting import adapt_to_references
from moses_ext.training.dev_sets import DevFiles

SETTINGS = moses_ext.TrainingSettings(context="none", lm_order=3)


def teach(folder, languages, pairs, settings=SETTINGS, links=None):
    """`links`, if given, has a line for each pair."""
    source_language, target_language = languages.split()
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    if links:
        (folder / "links").write_text("\n".join(links) + "\n")
    return moses_ext.train(
        folder / "model",
        src_lang=source_language,
        tgt_lang=target_language,
        src=folder / "source",
        tgt=folder / "target",
        alignment=folder / "links" if links else None,
        settings=settings,
        threads=1,
    )


def adapted(model, source, reference):
    """The model and the dev set after the first stage of tuning, which changes no weight."""
    dev = DevFiles(source, reference).read(model, XmlInput.of(model.system(()).ini))
    with editing(model.folder) as draft:
        dev = adapt_to_references(draft, dev)
    return moses_ext.Model(model), dev


def translated(model, *lines, options=None):
    results = moses_ext.translate(model, lines, options or moses_ext.DecoderOptions(threads=1))
    return results[0] if len(lines) == 1 else results
