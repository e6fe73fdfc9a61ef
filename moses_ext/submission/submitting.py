"""`submit`: a model's translation of a WMT test set, with a description of the system."""

from pathlib import Path

from moses_ext.decoders.base import DecoderOptions
from moses_ext.model.opening import Model
from moses_ext.submission.writing import write_submission
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.translator import translate_lines
from moses_ext.util.files import StrPath, check_output
from moses_ext.util.progress import log, track

_ENCODERS = {"lsi": "latent semantic indexing", "dae": "a deep autoencoder", "tfidf": "TF-IDF"}
_CONTEXT_FEATURES = {"cosine": "the largest cosine", "weighted": "a similarity-weighted p(e|f)"}
_DECODERS = {"embedded": "the decoder embedded in moses-ext", "moses": "Moses", "docker": "Moses"}


def submit(model: StrPath, testset: StrPath, out: StrPath, *, team: str, options: DecoderOptions | None = None) -> Path:
    """Write the submission to `out`, and return the path of the description beside it."""
    opened, options = Model(model), options or DecoderOptions()
    check_output(Path(out), *opened.system_files())

    def translate(lines: list[str]) -> list[str]:
        engine = Engine(opened, options)
        results = translate_lines(engine, make_choice(engine), lines, str(testset))
        return [result.text for result in track(results, "Translating", len(lines))]

    description = write_submission(
        Path(testset),
        Path(out),
        team=team,
        src_lang=opened.src_lang,
        tgt_lang=opened.tgt_lang,
        translate=translate,
        description=describe(opened, options),
    )
    log.info("Wrote %s and %s.", out, description)
    return description


def describe(model: Model, options: DecoderOptions) -> str:
    manifest, system = model.manifest, model.system(options.flags)
    kind = "hierarchical" if system.ini.hierarchical else "phrase-based"
    corpus = f", trained on {len(model.index):,} sentence pairs" if model.has("index") else ""
    sentences = [
        f"A {kind} system for {model.src_lang}-{model.tgt_lang}{corpus}, decoded with {_DECODERS[options.decoder]}."
    ]
    if model.language_model:
        mixed = "" if manifest.lm_weight is None else ", interpolated with one of monolingual text"
        sentences.append(f"It has a {model.language_model.order}-gram language model{mixed}.")
    if manifest.context:
        features = " and ".join(_CONTEXT_FEATURES[name] for name in manifest.context_features)
        encoders = " and ".join(_ENCODERS.get(kind, kind.removeprefix("st:")) for kind in manifest.context)
        sentences.append(
            "Each input sentence has its own table, whose pairs are scored by how like the input their training "
            f"sentences are (Costa-jussà et al. 2014): {features}, under {encoders}."
        )
    if system.ini.switch("drop-unknown"):
        sentences.append("Unknown words are dropped.")
    if not (manifest.tuned and model.scorer):
        return " ".join([*sentences, "Its weights were not tuned with moses-ext."])

    scorer = manifest.tuned.settings["scorer"]
    role = "ranks hypotheses in the search" if model.scorer.in_search else f"reranks {manifest.tuned.nbest}-best lists"
    if scorer == "mert":
        sentences.append("Its weights are tuned with MERT.")
    elif scorer == "linear":
        sentences.append(f"A linear scorer {role}.")
    else:
        sentences.append(f"A small network ({scorer}; Huang et al. 2015) {role}.")
    if neural := sum(name.startswith("Neural") for name in manifest.tuned.features):
        sentences.append(
            f"The scores of {neural} neural translation model(s), trained on the same corpus, are features."
        )
    if model.scorer.mbr:
        sentences.append("The output is chosen by minimum Bayes risk.")
    return " ".join([*sentences, f"BLEU on the tokenised development set is {manifest.tuned.dev_bleu:.2f}."])
