"""Genotypes from tables and from STRUCTURE's files."""

import os
from pathlib import Path

import numpy as np
import pytest

from tmlib import read_corpus
from tmlib.formats.genotypes import read_genotypes, read_structure

ALLELES = [[[93, 95], [-1, -1]], [[95, 95], [140, 142]]]
TABLE = "id,pop,a_1,a_2,b_1,b_2\n007,1,093,95,,\nx,2,95,95,140,142\n"
ROWS = "007 1 93 -9\n007 1 95 -9\nx 2 95 140\nx 2 95 142\n"
ONE_ROW = "007 1 93 95 -9 -9\nx 2 95 95 140 142\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="genotypes.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace(",", ";").replace("\n", "\r\n"),
        TABLE.replace(",,\n", ",NA,-9\n").replace("140", "140.0").replace("_", "."),
        "a_2,b_1,ID,a_1,b_2,pop\n95,,007,93,,1\n95,140,x,95,142,2\n",
    ],
)
def test_tables(file, text):
    found = read_genotypes(file(text))
    assert found.alleles.tolist() == ALLELES and found.loci == ["a", "b"]
    assert found.metadata.to_numpy().tolist() == [["007", 1], ["x", 2]]
    assert found[1].alleles.tolist() == ALLELES[1:] and found[1].metadata["pop"][0] == 2


@pytest.mark.parametrize(
    ("text", "options", "loci"),
    [
        (ROWS, {"n_loci": 2}, None),
        (ROWS.replace("-9", "0").replace(" ", "\t"), {"n_loci": 2, "missing": 0}, None),
        ("a b\n" + ROWS, {}, ["a", "b"]),
        ("ID Pop a b\n" + ROWS, {"n_loci": 2}, ["a", "b"]),
        ("# Exported in May\n\t\ta\tb\n" + ROWS, {}, ["a", "b"]),
        ('"a" "b"\n' + ROWS.replace("007", '"007"').replace("95", '"95"'), {}, ["a", "b"]),
        ("1 2\n-1 0.5\n" + ROWS, {}, ["1", "2"]),
        ("a b\n-1.000000 0.500000\n" + ROWS, {}, ["a", "b"]),
        ("a b\n-1.00e+00 5e-01\n" + ROWS, {}, ["a", "b"]),
        ("ID Pop a_1 a_2 b_1 b_2\n" + ONE_ROW, {"one_row": True}, ["a", "b"]),
        ("a.1 a.2 b.1 b.2\n" + ONE_ROW, {"one_row": True, "n_loci": 2}, ["a", "b"]),
        (
            "a b \n-1 100 \n" + ONE_ROW.replace("-9", "0"),
            {"one_row": True, "missing": 0},
            ["a", "b"],
        ),
        ("chr_1 chr_2\n" + ONE_ROW, {"one_row": True}, ["chr_1", "chr_2"]),
        ("ID Pop chr_1 chr_2\n" + ROWS, {"n_loci": 2}, ["chr_1", "chr_2"]),
        ("a b\n007 1 93 95 -9 -9\nx 2 95 95 140 142\n", {"one_row": True}, ["a", "b"]),
    ],
)
def test_structure(file, text, options, loci):
    found = read_structure(file(text), **options)
    assert found.alleles.tolist() == ALLELES and found.loci == loci
    assert found.metadata.to_dict("list") == {"id": ["007", "x"], "pop": [1, 2]}


def test_other_ploidies_and_no_labels(file):
    assert read_structure(file("a b\n1 2\n3 4\n5 6\n"), 2, ploidy=3).alleles.tolist() == [
        [[1, 3, 5], [2, 4, 6]]
    ]
    assert read_genotypes(file("id,a_1,b_1\nx,0,1\n"), ploidy=1).alleles.tolist() == [[[0], [1]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.replace("140", "14o"), "Column 'b_1', line 3: '14o'"),
        (TABLE.replace("140", "140.5"), "'140.5' is neither"),
        (TABLE.replace("140", "-1"), "missing=-9"),
        (TABLE + "Total,3,188,190,140,142\n", "Line 4, 'Total'"),
        (TABLE.replace("b_2", "c"), "locus 'b' needs"),
        (TABLE.replace("b_", "a_"), "Two columns"),
        (TABLE.replace("_", ""), "No columns are headed"),
        (TABLE.replace("id", "name"), "no column 'id'"),
    ],
)
def test_bad_tables(file, text, cause):
    with pytest.raises(ValueError, match=f"genotypes.csv: .*{cause}"):
        read_genotypes(file(text))


