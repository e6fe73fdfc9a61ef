import pytest
from teaching import teach

import moses_ext
from moses_ext import DecoderOptions, InputError, TrainingSettings
from moses_ext.neural import pretrained
from moses_ext.submission.description import describe
from moses_ext.training import parts, settings
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from tuning import TuningSettings

PAIRS = [(f"Move {n} boxes to {n + 7}.", f"Bring {n} Kisten nach {n + 7}.") for n in range(20, 40)] + [
    ("They come.", "Sie kommen.")
]
HUB_MODEL = "google-t5/t5-small"


def swapping(self, text):
    """Stands for a model that names the second number first, and whose first choice loses one."""
    first, second = (word.strip(".") for word in text.split() if word[0].isdigit())
    return {f"Nach {second} kommen Kisten.": -0.1, f"Nach {second} kommen {first} Kisten.": -0.2}


def test_its_translations_join_the_lists_with_their_numbers_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "require_library", lambda: None)
    monkeypatch.setattr(
        parts, "store_pretrained", lambda name, _, folder: (folder / "moses-ext.json").write_text('{"name": "own/m"}')
    )
    monkeypatch.setattr(pretrained.Pretrained, "translate", swapping)
    model = moses_ext.add_neural(teach(tmp_path, "en de", PAIRS), TrainingSettings(pretrained="own/m"))
    (tmp_path / "dev.en").write_text("".join(f"Move {n} boxes to {n + 9}.\n" for n in range(50, 80)))
    (tmp_path / "dev.de").write_text("".join(f"Nach {n + 9} kommen {n} Kisten.\n" for n in range(50, 80)))
    moses_ext.tune(model, tmp_path / "dev.en", tmp_path / "dev.de", TuningSettings("linear", iterations=1, nbest=5))

    assert moses_ext.translate(model, ["Move 91 boxes to 17."]) == ["Nach 17 kommen 91 Kisten."]
    entries = moses_ext.explain(model, "Move 91 boxes to 17.", top=20).entries
    assert [entry.text for entry in entries if "pretrained model" in entry.origins] == ["Nach 17 kommen 91 Kisten."]
    engine = Engine(moses_ext.Model(model), DecoderOptions())
    assert "unconstrained: the pretrained model own/m" in describe(engine, make_choice(engine))


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install transformers"):
        TrainingSettings(pretrained=HUB_MODEL)


def test_a_model_of_the_hub_is_copied_and_translates(tmp_path):
    pytest.importorskip("transformers", reason="the optional transformers is not installed")
    with pytest.raises(InputError, match="Cannot load"):
        pretrained.store_pretrained(str(tmp_path), ("en", "de"), tmp_path)
    try:
        pretrained.store_pretrained(HUB_MODEL, ("en", "de"), tmp_path)
    except InputError as error:
        pytest.skip(f"the model is not available: {error}")
    assert "Das Haus ist wunderbar." in pretrained.Pretrained(tmp_path).translate("The house is wonderful.")
    with pytest.raises(InputError, match="but not en to hi"):
        pretrained.store_pretrained(str(tmp_path), ("en", "hi"), tmp_path)


def test_a_multilingual_model_is_told_its_languages(tmp_path):
    library = pytest.importorskip("transformers", reason="the optional transformers is not installed")
    tokenizer = library.NllbTokenizer()
    sizes = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    heads = {"encoder_attention_heads": 1, "decoder_attention_heads": 1}
    network = library.M2M100ForConditionalGeneration(library.M2M100Config(vocab_size=len(tokenizer), **sizes, **heads))
    for part in (tokenizer, network):
        part.save_pretrained(tmp_path / "given")
    with pytest.raises(InputError, match="no token such as de_DE or deu_Latn for shp"):
        pretrained.store_pretrained(str(tmp_path / "given"), ("es", "shp"), tmp_path / "copy")
    pretrained.store_pretrained(str(tmp_path / "given"), ("en", "hi"), tmp_path / "copy")
    stored = pretrained.Pretrained(tmp_path / "copy")
    assert stored.usage.language_tokens == ["eng_Latn", "hin_Deva"]
    assert stored.translate("a")
