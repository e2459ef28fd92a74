"""A user's command: its placeholders, its program, and the files that it names."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

PLACEHOLDERS = (
    *("input", "input_folder", "input_name"),
    *("output", "output_folder", "output_name"),
    "threads",
)
FETA_VARIABLES = ("t2w_image", "participants", "output_seg", "output_biom", "output_landm")
# `${name}` is the shell's, and `{{name}}` stands for `{name}` itself.
_PLACEHOLDER = re.compile(r"\{(\{[^\W\d]\w*\})\}|(?<!\$)\{([^\W\d]\w*)\}")
_SHELL_WORDS = {".", ":", "[[", "case", "cd", "eval", "exec", "export", "for", "if", "module"}
_SHELL_WORDS |= {"set", "source", "time", "trap", "ulimit", "umask", "unset", "until", "while"}


def placeholders_in(line: str) -> list[str]:
    return [name for _, name in _PLACEHOLDER.findall(line) if name]


def fill_in(line: str, values: Mapping[str, str]) -> str:
    """Put in values that no shell reads anything into, within whichever quotes they stand."""
    if unsafe := [value for value in values.values() if not is_plain(value)]:
        raise ValueError(f"'{unsafe[0]}' would not stay text in a command")
    return _PLACEHOLDER.sub(lambda found: found[1] or values[found[2]], line)


def is_plain(text: str) -> bool:
    return re.fullmatch(r"[\w./-]+", text, re.ASCII) is not None


def program_of(line: str) -> str | None:
    """The program that the line starts with, unless only a shell can tell."""
    word = next((word for word in _words(line) if not re.match(r"\w+=", word)), ":")
    return None if word in _SHELL_WORDS or re.search(r"[$`({*]", word) else _at_home(word)


def named_paths(line: str, folder: Path) -> list[Path]:
    """The files that the line names, and the folders that it names within its own.

    Files that the shell writes to are left out.
    """
    found, results = [], Path.cwd() / "results"
    for word in _possible_paths(line):
        path = Path(os.path.normpath(folder / _at_home(word)))
        is_inner = folder in path.parents and not results.is_relative_to(path)
        # Unlike Path's methods, these take a word that is too long for a name.
        if os.path.isfile(path) or (is_inner and os.path.isdir(path)):  # noqa: PTH112, PTH113
            found.append(path)
    return list(dict.fromkeys(found))


def _possible_paths(line: str) -> Iterator[str]:
    for before, word in pairwise(["", *_words(line)]):
        if not re.fullmatch(r"&?>[>|]?", before):
            word = re.sub(r"\$(PWD|\{PWD\})/", "", word)
            # As in --weights=a.pt, -v a:b, or the line of a second shell.
            yield from (word, *re.split(r"[=:,]", word), *re.split(r"[=:,\s]", word))
        if before == "-m":  # as in python -m tools.segment
            yield from (word.partition(".")[0], f"{word}.py")


def _words(line: str) -> list[str]:
    words = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        return list(words)
    except ValueError:  # a lone quote, as a comment may hold
        return line.split()


def _at_home(word: str) -> str:
    return os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