@pytest.mark.parametrize(
    ("text", "n_loci", "cause"),
    [
        (ROWS, None, "no line names the loci"),
        ("ID Pop a b\n" + ROWS.replace("x", "8"), None, "heads every column"),
        (ROWS, 0, "n_loci must"),
        (ROWS, 1, "Line 2 should start with the same 3 cells"),
        (ROWS, 5, "loci alone need 5"),
        ("", None, "It is empty"),
        ("# Exported in May\n", 2, "0 rows"),
        ("Cats\na b\n" + ROWS, 2, "line 2 has 2"),
        (ROWS + "Total 6 378 282\n", 2, "Line 5, 'Total'"),
        ("a b c\n" + ROWS, 2, "first line names 3"),
        (ROWS + "y 1 93 140\n", 2, "5 rows"),
        (ROWS.replace("x 2 95 140", "x 2 95"), 2, "Line 3 has 3 cells"),
        (ROWS.replace("142", "T"), 2, "Column 4, line 4"),
    ],
)
def test_bad_structure_files(file, text, n_loci, cause):
    with pytest.raises(ValueError, match=cause):
        read_structure(file(text), n_loci)


def test_likely_misreadings_are_pointed_out(file):
    with pytest.warns(UserWarning, match="n_loci is too large"):
        read_structure(file(ROWS), 3)
    with pytest.warns(UserWarning, match="n_loci is too large"):
        read_structure(file("ID Pop a b\n" + ROWS), 3)


def test_a_0_that_may_mean_missing_must_be_explained(file):
    path = file(TABLE.replace(",,\n", ",0,0\n"))
    with pytest.raises(ValueError, match="missing=0"):
        read_genotypes(path)
    assert 0 in read_genotypes(path, missing=-9).alleles
    with pytest.raises(ValueError, match="missing=0"):
        read_structure(file("a b\nx 1 1 2 0 0\ny 1 2 2 1 2\n"), one_row=True)


@pytest.mark.filterwarnings("error")
def test_an_allele_0_that_pairs_with_others_is_not_questioned(file):
    assert read_genotypes(file("id,a_1,a_2\nx,0,0\ny,0,1\nz,1,2\n")).shape == (3, 1, 2)


def test_the_cats_read_the_same_both_ways():
    folder = Path(os.environ.get("TMLIB_DATA", ""), "nancycats")
    if not folder.is_dir():
        pytest.skip("TMLIB_DATA names no folder that holds nancycats/")
    table = read_genotypes(folder / "genotypes.csv")
    rows = read_structure(folder / "nancycats.str", 9)
    assert table.alleles.shape == (237, 9, 2)
    assert np.array_equal(table.alleles, rows.alleles)
    assert table.metadata["id"].tolist() == rows.metadata["id"].tolist()


def test_a_row_that_starts_with_a_hash_is_an_individual(inputs):
    path = inputs / "faststructure.str"
    rows = [line.split() for line in path.read_text().splitlines()]
    found = read_structure(path, 12)
    assert found.metadata["column 6"].tolist() == [row[5] for row in rows[::2]]
    assert found.alleles[0].T.tolist() == [list(map(int, row[6:])) for row in rows[:2]]


def test_one_row_with_a_heading_for_each_copy(inputs):
    path = inputs / "onerow_pairs_named.str"
    for n_loci in None, 6, 12:
        with pytest.raises(ValueError, match="Give one_row=True"):
            read_structure(path, n_loci)
    found = read_structure(path, one_row=True)
    assert found.shape == (10, 6, 2) and found.loci == [f"L{i}" for i in range(6)]


@pytest.mark.parametrize("read", [read_genotypes, read_structure, read_corpus])
@pytest.mark.parametrize(("name", "format"), [("genalex.csv", "GenAlEx"), ("small.vcf", "in VCF")])
def test_another_format_is_named(inputs, read, name, format):
    with pytest.raises(ValueError, match=format):
        read(inputs / name)


def test_the_remedy_for_genalex_works(inputs, file):
    rows = (inputs / "genalex.csv").read_text().splitlines()[3:]
    path = file("\n".join(["Sample,Pop,A_1,A_2,B_1,B_2,C_1,C_2", *rows]))
    assert read_genotypes(path, id_column="Sample", missing=0).shape == (10, 3, 2)


def test_genotypes_are_not_taken_for_texts(inputs):
    with pytest.raises(ValueError, match="STRUCTURE's format.*read_structure"):
        read_corpus(inputs / "faststructure.str")
