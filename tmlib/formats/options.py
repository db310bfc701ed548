"""The formats, and the options that say how a file is laid out."""

from dataclasses import dataclass

TEXT_FORMATS = ("folder", "document", "lines", "csv", "tsv", "excel", "jsonl", "parquet", "tagged")
COUNT_FORMATS = ("dtm", "ldac", "uci", "mm", "mallet")


@dataclass(frozen=True)
class TableOptions:
    """How a file is laid out. The readers take these fields as keyword arguments.

    Parameters
    ----------
    text_column : str, optional
        The column that holds the documents, in any letter case. By default it is "text", or else
        the only column that could hold them.
    format : str, optional
        One of `TEXT_FORMATS` and `COUNT_FORMATS`. By default the file's name or first lines tell.
    encoding : str, optional
        Such as "cp1252". By default chardet detects it.
    header_line : int, optional
        The line that names the columns, counted from 1, or 0 if none does. Unnamed columns are
        called "column 1", "column 2" and so on.
    data_line : int, optional
        The line on which the data start, if more headings lie between them and the header.
    separator : str, optional
        The character between cells. By default it is whichever of , ; | and tab fits.
    quotes : bool, optional
        False if quotation marks in a CSV or TSV file are ordinary text. By default they enclose
        cells, and a TSV file that makes sense both ways is refused.
    sheet : str, optional
        The sheet of a workbook, or the field of a JSON object that lists the records. By default
        it is the only one that could hold the documents.
    divider : str, optional
        A line that parts a file into documents, such as "End of Document", or "blank" for blank
        lines. Any letter case and spacing match, and a number in it stands for any number.
    """

    text_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    data_line: int | None = None
    separator: str | None = None
    quotes: bool | None = None
    sheet: str | None = None
    divider: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *TEXT_FORMATS, *COUNT_FORMATS):
            formats = ", ".join(TEXT_FORMATS + COUNT_FORMATS)
            raise ValueError(f"format (--format) must be one of {formats}, not {self.format!r}.")
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(
                f"separator (--separator) must be one character, not {self.separator!r}."
            )
