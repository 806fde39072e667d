"""The command line. Bad input gets one message on standard error, and exit status 2."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pydantic import ValidationError

from ..notes import InputError, first_problem
from .arguments import parser

# Each is imported only when it is called for, since its libraries take time to load.
_MODULES = {
    **dict.fromkeys(["inspect", "fit", "table"], ".commands"),
    **dict.fromkeys(["predict", "score"], ".new_rows"),
    "forecast": ".forecasting",
}


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # an old console cannot show every column name
    try:
        args = parser().parse_args(argv)
        if args.command is None:
            from .serve import serve

            return serve(args.host, args.port)
        getattr(import_module(_MODULES[args.command], __name__), args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # whoever was reading, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        print(f"fitboard: {error}", file=sys.stderr)
        return 2
    except ValidationError as error:
        print(f"fitboard: an option is not valid ({first_problem(error)}).", file=sys.stderr)
        return 2
    return 0
