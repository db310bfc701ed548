"""Genotypes, from a table or in the format of the program STRUCTURE."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib import checks
from tmlib.formats.columns import MISSING, listing, name_key, typed_column
from tmlib.formats.detect import refuse_by_name
from tmlib.formats.files import FilePath, naming, read_text, suffix
from tmlib.formats.read import read_table

_ALLELE = re.compile(r"(-?[0-9]{1,9})(\.0+)?")
_COPY_OF_LOCUS = re.compile(r"(.+?)[ _.-]([1-9])")
_NO_NEIGHBOUR = re.compile(r"-1(\.0*)?([eE]\+?0+)?")  # the map distance of the first locus


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Individuals' alleles, with the names that go with them. Index it to select individuals.

    Attributes
    ----------
    alleles : ndarray of shape (n_individuals, n_loci, ploidy)
        The alleles' codes; -1 is missing.
    loci : list of str or None
        The loci's names, if they have any.
    metadata : DataFrame
        The other columns, with a row for each individual.
    """

    alleles: NDArray[np.int32]
    loci: list[str] | None
    metadata: pd.DataFrame

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `alleles`. With it, scikit-learn splits genotypes as it does an array."""
        return self.alleles.shape

    def __len__(self) -> int:
        return len(self.alleles)

    def __getitem__(self, rows: Any) -> Genotypes:
        rows = np.atleast_1d(np.arange(len(self))[rows])
        metadata = self.metadata.iloc[rows].reset_index(drop=True)
        return Genotypes(self.alleles[rows], self.loci, metadata)


def read_genotypes(
    path: FilePath,
    *,
    id_column: str = "id",
    ploidy: int = 2,
    missing: int | None = None,
    **options: Any,
) -> Genotypes:
    """Read a CSV file or a workbook with a row for each individual.

    A locus has a column for each copy, headed like `fca8_1` and `fca8_2` (or `fca8.1`, `fca8-1`,
    `fca8 1`). An allele is a whole number; an empty cell or "NA" is one that was not observed.

    Parameters
    ----------
    path : str or Path
        The file.
    id_column : str
        The column that names the individuals.
    ploidy : int
        The number of copies of each locus.
    missing : int, optional
        The code for an allele that was not observed. By default it is -9, and a file in which 0
        seems to mean missing is refused.
    **options
        The fields of `TableOptions`, such as `sheet` and `separator`.

    Returns
    -------
    Genotypes
        Its alleles have shape (n_individuals, n_loci, ploidy). The other columns, `id_column`
        among them, are its metadata.
    """
    table, id_column = read_table(path, text_column=id_column, **options)
    with naming(path):
        _refuse_totals(table[id_column].iloc[-1], table.index[-1])
        return table_to_genotypes(table, ploidy, missing)


def table_to_genotypes(
    table: pd.DataFrame, ploidy: int = 2, missing: int | None = None
) -> Genotypes:
    """Take genotypes from a DataFrame that is laid out as `read_genotypes` describes."""
    checks.sizes(ploidy=ploidy)
    copies: dict[str, list[re.Match[str]]] = {}
    for name in table:
        if match := _COPY_OF_LOCUS.fullmatch(str(name)):
            copies.setdefault(name_key(match[1]), []).append(match)
    if not copies:
        raise ValueError(
            "No columns are headed like locus_1 and locus_2, one for each copy of a locus. "
            f"The columns are {listing(list(table))}."
        )
    for found in copies.values():
        found.sort(key=lambda match: match[2])
        if [int(match[2]) for match in found] != list(range(1, ploidy + 1)):
            raise ValueError(
                f"With ploidy={ploidy}, locus {found[0][1]!r} needs columns 1 to {ploidy}, "
                f"but has {listing([match[0] for match in found])}. Rename any that is no locus."
            )
    names = [match[0] for found in copies.values() for match in found]
    # The table reader marks a repeated heading with its column's number.
    if twice := {*names} & {str(name).rpartition(" (")[0] for name in table}:
        raise ValueError(f"Two columns are headed {min(twice)!r}.")
    alleles = _alleles(table[names].to_numpy(object), table.index, names, missing)
    loci, metadata = [found[0][1] for found in copies.values()], table.drop(columns=names)
    alleles = alleles.reshape(len(table), -1, ploidy)
    _question_zeros(alleles, missing)
    return Genotypes(alleles, loci, metadata.reset_index(drop=True))


def read_structure(
    path: FilePath,
    n_loci: int | None = None,
    *,
    ploidy: int = 2,
    one_row: bool = False,
    missing: int | None = None,
    encoding: str | None = None,
) -> Genotypes:
    """Read an input file of the program STRUCTURE.

    The loci are the last columns. A first line may name them. A line of map distances below that is
    skipped, and so is an opening comment that starts with "# ". Double quotes are ignored.

    Parameters
    ----------
    path : str or Path
        The file.
    n_loci : int, optional
        The number of loci. It is needed unless the first line names them and no other column, or
        heads their copies like `fca8_1` and `fca8_2`.
    ploidy : int
        The number of copies of each locus.
    one_row : bool
        False if an individual has a row for each copy. True if it has a single row, on which a
        locus's copies lie side by side.
    missing : int, optional
        As in `read_genotypes`.
    encoding : str, optional
        Such as "cp1252". By default it is detected.

    Returns
    -------
    Genotypes
        Its alleles have shape (n_individuals, n_loci, ploidy). The columns before the loci are
        its metadata: "id", "pop", "column 3" and so on.
    """
    with naming(path):
        checks.sizes(ploidy=ploidy, n_loci=1 if n_loci is None else n_loci)
        rows = _read_rows(Path(path), encoding)
        _refuse_totals(rows[max(rows)][0], max(rows))
        loci, is_counted = _take_header(rows), n_loci is not None
        if paired := _paired_names(loci or [], ploidy, rows):
            if one_row and n_loci in (None, len(paired)):
                loci = paired
            elif not one_row and len({row[0] for row in rows.values()}) == len(rows):
                raise ValueError(
                    "The first line heads a column for each copy of a locus, and no id is "
                    "repeated, so this is STRUCTURE's layout of one row an individual. Give "
                    "one_row=True."
                )
        n_loci = n_loci or len(loci or ())
        if not n_loci:
            raise ValueError("Give the number of loci as n_loci: no line names the loci.")
        n_rows, n_columns = (1, n_loci * ploidy) if one_row else (ploidy, n_loci)
        cells, numbers = _as_cells(rows, n_rows, n_columns), pd.Index(list(rows), name="line")

        n_labels = cells.shape[1] - n_columns
        if not (n_labels or is_counted):
            raise ValueError("Give n_loci: the first line heads every column, labels or not.")
        if loci and len(loci) not in (n_loci, n_labels + n_loci):
            raise ValueError(f"n_loci is {n_loci}, but the first line names {len(loci)}.")
        is_confirmed = len(loci or ()) == n_loci  # a line that heads every column fits any n_loci
        loci = loci and loci[-n_loci:]
        labels = cells[:, :n_labels].reshape(len(cells) // n_rows, n_rows, n_labels)
        if (differs := (labels != labels[:, :1]).any(axis=2).ravel()).any():
            raise ValueError(
                f"Line {numbers[differs.argmax()]} should start with the same {n_labels} cells as "
                "the line before it, being the same individual's. Check n_loci, ploidy and one_row."
            )
        alleles = _alleles(cells[:, n_labels:], numbers, range(n_labels + 1, 2**31), missing)
    if one_row:
        alleles = alleles.reshape(-1, n_loci, ploidy)
    else:
        alleles = alleles.reshape(-1, ploidy, n_loci).swapaxes(1, 2)
    _question_zeros(alleles, missing)
    mixed = np.ptp(alleles, axis=2).any(axis=0)
    if not is_confirmed and mixed.mean() > 0.5 and not mixed[0]:
        warnings.warn(
            "No individual has two different alleles at the first locus. If that column holds "
            "labels, n_loci is too large.",
            stacklevel=2,
        )
    names = ["id", "pop", *(f"column {i + 1}" for i in range(2, n_labels))]
    metadata = {
        name: list(column) if name == "id" else typed_column(name, column, True)
        for name, column in zip(names, labels[:, 0].T, strict=False)
    }
    return Genotypes(alleles, loci, pd.DataFrame(metadata, index=range(len(alleles))))


def _read_rows(path: Path, encoding: str | None) -> dict[int, list[str]]:
    """Give the cells of each line that is not blank, by its number."""
    if suffix(path.name) not in (".str", ".stru"):
        refuse_by_name(path.name)
    lines = enumerate(read_text(path, encoding).replace('"', "").split("\n"), 1)
    rows = {number: line.split() for number, line in lines if line.strip()}
    if not rows:
        raise ValueError("It is empty.")
    if len(re.findall("[,;]", "".join(rows[max(rows)]))) > len(rows[max(rows)]):
        raise ValueError(
            "Commas or semicolons part its cells, so it is a table, such as GenAlEx's, and not in "
            "STRUCTURE's format. Try read_genotypes."
        )
    return rows


def _refuse_totals(last_id: str, line: int) -> None:
    if name_key(last_id) in ("total", "totals", "sum", "mean"):
        raise ValueError(f"Line {line}, {last_id!r}, is no individual. Remove it.")


def _take_header(rows: dict[int, list[str]]) -> list[str] | None:
    """Remove a comment and the lines of locus names and of map distances; return the names."""
    top, width = rows[min(rows)], len(rows[max(rows)])
    # fastStructure's individuals may start with # too, which fills the columns that it ignores.
    if top[0] == "#" and not (len(top) == width and _ALLELE.fullmatch(top[-1])):
        del rows[min(rows)]
    if len(rows) < 2:
        return None
    first, second, *_ = rows
    if len(rows[first]) >= width and any(map(_ALLELE.fullmatch, rows[first])):
        return None
    loci = rows.pop(first)
    if len(rows[second]) == len(loci) < width and _NO_NEIGHBOUR.fullmatch(rows[second][0]):
        del rows[second]
    return loci


def _paired_names(headings: list[str], ploidy: int, rows: dict[int, list[str]]) -> list[str]:
    """Name the loci, if the last headings are like a_1, a_2, b_1, b_2 and too many to be loci."""
    if ploidy == 1 or not rows or len(headings) * ploidy <= len(rows[max(rows)]):
        return []
    names: list[str] = []
    for end in range(len(headings), ploidy - 1, -ploidy):
        copies = [_COPY_OF_LOCUS.fullmatch(name) for name in headings[end - ploidy : end]]
        found = [(copy[1], int(copy[2])) for copy in copies if copy]
        if not found or found != [(found[0][0], i + 1) for i in range(ploidy)]:
            break
        names.append(found[0][0])
    labels = headings[: len(headings) - len(names) * ploidy]
    return [] if any(map(_COPY_OF_LOCUS.fullmatch, labels)) else names[::-1]


def _as_cells(rows: dict[int, list[str]], n_rows: int, n_columns: int) -> NDArray[Any]:
    """Check that the rows make up whole individuals, each of `n_rows` rows."""
    first = min(rows, default=0)
    for number, row in rows.items():
        if len(row) < n_columns:
            raise ValueError(
                f"Line {number} has {len(row)} cells, parted by spaces or tabs, but the loci alone "
                f"need {n_columns}."
            )
        if len(row) != len(rows[first]):
            raise ValueError(
                f"Line {number} has {len(row)} cells, but line {first} has {len(rows[first])}. "
                "A label must not hold a space, and a missing allele must be written out."
            )
    if not rows or len(rows) % n_rows:
        raise ValueError(
            f"It has {len(rows)} rows of genotypes, but each individual needs {n_rows}. "
            "Check ploidy and one_row, and remove any title or second line of headings."
        )
    return np.array(list(rows.values()), object)


def _alleles(
    cells: NDArray[Any], rows: pd.Index, columns: Sequence[Any], missing: int | None
) -> NDArray[np.int32]:
    """Read cells as allele codes, looking at each distinct spelling once."""
    missing = -9 if missing is None else missing
    which, spellings = pd.factorize(cells.ravel())  # an empty cell is number -1
    codes = np.full(len(spellings) + 1, -1, np.int32)
    for i, spelling in enumerate(spellings):
        text = str(spelling).strip().replace("\u2212", "-")
        match = _ALLELE.fullmatch(text)
        if text.lower() in MISSING or (match and int(match[1]) == missing):
            continue
        if not match or int(match[1]) < 0:
            row, column = divmod(int((which == i).argmax()), cells.shape[1])
            raise ValueError(
                f"Column {columns[column]!r}, {rows.name or 'row'} {rows[row]}: {text!r:.40} is "
                f"neither an allele (a whole number from 0 up) nor the code missing={missing!r}."
            )
        codes[i] = int(match[1])
    return codes[which].reshape(cells.shape)


def _question_zeros(alleles: NDArray[np.int32], missing: int | None) -> None:
    """Doubt 0 if the other alleles are lengths, or pair with each other and never with it."""
    if missing is not None:
        return
    mixed = alleles[(np.ptp(alleles, axis=2) > 0) & (alleles.min(axis=2) >= 0)]
    codes = np.unique(alleles[alleles > 0])
    if 0 in alleles and codes.size and (codes[0] > 9 or (mixed.size and 0 not in mixed)):
        raise ValueError(
            "0 looks like a code for missing. If it is, give missing=0; if it is an allele, "
            "give missing=-9."
        )
