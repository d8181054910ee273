"""The first start on a machine, when numba finds no cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click


@contextmanager
def compiling_notice() -> Iterator[None]:
    """Says why the block is slow, if it has to compile."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, _event: Any) -> None:
            if not self.given:
                self.given = True
                click.echo("olnt: compiling for this machine; later starts will be quick", err=True)

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
