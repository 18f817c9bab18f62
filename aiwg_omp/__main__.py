"""The process around the command line."""

import gc
import os
import sys


def run() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # File names go into receipts and headers, which must not depend on the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # `show` and `diff` print files, so no line ending may change on Windows.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Imports and plans make many small objects and few cycles, so looking for those rarely pays.
    gc.set_threshold(200_000)

    from aiwg_omp.cli import main  # after that setting, which speeds up imports

    # Every line is flushed as it is printed. Tearing the interpreter down would only take time.
    os._exit(main(sys.argv[1:]))


if __name__ == "__main__":
    run()
