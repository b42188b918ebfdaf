"""Text as people save it, and raw values: the clean file's result, or a clear refusal."""

import math
from pathlib import Path

import numpy as np
import pytest
from harness import cudakit, refused

TABLE = "id,Größe,note\n1,1234.5,a\n2,-0.25,b\n3,+1e3,c\n"


@pytest.mark.parametrize(
    "file",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.encode("utf-16-be"),
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r").encode(),
        TABLE.replace("\n", ",\r\n,,,\r\n").encode(),
        TABLE.replace(",", "\t").encode(),
        TABLE.replace(",", "   ").encode(),
        TABLE.replace(",", ";").replace(".", ",").replace("1234", "1.234").encode(),
        TABLE.replace("1234.5", '"1,234.5"').replace(",a", ',"two\n1,""2"",3"').encode(),
        ("Survey of 2024,,\n\n# a comment\n" + TABLE).encode(),
        ("sep=|\n" + TABLE.replace(",", "|").replace("-", "\u2212")).encode(),
    ],
)
@pytest.mark.parametrize("column", ["GRÖßE", "2"])
def test_saved_forms_of_one_table(file, column):
    outcome = cudakit("reduce - --column", column, stdin=file)
    assert outcome.out == "2234.25\n" and "taken as a header" in outcome.log


@pytest.mark.parametrize(
    "text,options,total",
    [
        ("1\n2\n\n3", "", "6"),
        ("1, 2, 3.5", "", "6.5"),
        ("1 2\n3 4\n", "", "10"),
        ("Weight (kg)\n1,5\n2,25\n", "", "3.75"),
        ("1,5\n2\n2,5\n", "", "6"),
        ("1,234\n2,345\n", "--thousands ,", "3579"),
        ("1,250\n2,500\n", "--decimal ,", "3.75"),
        ("1,234\n2,345\n", "--delimiter ,", "582"),
        ("inf\n1e-400\n", "", "inf"),
        ("a,b\n1,\n2,NaN\n3,4\n", "--column b --skip-nan", "4"),
        ("id,2023\n1,5.5\n", "--column 2023 --header yes", "5.5"),
        ("7\n8\n9\n", "--skip-rows 2", "9"),
        ("", "", "0"),
        ("Name,Total\n#1001,25\n#1002,30\n", "--column total --comments no", "55"),
        ("item,qty\npen,1\n#2 pencil,10\n# ink,3\n", "--column qty --comments yes", "1"),
        ("#a note\n1,2.5\n#3,4.5\n", "", "3.5"),
        ("#,Name,Amount\n1,a,5\n2,b,6\n", "--column amount", "11"),
        ("Alice,2000\nBob,3500\n", "--column 2", "5500"),
        ("Alice,1990\nBob,1985\n", "--column 2", "3975"),
        ("Net amount\n10\n20\n", "--header yes", "30"),
        ("A title\nNet amount\n10\n20\n", "--header yes", "30"),
        ('"x"\n"1" 1.5\n"2" 2.5\n', "--column 2 --header yes", "4"),
        ('"a" "b"\n"1" 1.5 2\n"2" 2.5 3\n', "--column b", "5"),
        ("# a,b\n1,5\n2,6\n", "--column 2 --header yes --delimiter ,", "11"),
        ("# id,v\n1.0,2.0\n3.0,4.0\n", "--column v", "6"),
        ("Report,,\nYear,2024,\nitem,q,v\na,1,5\nb,2,6\n", "--column v", "11"),
        ('x\n1.5\n""\n3.5\n', "--skip-nan --op argmax", "2"),
        ("x\nNA\n3.5\n", "--skip-nan --op argmax", "1"),
        ('"","a","b"\n"1",1.5,NA\n"2",2.5,3\n', "--column b --skip-nan", "3"),
        (
            " id | amount \n----+--------\n  1 |   2.50\n  2 |   3.50\n(2 rows)\n",
            "--column amount",
            "6",
        ),
        ("| a | b |\n|---|--:|\n| 1 | 2 |\n", "--column b", "2"),
        pytest.param("1,1,\n" * 2000 + "1,1,7\n", "--column 3 --skip-nan", "7", id="a late column"),
        ("9007199254740993\n+2\n1.20e2\n", "--dtype i64", "9007199254741115"),
        ("a,b\n1,\n2,5\n3,nan\n4,2\n", "--column b --dtype u8 --skip-nan --op argmin", "3"),
        ("a,b\n", "--column b", "0"),
        ("Who,What\nid,b\n1,2\n", "--column b", "2"),
    ],
)
def test_sums(text, options, total):
    assert cudakit("reduce - " + options, stdin=text.encode()).out == total + "\n"


