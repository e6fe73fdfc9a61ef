"""What a tuning's checkpoints are keyed on."""

from importlib.metadata import version

from moses_ext.training.dev_sets import DevSet
from moses_ext.translation.engine import Engine
from moses_ext.util.checksums import fingerprint


def checkpoint_key(engine: Engine, dev: DevSet) -> str:
    """All that shapes the lists, besides the settings and weights that `tuning` knows of."""
    manifest = engine.model.manifest
    return fingerprint(
        version("moses-ext"),
        {role: manifest.part(role).content() for role in manifest.parts},
        [manifest.context, manifest.context_features],
        [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in engine.model.system_files()],
        engine.system.ini.text(),
        engine.decoder_identity,
        dev.sentences,
    )
