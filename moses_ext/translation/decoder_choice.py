"""Opens the decoder that the options name."""

from moses_ext.decoders.base import Decoder, DecoderOptions, System
from moses_ext.decoders.embedded import EmbeddedDecoder
from moses_ext.model.opening import Model
from moses_ext.util.ownership import WORK


def open_decoder(model: Model, system: System, options: DecoderOptions) -> Decoder:
    if options.decoder == "embedded":
        return EmbeddedDecoder(system, threads=1)
    from moses_ext.decoders.moses.decoder import MosesDecoder

    return MosesDecoder(system, options, model.absolute_folder / WORK / "moses", model.manifest.parts.get("lm"))
