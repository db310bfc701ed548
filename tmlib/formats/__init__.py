"""Read corpora from files, and write them."""

from tmlib.formats.atomic import atomic_write
from tmlib.formats.bags import write_ldac, write_uci
from tmlib.formats.columns import column_as_numbers, find_column
from tmlib.formats.detect import detect_format
from tmlib.formats.genotypes import Genotypes, read_genotypes, read_structure
from tmlib.formats.mallet import MalletState, read_mallet_state, write_mallet_state
from tmlib.formats.options import COUNT_FORMATS, TEXT_FORMATS, TableOptions
from tmlib.formats.read import read_corpus, read_table
from tmlib.formats.seed_words import read_seed_words

__all__ = [
    "COUNT_FORMATS",
    "TEXT_FORMATS",
    "Genotypes",
    "MalletState",
    "TableOptions",
    "atomic_write",
    "column_as_numbers",
    "detect_format",
    "find_column",
    "read_corpus",
    "read_genotypes",
    "read_mallet_state",
    "read_seed_words",
    "read_structure",
    "read_table",
    "write_ldac",
    "write_mallet_state",
    "write_uci",
]
