"""Ctrl-C, SIGTERM and a closed terminal: a prompt exit that never catches a writer in mid-frame."""

import signal
import sys
import threading
from typing import Any

_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
    _SIGNALS.append(signal.SIGHUP)


class Interrupts:
    """Raises KeyboardInterrupt at once, or after `defer` at the next `check`."""

    def __init__(self) -> None:
        self.received = 0
        self._deferred = False
        for number in _SIGNALS:
            signal.signal(number, self._handle)
        sys.unraisablehook = self._unraisable

    def defer(self) -> None:
        self._deferred = True

    def check(self) -> None:
        if self.received:
            raise KeyboardInterrupt

    def ignore(self) -> None:
        """For the time that Python takes to shut down."""
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def _handle(self, number: int, _frame: Any) -> None:
        insisting = bool(self.received)
        self.received = number
        if insisting or not self._deferred:
            raise KeyboardInterrupt

    def _unraisable(self, problem: Any) -> None:
        """An interrupt that lands in a callback from numba's compiler is lost, so send it again."""
        if problem.exc_type is KeyboardInterrupt:
            threading.Timer(0.02, signal.raise_signal, [self.received]).start()
        elif not self.received:
            sys.__unraisablehook__(problem)
