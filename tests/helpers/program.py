"""Runs `moses-ext` inside the test's process, which saves the start of an interpreter for each command."""

import io
import logging
import os
import signal
import sys
import tempfile
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

from moses_ext.cli import main


def run(*arguments, stdin=b""):
    """The exit `status`, and the text of `out` and `err`."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with ExitStack() as stack:
        source = stack.enter_context(tempfile.TemporaryFile())
        source.write(stdin.encode() if isinstance(stdin, str) else stdin)
        source.seek(0)
        argv = ["moses-ext", *(str(a) if isinstance(a, int) else os.fspath(a) for a in arguments)]
        stack.enter_context(patch.multiple(sys, argv=argv, stdin=source, stdout=out, stderr=err))
        stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        for logger in map(logging.getLogger, ("moses_ext", "sentctx", "tuning")):
            stack.callback(logger.setLevel, logger.level)
            stack.enter_context(patch.multiple(logger, handlers=[], propagate=True))
        try:
            main()
        except SystemExit as ended:
            status = ended.code
    return SimpleNamespace(status=status, out=out.buffer.getvalue().decode(), err=err.buffer.getvalue().decode())


def output(*arguments, stdin=b""):
    done = run(*arguments, stdin=stdin)
    assert done.status == 0, done.err
    return done.out


def refusal(*arguments, stdin=b""):
    """The one line with which the command gave up."""
    done = run(*arguments, stdin=stdin)
    assert done.status == 1, done.err
    message = done.err.splitlines()[-1]
    assert message.startswith("Error: ")
    return message


def interrupt(*_, **__):
    """Stands in for a function, as if Ctrl-C were pressed when it is called."""
    raise KeyboardInterrupt
