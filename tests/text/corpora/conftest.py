import pytest

from moses_ext.text.corpus import read_corpus


@pytest.fixture
def read(tmp_path):
    """The pairs of a file with this name and content."""

    def read(name, content, src_lang="en", tgt_lang="de"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(zip(*read_corpus(tmp_path / name, src_lang, tgt_lang), strict=True))

    return read
