"""Makes `input` print its prompt on stdout, as it does through a pipe.

On a terminal Python sends it to stderr, which a student cannot see and a session keeps apart.
"""

import builtins
import sys

_read_line = builtins.input


def _input(prompt: object = "", /) -> str:
    sys.stdout.write(str(prompt))
    sys.stdout.flush()
    return _read_line()


builtins.input = _input
