"""Ask the person at the terminal for one key, or for one line."""

import os
import sys
import termios
import tty
from collections.abc import Mapping

import click

_END_OF_INPUT = ("", "\x04")


def choose(question: str, meanings: Mapping[str, str]) -> str | None:
    """Return the meaning of the first known key that is pressed, or None at the end of input.

    What was typed before the question appeared is dropped, so a key answers only what was seen.
    `click.getchar` would drop it after the question, and with it a quick answer.
    """
    terminal = sys.stdin.fileno()
    earlier = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSAFLUSH)
        click.echo(f"\n{question} ", nl=False, err=True)
        # An arrow key or a paste comes as several bytes at once, and is no choice.
        while (key := os.read(terminal, 4096).decode(errors="replace")) not in _END_OF_INPUT:
            if meaning := meanings.get(key.strip().lower()):
                click.echo(meaning, err=True)
                return meaning
        return None
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, earlier)


def read_line(question: str) -> str | None:
    """Return a typed line without the space around it, or None at the end of input."""
    click.echo(f"{question} ", nl=False, err=True)
    line = sys.stdin.readline()
    return line.strip() if line else None
