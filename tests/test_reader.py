"""Files as people save them give the clean file's rows, or one line that names the cause and a fix that works."""

import bz2
import gzip
import importlib
import io
import json
import lzma
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastroc.cli import files, predictions, tables
from fastroc.cli.arguments import parse

ROWS = [(0, 0.125), (1, 0.8), (0, 0.6), (1, 0.4), (1, 0.905)]
CLEAN = [[y == 1 for y, _ in ROWS], [p for _, p in ROWS]]
FRAME = pd.DataFrame(ROWS, columns=["y", "p"])


def lines(top, row, rows=ROWS):
    return top + "\n" + "".join(row.format(i=i, y=y, p=p) + "\n" for i, (y, p) in enumerate(rows))


CSV = lines("y,p", "{y},{p}")
NAMED = lines("note,y,p", "Zoë’s café for 5 €,{y},{p}")  # noqa: RUF001
JSONL = lines("", '{{"y": {y}, "p": {p}}}').lstrip()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(names=("y", "p"), *columns):
    pq.write_table(pa.table(list(columns), list(names)), file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The predictions in one CSV file's content or in a dict of files, or else the reader's complaint."""
    monkeypatch.chdir(tmp_path)

    def read(contents, *flags):
        contents = contents if isinstance(contents, dict) else {"p.csv": contents}
        for name, content in contents.items():
            if content is not None:
                (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
                (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            return predictions.read(parse(["report", *contents, "--label", "y", "--score", "p", *flags]))
        except ValueError as error:
            return str(error)

    return read


def values(rows):
    assert not isinstance(rows, str), rows
    return [rows.classes.labels.tolist(), next(iter(rows.scores.values())).tolist()]


ORDINARY = {
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "mixed line ends.csv": CSV.replace("\n", "\r\n", 3),
    "byte order mark.csv": CSV.replace("y,p", '"y","p"').encode("utf-8-sig"),
    "no last line end.csv": CSV.rstrip(),
    "tabs.txt": lines("y\tp", "{y}\t{p}"),
    "bars.txt": lines("y|p", "{y}|{p}"),
    "aligned.txt": lines("   y      p", "{y:4} {p:8}"),
    "padded.csv": lines(" Y , P ", " {y} , {p}\xa0"),
    "decimal commas.csv": lines("y;p", "{y};{p}").replace(".", ","),
    "quoted decimal commas.csv": lines("y,p", '{y},"{p}"').replace(".", ","),
    "percent.csv": "y,p\n0,12.5%\n1,80%\n0,60 %\n1,0.4\n1,90.5%\n",
    "percent with commas.csv": "y;p\n0;12,5\xa0%\n1;80%\n0;60%\n1;40%\n1;90,5%\n",
    "spellings of 1.csv": "y,p\n0.0,.125\nTRUE,8e-1\nfalse,+.6\n1.0,.4\n1,.905\n",
    "titles.csv": 'The 5" run\n"unclosed,\n\n,\n' + CSV,
    "title with the names.csv": "y against p\n" + CSV,
    "excel separator line.csv": "sep=;\n" + CSV.replace(",", ";"),
    "empty rows.csv": CSV.replace("\n1", '\n,\n\n  \n,,,\n"",""\n , \n1', 1) + "\n\n",
    "trailing separator.csv": lines("y,p", "{y},{p},"),
    "a gene first.csv": lines("PAR1,y,p", "0,{y},{p}"),
    "pandas index.csv": FRAME.to_csv(),
    "heading of two lines.csv": lines('"a\nnote",y,p', '"one,\ntwo",{y},{p}'),
    "savetxt.txt": lines("# y p", "{y:.18e} {p:.18e}"),
    "savetxt.csv": lines("# y,p", "{y:.3e},{p:.3e}"),
    "savetxt with commas in the header.txt": lines("# y,p", "{y:.3e} {p:.3e}"),
    "savetxt with spaces in the header.csv": lines("# y p", "{y:.3e},{p:.3e}"),
    "spaces and a blank first column.txt": FRAME.assign(a=None)[["a", "y", "p"]].to_csv(sep=" ", index=False),
    "spaces and a blank last column.txt": FRAME.assign(a=1 - FRAME.y, b=None)[["a", "y", "p", "b"]].to_csv(sep=" "),
    "doubled quotes.csv": lines("note,y,p", '"said ""no"", in C:\\",{y},{p}'),
    "spark escapes.csv": lines("note,y,p", '"said \\"no\\", twice",{y},{p}'),
    "spark escapes in every row.csv": lines("note,y,p", '"{i} said \\"no\\", twice",{y},{p}'),
    "spark escape at the end.csv": lines("y,p,note", '{y},{p},"a 5\\""'),
    "p=0.81/named like a column.csv": CSV,
    "p=0.81/savetxt.csv": lines("# p,y", "{p},{y}"),
    "hash and decimal commas.csv": lines("# y;p", "{y};{p}").replace(".", ","),
    "rows numbered under a hash.tsv": lines("#\ty\tp", "1\t{y}\t{p}"),
    "p=0.81/y=1/named like a column.parquet": FRAME.to_parquet(),
    "p=0.81/named like a column.jsonl": JSONL,
    "it's [1].parquet": FRAME.to_parquet(),
    "parquet with no suffix": FRAME.to_parquet(),
    "packed.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "packed inside.parquet.gz": FRAME.to_parquet(compression="gzip"),
    "decimals.parquet": parquet(("y", "p"), CLEAN[0], [Decimal(str(p)) for p in CLEAN[1]]),
    "empty row.parquet": FRAME.reindex([0, 1, 9, 2, 3, 4]).to_parquet(index=False),
    "p.csv.gz": gzip.compress(CSV.encode()),
    "p.csv.xz": lzma.compress(CSV.encode()),
    "p.csv.bz2": bz2.compress(CSV.encode()),
    "p.jsonl.zst": importlib.import_module(files._ZSTD).compress(JSONL.encode()),
    "many keys.jsonl": "".join(json.dumps({"y": y, "p": p} | {f"f{n}": n for n in range(250)}) + "\n" for y, p in ROWS),
    "optional keys.jsonl": lines("{}", '{{"k{i}": [1], "p": "{p}", "y": {y}}}'),
    "array.json": FRAME.to_json(orient="records", indent=2),
    "book.xlsx": workbook(notes=[["read me"]], data=[["Run 1"], [], [None, "Y", "p"], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_needs_no_flag(read, name):
    rows = read({name: ORDINARY[name]})
    assert (values(rows), rows.notes, rows.dropped) == (CLEAN, [], 0)


ANNOUNCED = {
    "utf-16": (NAMED.replace(",", "\t").encode("utf-16"), [], "read as utf_16"),
    "utf-16 with no mark": (CSV.encode("utf-16-le"), [], "read as utf_16_le"),
    "windows": (NAMED.encode("cp1252"), [], "read as cp1252"),
    "json from powershell": ({"p.jsonl": JSONL.encode("utf-16")}, [], "read as utf_16"),
    "r": (lines('"y" "p"', '"{i}" {y} {p}'), [], "R's row names"),
    "r with commas": (lines('"y","p"', '"{i}",{y},{p}'), [], "R's row names"),
    "r with escapes": (lines('"a" "y" "p"', '"{i}" "said \\"no\\" twice" {y} {p}'), [], "R's row names"),
    "r with commas, escapes": (lines('"a","y","p"', '"{i}","\\"no\\", twice",{y},{p}'), ["--lenient"], "R's row names"),
    "r with blanks last": (lines('"a"\t"y"\t"p"\t"b"', '"{i}"\t0\t{y}\t{p}\t'), [], "R's row names"),
    "r with spaces and blanks": (lines('"a" "y" "p" "b"', '"{i}" 0 {y} {p} '), [], "R's row names"),
    "spark's empty files": ({"_SUCCESS": "", "0.json": "", "1.json": JSONL}, [], "Empty files are left out: 2"),
    "savetxt with a footer": (lines("# y p", "{y} {p}") + "# end\n", ["--comment", "#"], "left out 1 of its lines"),
    "indented comment": (CSV + "  # end\n", ["--comment", "#"], "left out 1 of its lines"),
    "r, lenient": (lines("guess\ty\tp", "r{i}\t0\t{y}\t{p}"), ["--skip", "0", "--lenient"], "R's row names"),
    "rows above": ("1,0.5\n" + CSV, [], "The header is line 2, and the rows above it are left out"),
    "header twice": ("# y,p\n" + CSV, [], "The header is line 2"),
    "comments": ("#a\n" + CSV + "#N/A,1\n", ["--comment", "#"], "1 of its lines, or their ends, from line 8"),
    "comments after numbers": (CSV.replace("0.6", "0.6 # odd, this"), ["--comment", "#"], "their ends, from line 4"),
    "trailing separator or row names": (lines("a,y,p", "{i},{y},{p},"), [], "taken for a trailing separator"),
    "extra field": (CSV.replace("0.6", "0.6,x"), ["--lenient"], "Line 4, '0,0.6,x', is the first that only --lenient"),
    "stray quote": (lines("y,p,a", '{y},{p},"b"c'), ["--lenient"], "5 lines gave 5 rows"),
}


@pytest.mark.parametrize("name", ANNOUNCED)
def test_a_guess_is_announced(read, name):
    content, flags, note = ANNOUNCED[name]
    rows = read(content, *flags)
    assert (values(rows), len(rows.notes)) == (CLEAN, 1)
    assert note in rows.notes[0]


def test_lenient_says_when_a_quote_swallows_rows(read):
    rows = read('y,p,a\n0,1,x\n1,2,"y\n0,3,z\n1,4,"w"\n1,5,v\n', "--lenient")
    assert f"5 lines gave {len(values(rows)[0])} rows" in rows.notes[0]


@pytest.mark.parametrize(
    ("content", "cause", "flags"),
    [
        (CSV + "1,NA\n,0.5\n1,\n", "'p' has no value in data row 6", ["--drop-missing"]),
        ({"p.parquet": FRAME.reindex(range(6)).fillna({"y": 1}).to_parquet()}, "in data row 6", ["--drop-missing"]),
        ({"p.jsonl": JSONL + '{"y": 1}\n{"y": 1, "p": NaN}'}, "'p' has no value in data row 6", ["--drop-missing"]),
        (lines("y,p,a", '{y},{p},"b'), "has a stray quotation mark", ["--quote", ""]),
        (CSV + "1,#DIV/0!\n", "'p' has no value in data row 6", ["--drop-missing"]),
        ({"p.jsonl": JSONL + "[1, 0.5]"}, "'y' has no value in data row 6", ["--drop-missing"]),
        (lines("y,p,note", "{y},{p}"), "Line 2, '0,0.125', has too few fields", ["--lenient"]),
        (CSV + "# end\n", "Line 7, '# end', has too few fields", ["--comment", "#"]),
        (CSV.replace("\n0", "\nNo").replace("\n1", "\nYES", 1).replace("\n1", "\nyes"), "Name", ["--pos-label", "Yes"]),
        ({"p.xlsx": workbook(a=[["y", "p"], [1, 2]], b=[["y", "p"], *ROWS])}, "sheets 'a', 'b'", ["--sheet", "B"]),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_the_flag_that_a_refusal_names_mends_it(read, content, cause, flags):
    assert cause in (complaint := read(content))
    assert flags[0] in complaint
    assert values(read(content, *flags)) == CLEAN


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (CSV.replace(",", "::"), ["--delimiter", "::"]),
        (CSV.replace(",", "\t"), ["--delimiter", r"\t"]),
        (lines("a,y,p", "'b,c',{y},{p}"), ["--quote", "'"]),
        (lines("y,p,x²,x2", "{y},{p},{i},1"), ["--group", "x²"]),
        (lines("y,p,a", "{y},{p},#1 fan"), ["--comment", "#"]),
        ("y,p\n1,9\n" + CSV, ["--skip", "2"]),
        (lines("y a p", "{y}  {p}"), ["--delimiter", " "]),
        (FRAME.to_csv(), ["--group", "column0"]),
        (CSV.encode("utf-16-le"), ["--encoding", "utf-16"]),
        ({"p.jsonl": JSONL.encode("utf-16")}, ["--encoding", "UTF-16"]),
        (CSV.encode("cp037"), ["--encoding", "cp037"]),
        (CSV.encode("utf-8-sig"), ["--encoding", "UTF-8"]),
        ({"p.json": CSV}, ["--format", "csv"]),
        (lines("y;p", "{y};{p}").replace(".", ","), ["--decimal", ","]),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_reading_flags(read, content, flags):
    rows = read(content, *flags)
    assert (values(rows), rows.notes) == (CLEAN, [])


def test_dropped_rows_are_counted_and_leave_every_column(read):
    rows = read("y,p,w,g\n1,.1,1,a\nNA,.2,2,b\n0,.3,,c\n0,.4,4,\n0,.5,5,e\n", "--weight=w", "--by=g", "--drop-missing")
    assert (values(rows), rows.dropped) == ([[True, False], [0.1, 0.5]], 3)
    assert (rows.weights.tolist(), rows.slices["g"].tolist()) == ([1, 5], ["a", "e"])


def test_thousands(read):
    commas, points = 'y,p\n1,"2,220"\n0,900\n', "y;p\n1;2.220\n0;900\n"
    assert "may mark thousands (pass --decimal .) or decimals (pass --decimal ,)" in read(commas)
    assert [values(read(commas, "--decimal", mark))[1] for mark in ".,"] == [[2220, 900], [2.22, 900]]
    assert (values(read(points))[1], "pass --decimal ," in read(points).notes[0]) == ([2.22, 900], True)
    assert values(read(points, "--decimal", ","))[1] == [2220, 900]
    assert read(points, "--decimal", ".").notes == []
    assert values(read('y,p\n1,"2,220"\n0,"−1,900.5"\n'))[1] == [2220, -1900.5]  # noqa: RUF001
    assert values(read("y;p\n1;2 220\n0;1.900,5\n"))[1] == [2220, 1900.5]
    assert read("y;p;w\n1;0,5;1.440\n0;0,1;900\n", "--weight", "w").weights.tolist() == [1440, 900]


def test_stored_numbers_have_no_thousands(read):
    rows = [["y", "p", "w"], [0, "0,5", 1.125], [1, "0,75", 2.25]]
    records = "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])
    for file in {"p.xlsx": workbook(a=rows)}, {"p.jsonl": records}:
        for flags in [], ["--decimal", ","]:
            found = read(file, "--weight", "w", *flags)
            assert (values(found)[1], found.weights.tolist(), found.notes) == ([0.5, 0.75], [1.125, 2.25], [])
    assert read({"p.xlsx": workbook(a=[["y", "p"], [0, 1.125], [1, 900]])}).notes == []


def test_scores_that_are_true_or_false(read):
    frame = FRAME.assign(p=FRAME.p > 0.5)
    for file in {"p.jsonl": frame.to_json(orient="records", lines=True)}, frame.to_csv():
        assert values(read(file))[1] == [0, 1, 1, 0, 1]


def test_integers_after_row_names(read):
    assert values(read('"a","y","p"\n"1",1,0,5\n"2",0,1,7\n')) == [[False, True], [5, 7]]


def test_spaces_that_vary_only_far_down(read):
    start, scores = lines("a y p", "1 {y} {p}", ROWS * 20), [*CLEAN[1] * 20, 0.5]
    assert values(read(start + "1 1  0.5\n"))[1] == scores
    assert "pass --delimiter ' '" in read(start + " 1 0.5\n")
    assert values(read(start + " 1 0.5\n", "--delimiter", " "))[1] == scores


def test_each_file_has_its_own_layout(read):
    other = lines("p;x;Y", "{p};a;{y}").replace(".", ",")
    contents = {
        "a.csv": "Run 1\n" + CSV,
        "b.csv": CSV,
        "c.csv": other,
        "d.parquet": FRAME.to_parquet(),
        "e.jsonl": JSONL,
    }
    assert values(read(contents)) == [column * 5 for column in CLEAN]
    assert values(read({"*.csv": None, "./b.csv": None})) == [column * 3 for column in CLEAN]
    assert "in data row 6 of f.csv" in read({"b.csv": None, "f.csv": CSV + "1,high\n"})


def test_parts_of_one_parquet_table(read):
    parts = {f"{name}.parquet": FRAME[rows].to_parquet() for name, rows in {"b[0]": slice(2), "a": slice(2, 5)}.items()}
    parts |= {"swapped.parquet": FRAME[["p", "y"]].to_parquet()}
    assert values(read(parts)) == [column * 2 for column in CLEAN]
    days = {f"day={day}/{name}.parquet": FRAME.to_parquet() for day in (1, 2) for name in "ab"}
    assert read(days, "--by", "day").slices["day"].tolist() == [1] * 10 + [2] * 10
    assert "cut.parquet" in read(parts | {"cut.parquet": FRAME.to_parquet()[:-9]})


def test_partition_folders_give_the_columns_that_files_lack(read):
    parts = {
        "day=2/site=a%20b/p.parquet": FRAME[:2].to_parquet(),
        "day=10/site=c/p.csv": lines("y,p", "{y},{p}", ROWS[2:]),
    }
    rows = read(parts, "--by", "day", "--by", "site")
    assert values(rows) == CLEAN
    assert [column.tolist() for column in rows.slices.values()] == [[2, 2, 10, 10, 10], ["a b"] * 2 + ["c"] * 3]


@pytest.mark.parametrize(
    "content", [CSV.encode(), JSONL.encode(), gzip.compress(FRAME.to_parquet())], ids=["csv", "json", "gz"]
)
def test_standard_input(read, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert values(read({"-": None})) == CLEAN


LONG = ["0.1000000000000000000001", "0.1000000000000000000002"]


@pytest.mark.parametrize(
    "contents",
    [
        {"p.csv": f"y,p\n0,{LONG[0]}\n1,{LONG[1]}\n"},
        {"p.csv": "y,p\n0,0.99999999999999998\n1,0.99999999999999999\n"},
        {"p.csv": "y,p\n0,1e-500\n1,1e-400\n"},
        {"p.csv": f"y,p\n0,{-(2**60) - 1}\n1,{-(2**60)}\n"},
        {"p.csv": f"y,p\n0,{2**64 - 2}\n1,{2**64 - 1}\n"},
        {"p.csv": f"y,p\n0,{2**70}\n1,{2**70 + 1}\n"},
        {"p.jsonl": f'{{"y": 0, "p": {LONG[0]}}}\n{{"y": 1, "p":{LONG[1]}}}'},
        {"p.jsonl": f'{{"y": 0, "p": {2**64 - 2}}}\n{{"y": 1, "p": {2**64 - 1}}}'},
        {"p.parquet": parquet(("y", "p"), [0, 1], list(map(Decimal, LONG)))},
        {"p.parquet": parquet(("y", "p"), [0, 1], np.uint64([2**64 - 2, 2**64 - 1]))},
        {"a.parquet": parquet(("y", "p"), [0], [0.5]), "b.parquet": parquet(("y", "p"), [0, 1], [2**60, 2**60 + 1])},
        {"p.csv": "y,p\n" + "0,0\n" * 30_000 + "1,0.25\n"},
    ],
    ids=lambda contents: repr(contents)[:50],
)
def test_different_numbers_never_tie(read, contents):
    *others, last = values(read(contents))[1]
    assert max(others) < last


def test_equal_numbers_always_tie(read):
    rows = read("y,p\n0,0.5\n1,0.50000000000000000000\n1,5e-1\n")
    assert (values(rows)[1], rows.notes) == ([0.5] * 3, [])
    assert "more digits than a float" in read(f"y,p\n0,{LONG[0]}\n1,{LONG[1]}\n").notes[0]


def test_float32_stays_float32(read):
    assert read({"p.parquet": FRAME.astype({"p": "float32"}).to_parquet()}).scores["p"].dtype == np.float32


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
def test_numeric_keys(read, count, dtype):
    keys = (np.arange(80) * 7 % count * (2**40 + 1 if dtype == "int64" else 0.1)).astype(dtype)
    rows = read({"p.parquet": parquet(("y", "p", "g"), [0, 1] * 40, range(80), keys)}, "--group", "g")
    assert rows.groups["g"].tolist() == np.unique(keys, return_inverse=True)[1].tolist()
    lacking = parquet(("y", "p"), pa.array([0.0, 1.0, np.nan, None]), range(4))
    assert read({"p.parquet": lacking}, "--drop-missing").dropped == 2


def test_keys_stay_as_they_are_written(read):
    rows = read("y,p,a,b\n0,1,007,NA\n1,2,7,x\n0,3, 7 ,X\n", "--by", "a", "--group", "b")
    assert (rows.slices["a"].tolist(), len(set(rows.groups["b"]))) == (["007", "7", "7"], 3)
    assert rows.notes == [
        "Column 'b' holds 'NA', which is taken for a value like any other. Blank it if it is missing.",
        "Column 'b' holds 'X' and 'x', which are taken to be different.",
    ]


def test_an_id_is_the_same_as_a_float(read):
    frame = FRAME.assign(g=[1, 1, 2, 2, 10])
    for write in pd.DataFrame.to_csv, pd.DataFrame.to_parquet:
        rows = read({"a": write(frame), "b": write(frame.astype({"g": float}))}, "--group", "g")
        assert len(set(rows.groups["g"])) == 3
    assert read(lines("# y p g", "{y} {p} {i:.18e}"), "--by", "g").slices["g"].tolist() == [0, 1, 2, 3, 4]


def test_classes(read):
    pets = "y,p,q,r\nCat,1,1,1\ndog,2,2,2\ncat,3,3,3\nemu,4,4,4\n"
    rows = read(pets, "--pos-label", "CAT")
    assert (values(rows)[0], rows.classes.names) == ([True, False, True, False], ["rest", "Cat"])
    assert "All but 'Cat' count as negative" in rows.notes[0]
    assert "a --class for each" in read(pets, "--score=q", "--score=r")
    named = read(pets, "--score=q", "--score=r", "--class=emu", "--class=cat", "--class=dog").classes
    assert (named.labels.tolist(), named.names, named.are_columns) == ([1, 2, 1, 0], ["emu", "Cat", "dog"], True)
    assert "pass a --class for each" in read(two := "y,p,q\nq,1,1\np,2,2\n", "--score=q")
    assert read(two, "--score=q", "--class=p", "--class=q").classes.labels.tolist() == [1, 0]
    assert values(read("y,p\nA,1\na,2\n", "--pos-label", "a"))[0] == [False, True]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (CSV + "1,high\n", [], "Column 'p' holds 'high' in data row 6, which is not a finite number."),
        (CSV + "1,inf\n", ["--drop-missing"], "'inf' in data row 6"),
        (CSV + '1,"0,5"\n', [], "'0,5' in data row 6, but the decimal mark is '.'"),
        (CSV, ["--decimal", ","], "pass --decimal ."),
        ("y,p\n0,10%\n1,80\n", [], "'80' in data row 2, but others have a percent sign"),
        ({"a.csv": "y;p\n0;60,5\n", "b.csv": "y,p\n1,80%\n"}, [], "row 1 of a.csv, but others have a percent sign"),
        ("y,p,w\n0,1,1\n1,2,-2\n", ["--weight", "w"], "'-2' in data row 2, but a weight cannot be negative"),
        ('Title\na,y,p\n"b\nc",0,1\n\nd,1,0,5\n', [], "p.csv: Line 6, 'd,1,0,5', has too many fields"),
        ("id,p,y\n1,0,25,1\n2,0,5,0\n", [], "Line 2, '1,0,25,1', has too many fields"),
        (CSV.replace("\n", "\r\n") + "Total\r\n", [], "Line 7, 'Total', has too few fields"),
        (CSV + "Total\n", ["--lenient"], "'p' has no value in data row 6"),
        (lines("y,p,é", "{y},{p},0").encode("cp1252"), ["--by", "è"], "If that is wrong, pass --encoding."),
        (CSV + "3,2.83\n", [], "Look for a totals row"),
        (CSV + CSV, [], "'p' in data row 6"),
        (CSV.partition("\n")[2], [], "It has no header: line 1 holds numbers."),
        ("yes 1e-1\nno 2e-1\n", [], "It has no header"),
        (lines("label,prob,ps", "{y},{p},0"), [], "no column 'y'. The nearest are"),
        (lines("y,p,P", "{y},{p},0"), [], "More than one column is called 'p'"),
        ({"p.parquet": parquet(("y", "p", "p"), [0], [0], [0])}, [], "More than one column is called 'p'"),
        (CSV, ["--pos-label", "yes"], "holds '1' (3), '0' (2), but --pos-label is 'yes'"),
        ("y,p\nyes,1\nYes,2\n", ["--pos-label", "yes"], "only one class"),
        (NAMED.encode("cp1252"), ["--encoding", "utf-8"], "It is not utf-8 text"),
        ({"p.jsonl": JSONL}, ["--skip", "1"], "--skip is for CSV, not json"),
        ({"p.parquet": FRAME.to_parquet()[:-9]}, [], "p.parquet: It cannot be read"),
        ({"p.csv.gz": gzip.compress(CSV.encode())[:-12]}, [], "p.csv.gz: It cannot be read"),
        ({"p.jsonl": JSONL[:-5]}, [], "p.jsonl: It cannot be read"),
        ({"p.xlsx": ORDINARY["book.xlsx"][:-50]}, [], "cannot be read as a workbook"),
        ("y,p\n", [], "There are no data rows."),
        ("y,p\n1,NA\n", ["--drop-missing"], "no data rows with all their values"),
        ("\n\n", [], "There is no column 'y'"),
        ("", [], "p.csv: It is empty."),
        (None, [], "No file matches p.csv."),
        ({".": None}, [], "is a folder"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_refusals(read, content, flags, cause):
    assert cause in read(content, *flags)


def wide(columns):
    return lines("y,p" + "".join(f",feature_{n}" for n in range(columns - 2)), "{y},{p}" + ",0" * (columns - 2))


def test_limits(read):
    assert values(read(wide(6000) + "," * 5999 + "\n")) == CLEAN
    complaint = read(wide(6000), "--weight", "featur_17")
    assert ("The nearest are 'feature_17', " in complaint, len(complaint) < 200) == (True, True)
    assert "It has 20,001 columns, and the limit is 20,000." in read(wide(tables.MOST_COLUMNS + 1))
    rows = lines("y,p,a", "{y},{p},b", ROWS * 400)
    assert len(values(read(rows + "1,1," + "x" * 1_900_000 + "\n"))[0]) == 2001
    assert "Line 2,002 is longer than the limit" in read(rows + "1,1," + "x" * files.LONGEST_LINE + "\n1,1,b\n")
