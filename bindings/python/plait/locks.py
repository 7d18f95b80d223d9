"""Locks that a fork waits for, so that no child inherits a session in the middle of a call."""

import os
import threading
import weakref

_all: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()
_all_guard = threading.Lock()
_held: list[threading.Lock] = []


def new_lock() -> threading.Lock:
    lock = threading.Lock()
    with _all_guard:
        _all.add(lock)
    return lock


def _acquire(lock: threading.Lock) -> None:
    lock.acquire()
    _held.append(lock)


def _acquire_all() -> None:
    _acquire(_all_guard)
    for lock in list(_all):
        _acquire(lock)


def _release_all() -> None:
    for _ in range(len(_held)):
        _held.pop().release()


os.register_at_fork(before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all)
