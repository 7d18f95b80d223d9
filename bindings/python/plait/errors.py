"""The library's failures as exceptions, and its messages as records of the logger "plait"."""

import logging


class Error(Exception):
    """The base of every failure that plait reports."""


class ModelError(Error, ValueError):
    """The file is no model, or a damaged one."""


class InputError(Error, ValueError):
    """The model cannot run on these types, shapes or values."""


class SettingError(Error, ValueError):
    """A setting has an unknown name or a bad value."""


class UnsupportedError(Error, NotImplementedError):
    """The model is valid, but no permitted backend implements some of it."""


class BackendError(Error, RuntimeError):
    """A plugin or its device cannot start, or has failed."""


class LimitError(Error, MemoryError):
    """Memory ran out, or the job is past a limit such as max_memory."""


class FileError(Error, OSError):
    """A file cannot be read."""


class CancelledError(Error, RuntimeError):
    """The run was cancelled, or passed its deadline."""


# In the order of plait_status.
_BY_STATUS = (
    *(Error, InputError, ModelError, InputError, SettingError, BackendError, UnsupportedError),
    *(BackendError, LimitError, LimitError, FileError, BackendError, CancelledError),
)
_LOG_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)


def error_for(status: int, message: str) -> Error:
    return (_BY_STATUS[status] if 0 <= status < len(_BY_STATUS) else Error)(message)


def log(level: int, message: str) -> None:
    logging.getLogger("plait").log(_LOG_LEVELS[level], "%s", message)
