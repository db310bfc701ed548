"""Bibliographic records with a tag before each field: Web of Science, RIS and MEDLINE."""

import re

import pandas as pd

from tmlib.formats.columns import listing
from tmlib.formats.header import columns_to_table
from tmlib.formats.options import TableOptions

OPENING = r"\s*(FN .*\nVR \d|PT [A-Z]\n[A-Z]{2} |TY  - |PMID- )"

_FIRST_TAG = re.compile(r"^(PT |TY  - |PMID- )", re.MULTILINE)
_DASHED = re.compile(r"(?=.{4}-)([A-Z][A-Z0-9]{1,3}) *-(?: (.*))?")
_UNDASHED = re.compile(r"([A-Z][A-Z0-9])(?: (.*))?")


def read_tagged(text: str, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read a row for each record and a column for each tag. A repeated tag's values are joined."""
    text = text.replace("\ufeff", "").replace("\xa0", " ")  # exports may be joined, or pasted
    if not (first := _FIRST_TAG.search(text)):
        raise ValueError("No line starts a record, with the tag PT, TY or PMID.")
    tagged_line = _DASHED if "-" in first[0] else _UNDASHED
    records: dict[int, dict[str, list[str]]] = {}
    record: dict[str, list[str]] = {}  # takes what comes before the first record
    field: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(first[0]):
            record = records[number] = {}
        if not (match := tagged_line.fullmatch(line.rstrip())):
            field.append(f" {line.strip()}".rstrip())
        elif match[1] in ("ER", "EF", "FN", "VR"):  # these frame the records
            field = []
        else:
            field = record.setdefault(match[1], [])
            field.append("; " * bool(field) + (match[2] or ""))
    tags = list(dict.fromkeys(tag for record in records.values() for tag in record))
    if options.text_column is None:
        raise ValueError(
            f"It holds {len(records):,} records, each wrapped over several tagged lines. Give the "
            f"tag of the text as text_column (--text-column), one of {listing(tags)}. AB is the "
            "abstract and TI the title."
        )
    columns = {tag: ["".join(record.get(tag, [])) for record in records.values()] for tag in tags}
    return columns_to_table(columns, pd.Index(list(records), name="line"), options.text_column)
