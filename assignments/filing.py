"""Tell from a file's name, and from the roster, whose it is."""

import re
import unicodedata
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from assignments import sources
from assignments.tables import read_table

# Full name_123_assignsubmission_file, where the number holds for one assignment only.
MOODLE = re.compile(r"(.+?)(?:_(\d+))?_assignsubmission_")
# Title_username_attempt_date_file. The word "attempt" may be translated.
BLACKBOARD = re.compile(r"(.+?_.+?)_[^\W\d_]+_\d{4}(?:-\d\d){5}(?P<rest>.*)")
# name_LATE_user_file_name, or LATE_anon_code_file_name, and LATE only if it is.
CANVAS = re.compile(
    r"(?:(?:LATE_)?(?=anon_\w{5}_)|[^\W_]*(?:_[^\W\d_]+)*_)"
    r"(anon_\w{5}|\d+)_(?:\d+_|text\.html|link\.html)"
)
# Blackboard's receipt says these unless the student typed something.
NOTHING_TYPED = ("There is no student submission text", "There are no student comments")


class Filing(NamedTuple):
    """The name that work is filed under, and the system, if any, that filed it."""

    name: str
    system: str = ""
    number: str = ""  # Moodle's
    guessed: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.name}_{self.number}" if self.number else self.name


def fold(name: str) -> str:
    """Spell an id without regard to case, spacing or how a file system stores accents."""
    return unicodedata.normalize("NFC", " ".join(name.casefold().split()))


class Roster:
    """The students of a class, and the names that their work is filed under."""

    def __init__(self, path: Path | None = None) -> None:
        rows = read_table(path, ["filed_as", "student"]) if path else []
        if path and not rows:
            raise ValueError(f"{path} lists no students.")
        for row in rows:
            if not row["student"]:
                raise ValueError(f"{path}: no student is given for {row['filed_as']!r}.")
            for cell in (row["filed_as"], row["student"]):
                if re.fullmatch(r"\d[.,]\d+E\+\d+", cell):
                    raise ValueError(f"{path}: {cell} has been rounded. Keep the ids as text.")
        self.students = sorted({row["student"] for row in rows})
        self.filed = [(fold(row["filed_as"]), row["student"]) for row in rows]

    def find(self, filing: Filing) -> set[str]:
        """Return every student whom this filing could mean."""
        found = {student for name, student in self.filed if name == fold(filing.full_name)}
        if filing.system == "Moodle" and not found:
            names = ((re.sub(r"_\d+$", "", name), student) for name, student in self.filed)
            found = {student for name, student in names if name == fold(filing.name)}
        if filing.system in ("", "Blackboard") and not found:
            found = {student for student in self.students if fold(student) == fold(filing.name)}
        return found


def file_under(folder: Path, paths: list[Path], roster: Roster) -> dict[Filing, list[Path]]:
    """Group the files of a download by whose they are."""
    names = {path: path.relative_to(folder) for path in paths}
    # Unzipping may have put the whole download in a folder of its own.
    top, *others = {name.parts[0] for name in names.values()}
    if not others and not MOODLE.match(top):
        inner = {path: Path(*name.parts[1:]) for path, name in names.items()}
        for pattern in (MOODLE, BLACKBOARD, CANVAS):
            if all(pattern.match(str(name)) for name in inner.values()):
                names = inner
    usernames = _blackboard_usernames(names, roster)
    groups: dict[Filing, list[Path]] = {}
    for path, name in names.items():
        groups.setdefault(_filing(name, path.is_dir(), usernames), []).append(path)
    return groups


def is_bare_receipt(path: Path) -> bool:
    """Whether this is one of Blackboard's receipts, with nothing typed in it by the student."""
    return all(sentence in _receipt(path) for sentence in NOTHING_TYPED)


def _filing(path: Path, is_folder: bool, usernames: dict[str, Filing]) -> Filing:
    top = path.parts[0]
    if match := MOODLE.match(top):
        return Filing(match[1], "Moodle", match[2] or "")
    if match := BLACKBOARD.match(top):
        return usernames[match[1]]
    if match := CANVAS.match(top):
        return Filing(match[1], "Canvas")
    if is_folder or len(path.parts) > 1:
        return Filing(top)
    assignment = "|".join(map(re.escape, sources.names()))
    return Filing(re.sub(rf"[-_ ]*(?:{assignment})[-_ ]*", "", path.stem) or path.stem)


def _blackboard_usernames(paths: dict[Path, Path], roster: Roster) -> dict[str, Filing]:
    """Split each "Title_username", though either part may hold underscores of its own."""
    stems = {match[1] for name in paths.values() if (match := BLACKBOARD.match(name.parts[0]))}
    titles = set()
    for path in paths:
        # A receipt begins "Name: Full name (username)".
        if stated := re.match(r".*\((.+)\)", _receipt(path)):
            title, is_there, _ = path.name.rpartition(f"_{stated[1]}_")
            titles |= {title + "_"} if is_there else set()
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*stems, strict=False))
    shared = "".join(letters[0] for letters in alike).rpartition("_")[0]

    def split(stem: str) -> Filing:
        if known := [title for title in titles if stem.startswith(title)]:
            return Filing(stem.removeprefix(max(known, key=len)), "Blackboard")
        names = [stem[end + 1 :] for end, letter in enumerate(stem) if letter == "_"]
        guess = stem[len(shared) + 1 :] if shared else names[0]
        for name in names[: names.index(guess) + 1]:
            if roster.find(Filing(name, "Blackboard")):
                return Filing(name, "Blackboard")
        return Filing(guess, "Blackboard", guessed=guess != names[0])

    return {stem: split(stem) for stem in stems}


def _receipt(path: Path) -> str:
    """Return the text of a Blackboard receipt, and nothing for any other file."""
    match = BLACKBOARD.match(path.name)
    return path.read_text("utf-8", "replace") if match and match["rest"] == ".txt" else ""
