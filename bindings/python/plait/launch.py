"""Running a Python program with plait's aliases, as `python -m plait.litert app.py` does."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from plait.aliases import ALIASES

_USAGE = """\
usage: python -m {module} (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]

Runs a program as `python` would. In it and in its children, these modules mean plait's:
{aliases}"""


def launch(module: str) -> NoReturn:
    """Replaces this process, which is `python -m module`, with Python on the other arguments."""
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        usage = _USAGE.format(module=module, aliases="\n".join(f"  {name}" for name in ALIASES))
        print(usage, file=sys.stdout if arguments else sys.stderr)
        sys.exit(0 if arguments else 2)
    if sys.flags.ignore_environment or sys.flags.no_site:
        sys.exit(f"{module}: with -E, -I or -S, call plait.install_aliases() in the program")
    before = sys.orig_argv[1 : -len(arguments)]
    flags = before[:-2] if before[-2:] == ["-m", module] else []
    folders = [str(Path(__file__).absolute().with_name("startup")), os.environ.get("PYTHONPATH")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}
    os.execve(sys.executable, [sys.executable, *flags, *arguments], environment)
