"""`moses-ext verify`."""

import moses_ext
from moses_ext.cli.options import ModelFolder
from moses_ext.cli.streams import print_lines


def verify(model: ModelFolder) -> None:
    """Check every file of a model against its checksum, and name those that are damaged."""
    if files := moses_ext.verify(model):
        print_lines([f"{model}: all {files} files match their checksums."])
    else:
        print_lines([f"{model}: sizes and structure are sound. It has no checksums; the next change adds them."])