@pytest.mark.parametrize(
    "text,options,naming",
    [
        ("1,234\n2,345\n", "", "--thousands"),
        ("total\n1,234\n2,345\n", "", "line 2: '1,234' is 1.234 or 1234"),
        ("a;b\nx;1.234\n", "--column b", "is 1.234 or 1234"),
        ("1 234\n5 678\n", "", "--thousands"),
        ("1\n3kg\n", "", "line 2: '3kg'"),
        ("3kg\n1\n", "", "line 1: '3kg'"),
        ("value\nN/A\n1\n", "", "line 2: 'N/A'"),
        ("1\r\n#DIV/0!\r\n", "", "line 2: '#DIV/0!'"),
        ("1;2;3\n4;5\n6;7;8\n", "", "line 2: '4;5' has 2 cells"),
        ("id,value\n1,2\n", "", "several columns (id, value)"),
        ("id,value\n1,2\n", "--column price", "the columns are id, value"),
        ("id,2023\n1,5.5\n", "--column 2", "--header"),
        ("a,b\n1,\n2,3\n", "--column b", "--skip-nan"),
        ("hello\n", "", "not a number"),
        (
            "Name,Total\n#1001,25\n#1002,30\n",
            "--column total",
            "line 2: '#1001,25' is a comment or",
        ),
        ("#ff0000,5\n#00ff00,6\n", "--column 2", "--comments"),
        ("#,Qty,Amount\n1,2,5\n", "", "several columns"),
        ("1\n#WERT!\n", "", "line 2"),
        ("country,2019,2020\nFR,1,2\nDE,3,4\n", "--column 2", "--header"),
        ("id,2023\nA,5\nB,6\n", "--column 2", "--header"),
        (",0,1\n0,1.5,2.5\n", "--column 3", "--header"),
        ("  3 New York\n  2 Paris\n  1 Rome\n", "--column 1", "line 1"),
        pytest.param(
            "id;v\n" + "1;1\n" * 1000 + "0;1.234\n", "--column v", "line 1002", id="a late point"
        ),
        ("id,qty\n1,20\n2,35\n3\n", "--column qty", "line 4: '3' has 1 cell"),
        ("Montant\n1 234,5\n2 345,5\n", "--column 1", "--thousands ' '"),
        ("Montant\n1 234,5\n12,5\n", "", "--thousands ' '"),
        ("1\n2\n... 24 more\n3\n", "", "preview"),
        ("1\n256\n", "--dtype u8", "line 2: '256' is not a value of u8"),
        ("1\n1.0000000000000000001\n", "--dtype i32", "line 2"),
        ("about 5\n1\n2\n", "", "line 1: 'about 5'"),
        ("\uff15\n1\n", "", "damaged value"),
        ("1\n2\0\n", "", "--format raw"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(text, options, naming):
    refused("reduce - " + options, stdin=text.encode(), code=1, naming=naming)


def test_a_long_file_is_exact_and_its_first_error_is_the_one_named():
    values = np.random.default_rng(1).standard_normal(200_000).tolist()
    lines = [repr(value) for value in values]
    job = "reduce - --threads 4"
    assert float(cudakit(job, stdin="\r\n".join(lines).encode()).out) == math.fsum(values)
    lines[90_000] = lines[110_000] = "oops"
    refused(job, stdin="\r\n".join(lines).encode(), code=1, naming="line 90001")


def test_a_table_keeps_its_rows_and_takes_a_type():
    assert cudakit("scale - --factor 3 --dtype f32", stdin=b"0.1;2\n3;4\n").out == "0.3 6\n9 12\n"


def test_raw_values():
    Path("a.bin").write_bytes(np.array([1, 2, 4], "f4").tobytes())
    assert cudakit("reduce a.bin --dtype float32").out == "7\n"
    refused("reduce a.bin", code=2, naming="--dtype")
    refused("reduce a.bin --dtype f64", code=1, naming="12 bytes")


def test_npy_with_skip_nan_and_with_options_that_are_not_for_it():
    np.save("a.npy", np.array([np.nan, -1, 0, 4]))
    assert cudakit("reduce a.npy --skip-nan --op min,mean --verify").out == "-1\n1\n"
    refused("reduce a.npy --column 1", code=2, naming="for text")
    refused("reduce a.npy --dtype f32", code=2, naming="--dtype")
    refused("reduce - --skip-nan --op max", stdin=b"nan\n", code=1, naming="nothing to reduce")


@pytest.mark.parametrize("name,mean", [("Michelso.dat", 299.8524), ("NumAcc4.dat", 10000000.2)])
def test_certified_means(data, name, mean):
    assert float(cudakit("reduce --op mean", data / "nist" / name).out) == pytest.approx(
        mean, rel=1e-15
    )
