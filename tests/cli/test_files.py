"""Reading files as people save them.

Each must give the rows of the clean file, or a message that names the cause and a fix that works.
"""

import bz2
import gzip
import importlib
import io
import json
import lzma
import struct
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastroc.cli import files, predictions
from fastroc.cli.arguments import parse
from fastroc.cli.readers.batch import MAX_COLUMNS
from fastroc.cli.readers.json_files import MAX_DEPTH
from fastroc.cli.readers.text_files import MAX_LINE_LENGTH

ROWS = [(0, 0.125), (1, 0.8), (0, 0.6), (1, 0.4), (1, 0.905)]
CLEAN = [[y == 1 for y, _ in ROWS], [p for _, p in ROWS]]
FRAME = pd.DataFrame(ROWS, columns=["y", "p"])


def lines(header, template, rows=ROWS):
    """Return the header, and a line for each row with its index `i`, label `y` and score `p`."""
    text = header + "\n"
    for index, (label, score) in enumerate(rows):
        text += template.format(i=index, y=label, p=score) + "\n"
    return text


def short_id(value):
    """Name a test case by the end of a parameter, which may be a whole file.

    Bytes are left out, and a dict of files gives only their names. A workbook or a gzip file
    holds the time when it was made, and parallel workers have to agree on each case's name.
    """
    if isinstance(value, bytes):
        return "bytes"
    if isinstance(value, dict):
        return " ".join(value)
    return repr(value)[-30:]


CSV = lines("y,p", "{y},{p}")
NAMED = lines("note,y,p", "Zoë’s café for 5 €,{y},{p}")  # noqa: RUF001
JSONL = lines("", '{{"y": {y}, "p": {p}}}').lstrip()


def workbook(**sheets):
    """Return the bytes of an .xlsx file, given the rows of each sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def parquet(names, *columns):
    """Return the bytes of a Parquet file, whose column names may repeat."""
    file = io.BytesIO()
    pq.write_table(pa.table(list(columns), list(names)), file)
    return file.getvalue()


def save(contents):
    """Write each text or bytes to the file that its key names. None writes nothing."""
    for name, content in contents.items():
        if content is None:
            continue
        path = Path(name)
        path.parent.mkdir(exist_ok=True, parents=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        else:
            path.write_bytes(content)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Return a function that saves files and reads them, by default with the columns y and p.

    It takes a dict as `save` does, or the content of one file, `p.csv`, and then further flags.
    It returns the predictions, or the message of a refusal.
    """
    monkeypatch.chdir(tmp_path)

    def read(contents, *flags, label="y", score="p"):
        if not isinstance(contents, dict):
            contents = {"p.csv": contents}
        save(contents)
        options = parse(["report", *contents, f"--label={label}", f"--score={score}", *flags])
        try:
            return predictions.read(options)
        except ValueError as error:
            return str(error)

    return read


def values(rows):
    """Return the labels and the first column of scores, as lists. Fail if there was a refusal."""
    assert not isinstance(rows, str), rows
    first_scores = next(iter(rows.scores.values()))
    return [rows.classes.labels.tolist(), first_scores.tolist()]


# Files that need no flag and get no note, by their names.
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
    "ids and a trailing separator.csv": lines("a,y,p", "{i},{y},{p},"),
    "ids, two models and a trailing separator.csv": lines("a,y,p,q", "{i},{y},{p},0.5,"),
    "ids, text and a trailing separator.csv": lines("a,y,p,b", "{i},{y},{p},x,"),
    "a gene first.csv": lines("PAR1,y,p", "0,{y},{p}"),
    "pandas index.csv": FRAME.to_csv(),
    "heading of two lines.csv": lines('"a\nnote",y,p', '"one,\ntwo",{y},{p}'),
    "savetxt.txt": lines("# y p", "{y:.18e} {p:.18e}"),
    "savetxt.csv": lines("# y,p", "{y:.3e},{p:.3e}"),
    "savetxt with commas in the header.txt": lines("# y,p", "{y:.3e} {p:.3e}"),
    "savetxt with spaces in the header.csv": lines("# y p", "{y:.3e},{p:.3e}"),
    "spaces and a blank first column.txt": FRAME.assign(a=None)[["a", "y", "p"]].to_csv(
        sep=" ", index=False
    ),
    "spaces and a blank last column.txt": FRAME.assign(a=1 - FRAME.y, b=None)[
        ["a", "y", "p", "b"]
    ].to_csv(sep=" "),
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
    "p.jsonl.zst": importlib.import_module(files.ZSTD_MODULE).compress(JSONL.encode()),
    "many keys.jsonl": "".join(
        json.dumps({"y": y, "p": p} | {f"f{n}": n for n in range(250)}) + "\n" for y, p in ROWS
    ),
    "optional keys.jsonl": lines("{}", '{{"k{i}": [1], "p": "{p}", "y": {y}}}'),
    "array.json": FRAME.to_json(orient="records", indent=2),
    "book.xlsx": workbook(
        notes=[["read me"]], data=[["Run 1"], [], [None, "Y", "p"], *([None, *row] for row in ROWS)]
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_needs_no_flag(read, name):
    rows = read({name: ORDINARY[name]})
    assert values(rows) == CLEAN
    assert rows.notes == []
    assert rows.n_dropped == 0


# Files that are read with a note: the content, the flags, and a part of that note.
ANNOUNCED = {
    "utf-16": (NAMED.replace(",", "\t").encode("utf-16"), [], "read as UTF-16"),
    "utf-16 with no mark": (CSV.encode("utf-16-le"), [], "read as utf-16-le"),
    "windows": (NAMED.encode("cp1252"), [], "read as Windows-1252"),
    "json from powershell": ({"p.jsonl": JSONL.encode("utf-16")}, [], "read as UTF-16"),
    "r": (lines('"y" "p"', '"{i}" {y} {p}'), [], "R's row names"),
    "r with commas": (lines('"y","p"', '"{i}",{y},{p}'), [], "R's row names"),
    "r with escapes": (
        lines('"a" "y" "p"', '"{i}" "said \\"no\\" twice" {y} {p}'),
        [],
        "R's row names",
    ),
    "r with commas, escapes": (
        lines('"a","y","p"', '"{i}","\\"no\\", twice",{y},{p}'),
        ["--lenient"],
        "R's row names",
    ),
    "r with blanks last": (
        lines('"a"\t"y"\t"p"\t"b"', '"{i}"\t0\t{y}\t{p}\t'),
        [],
        "R's row names",
    ),
    "r with spaces and blanks": (lines('"a" "y" "p" "b"', '"{i}" 0 {y} {p} '), [], "R's row names"),
    "spark's empty files": (
        {"_SUCCESS": "", "0.json": "", "1.json": JSONL},
        [],
        "Empty files are left out: 2",
    ),
    "savetxt with a footer": (
        lines("# y p", "{y} {p}") + "# end\n",
        ["--comment", "#"],
        "all or part of 1 of its lines",
    ),
    "indented comment": (CSV + "  # end\n", ["--comment", "#"], "all or part of 1 of its lines"),
    "r, lenient": (
        lines("guess\ty\tp", "r{i}\t0\t{y}\t{p}"),
        ["--skip", "0", "--lenient"],
        "R's row names",
    ),
    "row names and a blank column": (lines("y\tp\tb", "r{i}\t{y}\t{p}\t"), [], "R's row names"),
    "settings above": (
        "seed,42\n" + CSV,
        [],
        "The header is line 2, and the rows above it are left out",
    ),
    "header twice": ("# y,p\n" + CSV, [], "The header is line 2"),
    "comments": (
        "#a\n" + CSV + "#N/A,1\n",
        ["--comment", "#"],
        "1 of its lines, starting with line 8",
    ),
    "comments after numbers": (
        CSV.replace("0.6", "0.6 # odd, this"),
        ["--comment", "#"],
        "starting with line 4",
    ),
    "extra field": (
        CSV.replace("0.6", "0.6,x"),
        ["--lenient"],
        "Line 4, '0,0.6,x', is the first that only --lenient",
    ),
    "stray quote": (lines("y,p,a", '{y},{p},"b"c'), ["--lenient"], "only --lenient accepts"),
}


@pytest.mark.parametrize("name", ANNOUNCED)
def test_a_guess_is_announced(read, name):
    content, flags, note = ANNOUNCED[name]
    rows = read(content, *flags)
    assert values(rows) == CLEAN
    assert len(rows.notes) == 1
    assert note in rows.notes[0]


@pytest.mark.parametrize("n_ascii_rows", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1250", ["Łódź", "Białystok", "Częstochowa"]),
        ("cp1251", ["Москва", "Казань", "Пермь"]),
        ("cp1252", ["München", "Köln", "Gießen"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα"]),
        ("cp1254", ["İstanbul", "Eskişehir", "Muğla"]),
        ("gb18030", ["北京", "上海", "广州"]),
        ("utf-16-be", ["Łódź", "Αθήνα", "上海"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_in_any_script(read, encoding, cities, n_ascii_rows):
    column = ["Rome"] * n_ascii_rows + cities * 10
    frame = pd.DataFrame({"y": np.arange(len(column)) % 2, "p": 0.5, "city": column})
    rows = read(frame.to_csv(index=False).encode(encoding), "--by=city")
    assert rows.slices["city"][-3:].tolist() == cities


@pytest.mark.parametrize("delimiter", [",", "\t", ";", "|", " "])
@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(("first", "last"), [(10, 300), (7, 8), (0, 399)])
def test_lone_quotes_swallow_no_rows(read, delimiter, position, first, last):
    table = [["y", "p"], *([str(row % 3 % 2), str(row)] for row in range(400))]
    for row, fields in enumerate(table, start=-1):
        fields.insert(position, '"' if row in (first, last) else "x")
    content = "\r\n".join(delimiter.join(fields) for fields in table)

    complaint = read(content)
    assert f"data row {first + 1} starts a value that runs over {last - first + 1} " in complaint
    assert "pass --quote ''" in complaint
    assert values(read(content, "--quote="))[1] == list(range(400))


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ('y,p,a\n0,1,x\n1,2,"y\n0,3,z\n1,4,"w"\n1,5,v\n', ["--lenient"]),
        ('y,p,a\n0,1,x\n1,2,"y\n0,3,z\n', ["--lenient"]),
        ('y,p,"a\n0,1,5"\n1,2,y\n0,3,z\n', []),
        ('y,b,p,a\n0,"b, c",1,"Rocky\n1,b,2,II"\n1,b,2,y\n', []),
        ("y,p,a\n0,1,'tis\n1,2,dogs'\n1,2,y\n", ["--quote", "'"]),
        ('y;p;a\nno;1,5%;"\nyes;-2e-3;"\nyes;2;y\n', ["--pos-label=yes"]),
    ],
    ids=short_id,
)
def test_other_quotes_that_swallow_rows(read, content, flags):
    assert "that look like rows" in read(content, *flags)


@pytest.mark.parametrize("delimiter", [",", "\t", ";", " "])
@pytest.mark.parametrize("columns", ["ypt", "typ", "ytp"])
def test_real_text_of_several_lines(read, delimiter, columns):
    texts = [
        "Flat 2\nHigh Street, 12, Leeds",
        'He said:\n\n"no"\n',
        "1, 2\n3",
        "a;b;c\nd\te\tf",
        "\n",
    ]
    rows = read(FRAME.assign(t=texts)[list(columns)].to_csv(sep=delimiter, index=False))
    assert values(rows) == CLEAN
    assert rows.notes == []


@pytest.mark.parametrize("n_rows_after", [0, 10, 500_000])
def test_a_quote_that_is_never_closed(read, n_rows_after):
    content = lines("y,p,a", "{y},{p},x") + '1,2,"y\n' + "0,3,z\n" * n_rows_after
    assert "Line 7" in read(content)
    assert len(values(read(content, "--quote="))[0]) == 6 + n_rows_after


def test_a_large_file_with_text_of_several_lines(read):
    frame = pd.DataFrame({"y": np.arange(100_000) % 2, "p": np.arange(100_000)})
    text = "Some words, and more of them, go here.\n" * 5
    assert values(read(frame.assign(t=text).to_csv(index=False)))[1] == frame.p.tolist()


def test_text_that_holds_rows(read):
    frame = FRAME.assign(t="Such as:\n1,0.5,a\n0,0.2,b")
    content = frame.to_csv(index=False)
    assert """pass --quote '"'""" in read(content)
    assert values(read(content, '--quote="')) == CLEAN
    assert values(read(workbook(a=[list(frame), *frame.to_numpy().tolist()]))) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause", "flags"),
    [
        (CSV + "1,NA\n,0.5\n1,\n", "'p' has no value in data row 6", ["--drop-missing"]),
        (
            {"p.parquet": FRAME.reindex(range(6)).fillna({"y": 1}).to_parquet()},
            "in data row 6",
            ["--drop-missing"],
        ),
        (
            {"p.jsonl": JSONL + '{"y": 1}\n{"y": 1, "p": NaN}'},
            "'p' has no value in data row 6",
            ["--drop-missing"],
        ),
        (lines("y,p,a", '{y},{p},"b'), "has a stray quotation mark", ["--quote", ""]),
        (CSV + "1,#DIV/0!\n", "'p' has no value in data row 6", ["--drop-missing"]),
        ({"p.jsonl": JSONL + "[1, 0.5]"}, "'y' has no value in data row 6", ["--drop-missing"]),
        (lines("y,p,note", "{y},{p}"), "Line 2, '0,0.125', has too few fields", ["--lenient"]),
        ("1,0.5\n" + CSV, "rows of data above it", ["--skip", "1"]),
        ("a,0.5\na,0.2\n" + CSV, "or pass --skip 2", ["--skip", "2"]),
        (lines("a,y,b,p,q", "{i},{y},1,{p},0.5,"), "If the first holds row names", ["--lenient"]),
        (CSV + "# end\n", "Line 7, '# end', has too few fields", ["--comment", "#"]),
        (
            CSV.replace("\n0", "\nNo").replace("\n1", "\nYES", 1).replace("\n1", "\nyes"),
            "Name",
            ["--pos-label", "Yes"],
        ),
        (
            {"p.xlsx": workbook(a=[["y", "p"], [1, 2]], b=[["y", "p"], *ROWS])},
            "sheets 'a', 'b'",
            ["--sheet", "B"],
        ),
    ],
    ids=short_id,
)
def test_the_flag_that_a_refusal_names_mends_it(read, content, cause, flags):
    complaint = read(content)
    assert cause in complaint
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
    ids=short_id,
)
def test_reading_flags(read, content, flags):
    rows = read(content, *flags)
    assert values(rows) == CLEAN
    assert rows.notes == []


def test_dropped_rows_are_counted_and_leave_every_column(read):
    rows = read(
        "y,p,w,g\n1,.1,1,a\nNA,.2,2,b\n0,.3,,c\n0,.4,4,\n0,.5,5,e\n",
        "--weight=w",
        "--by=g",
        "--drop-missing",
    )
    assert values(rows) == [[True, False], [0.1, 0.5]]
    assert rows.n_dropped == 3
    assert rows.weights.tolist() == [1, 5]
    assert rows.slices["g"].tolist() == ["a", "e"]


def test_a_comma_that_may_mark_thousands_is_refused(read):
    content = 'y,p\n1,"2,220"\n0,900\n'
    assert "may mark thousands (pass --decimal .) or decimals (pass --decimal ,)" in read(content)
    assert values(read(content, "--decimal", "."))[1] == [2220, 900]
    assert values(read(content, "--decimal", ","))[1] == [2.22, 900]


@pytest.mark.parametrize("content", ["y;p\n1;1.082\n0;900\n", "y\tp\n1\t1.082\n0\t900\n"])
def test_a_point_that_may_mark_thousands_is_refused(read, content):
    assert "may mark thousands (pass --decimal ,) or decimals (pass --decimal .)" in read(content)
    assert values(read(content, "--decimal", ","))[1] == [1082, 900]
    assert values(read(content, "--decimal", "."))[1] == [1.082, 900]
    assert "data row 1 of b.csv, beside '900'" in read({"a.csv": CSV, "b.csv": content})


def test_a_padded_number_beside_a_whole_one_is_refused_between_commas_too(read):
    assert "may mark thousands" in read("y,p\n1,1.080\n0,900\n")


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ("y,p\n1,1.082\n0,900\n", [1.082, 900]),
        ("y;p\n1;1.082\n0;900\n0;0.125\n", [1.082, 900, 0.125]),
        ("y;p\n1;1.082\n0;900\n0;2.5\n", [1.082, 900, 2.5]),
        ("y;p\n1;1.082\n0;-12.500\n0;0\n", [1.082, -12.5, 0]),
        ("y;p\n1;82\n0;900\n", [82, 900]),
    ],
)
def test_ordinary_decimal_points_need_no_flag(read, content, scores):
    rows = read(content)
    assert values(rows)[1] == scores
    assert rows.notes == []


def test_other_values_settle_the_decimal_mark(read):
    assert values(read('y,p\n1,"2,220"\n0,"\N{MINUS SIGN}1,900.5"\n'))[1] == [2220, -1900.5]
    assert values(read("y;p\n1;2 220\n0;1.900,5\n"))[1] == [2220, 1900.5]
    assert read("y;p;w\n1;0,5;1.440\n0;0,1;900\n", "--weight", "w").weights.tolist() == [1440, 900]


@pytest.mark.parametrize("flags", [[], ["--decimal", ","]])
def test_stored_numbers_have_no_thousands(read, flags):
    book = workbook(a=[["y", "p", "w"], [0, "0,5", 1.125], [1, "0,75", 2.25]])
    records = '{"y": 0, "p": "0,5", "w": 1.125}\n{"y": 1, "p": "0,75", "w": 2.25}\n'
    for file in {"p.xlsx": book}, {"p.jsonl": records}:
        rows = read(file, "--weight", "w", *flags)
        assert values(rows)[1] == [0.5, 0.75]
        assert rows.weights.tolist() == [1.125, 2.25]
        assert rows.notes == []


def test_a_stored_decimal_point_gets_no_note(read):
    assert read({"p.xlsx": workbook(a=[["y", "p"], [0, 1.125], [1, 900]])}).notes == []


def test_scores_that_are_true_or_false(read):
    frame = FRAME.assign(p=FRAME.p > 0.5)
    for file in {"p.jsonl": frame.to_json(orient="records", lines=True)}, frame.to_csv():
        assert values(read(file))[1] == [0, 1, 1, 0, 1]


def test_integers_after_row_names(read):
    assert values(read('"a","y","p"\n"1",1,0,5\n"2",0,1,7\n')) == [[False, True], [5, 7]]


def test_spaces_that_vary_only_far_down(read):
    start = lines("a y p", "1 {y} {p}", ROWS * 20)
    scores = CLEAN[1] * 20 + [0.5]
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
    parts = {
        "b[0].parquet": FRAME[:2].to_parquet(),
        "a.parquet": FRAME[2:].to_parquet(),
        "swapped.parquet": FRAME[["p", "y"]].to_parquet(),
    }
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
    assert rows.slices["day"].tolist() == [2, 2, 10, 10, 10]
    assert rows.slices["site"].tolist() == ["a b", "a b", "c", "c", "c"]


@pytest.mark.parametrize(
    "content",
    [CSV.encode(), JSONL.encode(), gzip.compress(FRAME.to_parquet())],
    ids=["csv", "json", "gz"],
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
        {
            "a.parquet": parquet(("y", "p"), [0], [0.5]),
            "b.parquet": parquet(("y", "p"), [0, 1], [2**60, 2**60 + 1]),
        },
        {"p.csv": "y,p\n" + "0,0\n" * 30_000 + "1,0.25\n"},
    ],
    ids=short_id,
)
def test_different_numbers_never_tie(read, contents):
    *others, last = values(read(contents))[1]
    assert max(others) < last


def test_equal_numbers_always_tie(read):
    rows = read("y,p\n0,0.5\n1,0.50000000000000000000\n1,5e-1\n")
    assert values(rows)[1] == [0.5] * 3
    assert rows.notes == []
    assert "more digits than a float" in read(f"y,p\n0,{LONG[0]}\n1,{LONG[1]}\n").notes[0]


def test_a_threshold_among_scores_that_were_moved_apart(read):
    content = f"y,p\n0,{LONG[0]}\n1,{LONG[1]}\n"
    assert "cannot tell from --threshold 0.1" in read(content, "--threshold=0.1")
    assert min(values(read(content, "--threshold=0.09"))[1]) > 0.09


def test_float32_stays_float32(read):
    rows = read({"p.parquet": FRAME.astype({"p": "float32"}).to_parquet()})
    assert rows.scores["p"].dtype == np.float32


@pytest.mark.parametrize("n_keys", [3, 40])
@pytest.mark.parametrize(
    ("dtype", "step"), [("int64", 2**40 + 1), ("float32", 0.1), ("float64", 0.1)]
)
def test_numeric_keys(read, n_keys, dtype, step):
    codes = np.arange(80) * 7 % n_keys
    keys = (codes * step).astype(dtype)
    content = parquet(("y", "p", "g"), [0, 1] * 40, range(80), keys)
    assert read({"p.parquet": content}, "--group", "g").groups["g"].tolist() == codes.tolist()


def test_nan_and_null_are_missing_labels(read):
    content = parquet(("y", "p"), pa.array([0.0, 1.0, np.nan, None]), range(4))
    assert read({"p.parquet": content}, "--drop-missing").n_dropped == 2


def test_slices_stay_as_they_are_written(read):
    rows = read("y,p,a,b\n0,1,007,NA\n1,2,7,x\n0,3, 7 ,X\n", "--by", "a", "--by", "b")
    assert rows.slices["a"].tolist() == ["007", "7", "7"]
    assert rows.slices["b"].tolist() == ["NA", "x", "X"]
    assert rows.notes == ["Column 'b' holds 'X' and 'x', which are taken to be different."]


def test_ids_may_differ_in_case_or_punctuation(read):
    rows = read("y,p,g\n0,1,aB-3\n1,2,Ab-3\n0,3,aB_3\n1,4,aB-3.\n", "--group=g", "--by=g")
    assert len(set(rows.groups["g"])) == len(set(rows.slices["g"])) == 4


@pytest.mark.parametrize(
    "keys", ["NA NA EU APAC", "na na de fr", "Nan Nan Bob Eve", "null cat cat dog"]
)
def test_a_group_that_only_looks_missing(read, keys):
    content = parquet(("y", "p", "g"), [0, 1, 0, 1], range(4), keys.split())
    rows = read(content, "--group=g", "--drop-missing")
    assert (len(set(rows.groups["g"])), rows.n_dropped, rows.notes) == (3, 0, [])


@pytest.mark.parametrize(("word", "other"), [("NA", "p1"), ("NA", "de"), ("NULL", "EU")])
def test_unknown_groups_are_not_one_group(read, word, other):
    content = f"y,p,g\n0,1,{word}\n1,2,{word}\n0,3,{other}\n1,4,{other}\n"
    for flags in [], ["--drop-missing"]:
        assert f"holds {word!r} in 2 rows" in read(content, "--group=g", *flags)
    assert read(content.replace(word, ""), "--group=g", "--drop-missing").n_dropped == 2
    assert len(set(read(content.replace(word, "renamed"), "--group=g").groups["g"])) == 2


def test_keys_that_look_the_same(read):
    rows = read("y,p,g\n0,1,New York\n1,2,New\N{NO-BREAK SPACE}York\n", "--by=g")
    assert rows.slices["g"].tolist() == ["New York", "New York"]

    for invisible in "\0", "\N{ZERO WIDTH SPACE}":
        rows = read(f"y,p,g\n0,1,Rome\n1,2,Rome{invisible}\n", "--group=g")
        assert rows.groups["g"].tolist() == [0, 0]


def test_an_id_is_the_same_as_a_float(read):
    frame = FRAME.assign(g=[1, 1, 2, 2, 10])
    for write in pd.DataFrame.to_csv, pd.DataFrame.to_parquet:
        rows = read({"a": write(frame), "b": write(frame.astype({"g": float}))}, "--group", "g")
        assert len(set(rows.groups["g"])) == 3
    from_savetxt = read(lines("# y p g", "{y} {p} {i:.18e}"), "--by", "g")
    assert from_savetxt.slices["g"].tolist() == [0, 1, 2, 3, 4]


PETS = "y,p,q,r\nCat,1,1,1\ndog,2,2,2\ncat,3,3,3\nemu,4,4,4\n"


def test_one_class_against_the_rest(read):
    rows = read(PETS, "--pos-label", "CAT")
    assert values(rows)[0] == [True, False, True, False]
    assert rows.classes.names == ["rest", "Cat"]
    assert "All but 'Cat' count as negative" in rows.notes[0]


@pytest.mark.parametrize(
    ("label", "score"), [("Total", "5"), ("Grand total", "0"), ("Razem", "2.83"), ("0.6", "0.57")]
)
def test_a_totals_row_does_not_count_as_negative(read, label, score):
    content = CSV + f"{label},{score}\n"
    complaint = read(content, "--pos-label=1")
    assert f"{label!r} in data row 6, which looks like a totals row" in complaint
    assert "totals row" in read({"a.csv": content, "b.csv": content}, "--pos-label=1")
    assert values(read(content, "--pos-label=1", f"--class={label}"))[0] == [*CLEAN[0], False]


@pytest.mark.parametrize("ending", ["2,0.3\n", "total,0.1\ntotal,0.2\n", "2,0.1\n2,2.93\n"])
def test_a_rare_class_is_no_totals_row(read, ending):
    assert values(read(CSV + ending, "--pos-label=1"))[0][:6] == [*CLEAN[0], False]


def test_spellings_of_the_positive_class(read):
    content = "y,p\nYes,1\nyes.,2\nno,3\nyes\N{ZERO WIDTH SPACE},4\n"
    assert values(read(content, "--pos-label=yes"))[0] == [True, True, False, True]
    assert values(read("y,p\nNo,1\nno,2\na,3\nb,9\n", "--pos-label=no"))[0] == [1, 1, 0, 0]
    assert values(read("y,p\nY,1\ny,2\nN,3\nn,4\n", "--pos-label=y"))[0] == [1, 1, 0, 0]


@pytest.mark.parametrize("labels", ["a A b c", "a A b b", "Aa AA aa aa"])
def test_short_labels_in_both_cases(read, labels):
    first, second, *_ = labels.split()
    content = lines("y,p,q", "{y},1{i},0", [(label, 0) for label in labels.split()])
    flags = [f"--pos-label={first}", "--score=q"]
    assert "If they are two, name each with --class" in read(content, *flags)
    rows = read(content, *flags, f"--class={first}", f"--class={second}")
    assert values(rows)[0] == [True, False, False, False]


def test_the_case_of_negatives_does_not_matter(read):
    assert values(read("y,p\na,1\nA,2\nb,3\n", "--pos-label=b"))[0] == [False, False, True]


@pytest.mark.parametrize(
    "write", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet, pd.DataFrame.to_json]
)
def test_columns_named_after_both_cases(read, write):
    content = write(pd.DataFrame({"y": list("aAb"), "p_a": 1, "p_A": 2, "p_b": 3}))
    rows = read({"one": content, "two": content}, "--score=p_a", "--score=p_b", score="p_A")
    assert rows.classes.names == ["A", "a", "b"]
    assert rows.classes.labels.tolist() == [1, 0, 2] * 2
    assert score_matrix(rows)[0] == [2, 1, 3]


def test_vectors_for_both_cases(read):
    content = VECTOR_FRAME.assign(y=list("aAba")).to_parquet()
    assert "name each with --class" in read(content)
    rows = read(content, "--class=a", "--class=A", "--class=b")
    assert rows.classes.labels.tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("padding", ["-100", "255"])
@pytest.mark.parametrize(("negative", "positive"), [("0", "1"), ("no", "yes")])
def test_padding_does_not_count_as_negative(read, padding, negative, positive):
    content = f"y,p\n{negative},1\n{positive},2\n{padding},3\n"
    flag = f"--pos-label={positive}"
    assert f"If it is a class, pass --class={padding}." in read(content, flag)
    assert values(read(content, flag, f"--class={padding}"))[0] == [False, True, False]
    assert values(read(content.replace(padding, ""), flag, "--drop-missing"))[0] == [False, True]


@pytest.mark.parametrize("labels", [(0, 255), (255, 0), (1, 254, 255), (255, 0, 1)])
def test_255_can_be_a_class(read, labels):
    content = lines("y,p", "{y},{i}", [(label, 0) for label in labels])
    assert sum(values(read(content, f"--pos-label={labels[0]}"))[0]) == 1


def test_columns_named_after_numbers(read):
    content = "y,p_0,p_1,p_2\n0,1,1,1\n1,2,2,2\n2,3,3,3\n"
    rows = read(content, "--score=p_0", "--score=p_1", score="p_2")
    assert rows.classes.labels.tolist() == [1, 2, 0]


def test_a_class_for_each_column(read):
    scores = ["--score=q", "--score=r"]
    assert "a --class for each" in read(PETS, *scores)
    classes = read(PETS, *scores, "--class=emu", "--class=cat", "--class=dog").classes
    assert classes.labels.tolist() == [1, 2, 1, 0]
    assert classes.names == ["emu", "Cat", "dog"]
    assert classes.one_per_column


def test_two_columns_are_classes_only_on_request(read):
    content = "y,p,q\nq,1,1\np,2,2\n"
    assert "pass a --class for each" in read(content, "--score=q")
    assert read(content, "--score=q", "--class=p", "--class=q").classes.labels.tolist() == [1, 0]


def test_one_letter_in_both_cases_is_two_classes(read):
    assert values(read("y,p\nA,1\na,2\n", "--pos-label", "a"))[0] == [False, True]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (
            CSV + "1,high\n",
            [],
            "Column 'p' holds 'high' in data row 6, which is not a finite number.",
        ),
        (CSV + "1,inf\n", ["--drop-missing"], "'inf' in data row 6"),
        (CSV + '1,"0,5"\n', [], "'0,5' in data row 6, but the decimal mark is '.'"),
        (CSV, ["--decimal", ","], "pass --decimal ."),
        ("y,p\n0,10%\n1,80\n", [], "'80' in data row 2, but others have a percent sign"),
        (
            {"a.csv": "y;p\n0;60,5\n", "b.csv": "y,p\n1,80%\n"},
            [],
            "row 1 of a.csv, but others have a percent sign",
        ),
        (
            "y,p,w\n0,1,1\n1,2,-2\n",
            ["--weight", "w"],
            "'-2' in data row 2, but a weight cannot be negative",
        ),
        (
            'Title\na,y,p\n"b\nc",0,1\n\nd,1,0,5\n',
            [],
            "p.csv: Line 6, 'd,1,0,5', has too many fields",
        ),
        ("id,p,y\n1,0,25,1\n2,0,5,0\n", [], "Line 2, '1,0,25,1', has too many fields"),
        (CSV.replace("\n", "\r\n") + "Total\r\n", [], "Line 7, 'Total', has too few fields"),
        (CSV + "Total\n", ["--lenient"], "'p' has no value in data row 6"),
        (
            lines("y,p,é", "{y},{p},0").encode("cp1252"),
            ["--by", "è"],
            "If that is wrong, pass --encoding.",
        ),
        (CSV + "3,2.83\n", [], "Look for a totals row"),
        (CSV + CSV, [], "'p' in data row 6"),
        (CSV.partition("\n")[2], [], "It has no header: line 1 holds numbers."),
        ("yes 1e-1\nno 2e-1\n", [], "It has no header"),
        (lines("label,prob,ps", "{y},{p},0"), [], "no column 'y'. The nearest are"),
        (lines("y,p,P", "{y},{p},0"), [], "More than one column is called 'p'"),
        (
            {"p.parquet": parquet(("y", "p", "p"), [0], [0], [0])},
            [],
            "More than one column is called 'p'",
        ),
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
    ],
    ids=short_id,
)
def test_refusals(read, content, flags, cause):
    assert cause in read(content, *flags)


@pytest.mark.parametrize("level", range(1, 10))
def test_bzip2_of_any_level(read, level):
    assert values(read({"p.csv.bz2": bz2.compress(CSV.encode(), level)})) == CLEAN


@pytest.mark.parametrize("magic_number", [0x184D2A50, 0x184D2A5F])
def test_zstd_that_starts_with_a_skippable_frame(read, magic_number):
    frame = importlib.import_module(files.ZSTD_MODULE).compress(CSV.encode())
    skippable_frame = struct.pack("<III", magic_number, 4, len(frame))
    assert values(read({"p.csv.zst": skippable_frame + frame})) == CLEAN


def test_a_question_mark_is_a_missing_number_but_can_be_a_label(read):
    content = lines("y,p,w", "{y},{p},1") + "1,?,1\n0,0.5, ?\n"
    assert "'p' has no value in data row 6" in read(content)
    rows = read(content, "--weight=w", "--drop-missing")
    assert values(rows) == CLEAN
    assert rows.n_dropped == 2

    assert values(read("y,p\n!,1\n?,2\n", "--pos-label=?")) == [[False, True], [1, 2]]


def test_a_folder_is_one_parquet_table(read):
    save(
        {
            "table/_day=1/part-0.parquet": FRAME[:2].to_parquet(),
            "table/_day=2/000000_0": FRAME[2:].to_parquet(),
            "table/_day=2/.000000_0.crc": "crc",
            "table/_temporary/part-0.parquet": FRAME.to_parquet(),
            "table/_SUCCESS": "",
        }
    )
    rows = read({"table": None}, "--by=_day")
    assert values(rows) == CLEAN
    assert rows.slices["_day"].tolist() == [1, 1, 2, 2, 2]
    assert rows.notes == []
    assert values(read({"table/_day=*": None, "table": None})) == CLEAN


def test_a_folder_of_other_files_needs_a_glob(read):
    save({"runs/a/p.csv": CSV, "nothing/_SUCCESS": ""})
    pattern = str(Path("runs/**/*.csv"))
    assert f"pass '{pattern}'" in read({"runs": None})
    assert values(read({pattern: None})) == CLEAN
    assert "holds no Parquet files" in read({"nothing": None})


@pytest.mark.parametrize(
    "log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"]
)
def test_a_table_that_keeps_deleted_rows_is_refused(read, log):
    save({"lake/table/p.parquet": FRAME.to_parquet(), f"lake/table/{log}": "{}"})
    assert "rows that were deleted" in read({"lake/table": None})
    assert "rows that were deleted" in read({"lake": None})


JSON_FORMS = {
    "lines": JSONL,
    "objects with no line ends": JSONL.replace("\n", ""),
    "array": FRAME.to_json(orient="records"),
    "lists": json.dumps({"model": "a", "folds": [1, 2]} | FRAME.to_dict("list")),
    "pandas default": FRAME.to_json(),
    "pandas default, indented": FRAME.to_json(indent=2),
    "rows in another order": json.dumps({"y": FRAME.y.to_dict(), "p": FRAME.p[::-1].to_dict()}),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", JSON_FORMS)
def test_json_forms(read, form, encoding):
    assert values(read({"p.json": JSON_FORMS[form].encode(encoding)})) == CLEAN


def test_json_files_of_one_row(read):
    parts = {"a.json": '{"y": 0, "p": 0.1, "tags": [1]}', "y=1/b.json": '{"p": 0.9}'}
    assert values(read(parts)) == [[False, True], [0.1, 0.9]]


def test_json_columns_may_exceed_the_limit_for_a_record(read):
    content = json.dumps(FRAME.assign(text="x" * 8_000_000).to_dict("list"))
    assert values(read({"p.json": content})) == CLEAN


def test_json_columns_keep_long_numbers_apart(read):
    content = f'{{"y": [0, 1], "p": [{LONG[0]}, {LONG[1]}]}}'
    low, high = values(read({"p.json": content}))[1]
    assert low < high


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"y": [0, 1, 1], "p": [1, 2]}', "'y' has 3 values, and 'p' has 2"),
        ('{"y": [0, 1], "p": 0.5}', "'p' must hold an array"),
        ('{"y": {"a": 0, "b": 1}, "p": [1, 2]}', "'y' must hold an array"),
        ('{"y": {"a": 0, "b": 1}, "p": {"a": 1}}', "'p' has no value in data row 2"),
        ('{"y": [0, 1, null], "p": [1, 2, null]}', "has no value in data row 3"),
        ('{"y": {"a": 0, "a": 1}, "p": {"a": 1, "a": 2}}', "the key 'a' twice"),
        ('{"y": [0, 1], "q": [1, 2]}', "There is no column 'p'"),
        (FRAME.to_json(orient="split"), "or a key for each column"),
        (FRAME.to_json()[:-1], "It cannot be read as JSON"),
        ('{"y": [0, 1],\n "p": [1, 2,]}', "line 2 column"),
    ],
)
def test_json_columns_that_are_refused(read, content, cause):
    assert cause in read({"p.json": content})


RECORDS = [
    {"row": {"y": y, "More": {"w": i + 1, "a/b": "xy"[i % 2]}}, "scores": {"p": p, "q": 0}}
    for i, (y, p) in enumerate(ROWS)
]
NESTED_FRAME = pd.DataFrame(RECORDS)
NESTED_FILES = {
    "rows.jsonl": NESTED_FRAME.to_json(orient="records", lines=True),
    "array.json": json.dumps(RECORDS),
    "pandas default.json": NESTED_FRAME.to_json(),
    "lists.json": json.dumps(NESTED_FRAME.to_dict("list")),
    "groups of lists.json": json.dumps(
        {"row": NESTED_FRAME.row.tolist(), "scores": {"p": CLEAN[1]}}
    ),
    "structs.parquet": NESTED_FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", NESTED_FILES)
def test_a_dotted_name_selects_a_field(read, name):
    file = {name: NESTED_FILES[name]}
    flags = ["--weight=row.more.w", "--by=row.more.a/b", "--group=ROW.more.w"]
    rows = read(file, *flags, label="row.y", score="scores.p")
    assert values(rows) == CLEAN
    assert rows.weights.tolist() == [1, 2, 3, 4, 5]
    assert rows.slices["row.More.a/b"].tolist() == list("xyxyx")
    assert rows.groups["row.More.w"].tolist() == [0, 1, 2, 3, 4]

    assert "The nearest are 'scores.p'" in read(file, label="row.y", score="scores.pp")
    assert "no column 'scores.p.x'" in read(file, label="row.y", score="scores.p.x")


@pytest.mark.parametrize(
    "write",
    [pd.DataFrame.to_parquet, pd.DataFrame.to_json, lambda frame: frame.to_json(orient="records")],
)
def test_a_column_with_a_dot_in_its_name_wins(read, write):
    frame = pd.DataFrame({"y": FRAME.y, "s": [{"p": 9, "q": 7}] * 5, "s.p": FRAME.p})
    rows = read(write(frame), "--score=s.q", score="s.p")
    assert values(rows) == CLEAN
    assert rows.scores["s.q"].tolist() == [7] * 5

    frame = pd.DataFrame({"y": [*FRAME.y, 1], "s": [{"p": p} for p in FRAME.p] + [None]})
    assert "'s.p' has no value in data row 6" in read(write(frame), score="s.p")


def test_fields_of_files_with_one_row(read):
    parts = {f"{i}.json": json.dumps(record) for i, record in enumerate(RECORDS)}
    assert values(read(parts, label="row.y", score="scores.p")) == CLEAN


def workbook_with_a_date(serial_number, number_format, cell="C3"):
    """Return a workbook whose sheet `dated` has this cell, and whose `plain` has none."""
    book = openpyxl.load_workbook(io.BytesIO(workbook(plain=[["y", "p"], *ROWS])))
    sheet = book.copy_worksheet(book["plain"])
    sheet.title = "dated"
    sheet[cell] = serial_number
    sheet[cell].number_format = number_format
    file = io.BytesIO()
    book.save(file)
    return {"p.xlsx": file.getvalue()}


@pytest.mark.parametrize(("number", "number_format"), [(1e9, "[h]:mm"), (-9.2e18, "yyyy-mm-dd")])
def test_a_date_out_of_range_is_refused_with_its_place(read, number, number_format):
    book = workbook_with_a_date(number, number_format)
    assert "Row 3 of sheet 'dated' holds a date" in read(book, "--sheet=dated")
    assert values(read(book, "--sheet=plain")) == CLEAN
    assert values(read(workbook_with_a_date(number, "0"), "--sheet=dated")) == CLEAN


def test_sheets_are_read_from_their_first_cell(read):
    rows = [[], [None, "y", "p"], *([None, *row] for row in ROWS)]
    book = {"p.xlsx": workbook(empty=[], data=rows)}
    assert "'column0' has no value" in read(book, "--by=column0")
    assert "sheets 'empty', 'data' with --sheet" in read(book, "--sheet=other")


def test_class_columns_beside_numbered_labels_ask_for_their_classes(read):
    content = "y,p,cat,dog\n1,1,1,1\n2,2,2,2\n3,3,3,3\n"
    scores = ["--score=cat", "--score=dog"]
    complaint = read(content, *scores)
    assert "Pass a --class for each --score" in complaint
    assert "totals" not in complaint

    by_name = ["--class=emu", "--class=cat", "--class=dog"]
    assert "no --class is '1'" in read(content, *scores, *by_name)
    assert "names '1.0' twice" in read(content, *scores, "--class=1", "--class=1.0", "--class=2")
    by_number = ["--class=3", "--class=1", "--class=2"]
    assert read(content, *scores, *by_number).classes.labels.tolist() == [1, 2, 0]


VECTORS = [[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.25, 0.125, 0.625], [0.375, 0.5, 0.125]]
VECTOR_FRAME = pd.DataFrame({"y": [0, 1, 2, 0], "p": VECTORS})
ARRAY_FRAME = VECTOR_FRAME.assign(p=list(np.array(VECTORS, dtype="float32")))
VECTOR_FILES = {
    "lists.parquet": VECTOR_FRAME.to_parquet(),
    "float32.parquet": ARRAY_FRAME.to_parquet(),
    "fixed size.parquet": parquet(
        ("y", "p"), VECTOR_FRAME.y, pa.array(VECTORS, pa.list_(pa.float64(), 3))
    ),
    "rows.jsonl": VECTOR_FRAME.to_json(orient="records", lines=True),
    "columns.json": VECTOR_FRAME.to_json(),
    "lists.csv": VECTOR_FRAME.to_csv(),
    "printed by numpy.csv": ARRAY_FRAME.to_csv(),
}


def score_matrix(rows):
    assert not isinstance(rows, str), rows
    return np.column_stack(list(rows.scores.values())).tolist()


@pytest.mark.parametrize("name", VECTOR_FILES)
def test_a_column_of_vectors_is_a_score_for_each_class(read, name):
    rows = read({name: VECTOR_FILES[name]})
    assert score_matrix(rows) == VECTORS
    assert rows.classes.labels.tolist() == [0, 1, 2, 0]
    assert rows.classes.one_per_column
    assert rows.notes == []


def test_vectors_from_files_of_several_formats(read):
    assert score_matrix(read(VECTOR_FILES)) == VECTORS * len(VECTOR_FILES)
    assert read({"float32.parquet": None}).scores["p[0]"].dtype == np.float32


@pytest.mark.parametrize("labels", [["emu", "cat", "dog", "emu"], [3, 1, 2, 3]])
def test_the_order_of_a_vector_is_never_guessed(read, labels):
    file = {"p.parquet": VECTOR_FRAME.assign(y=labels).to_parquet()}
    assert "Pass a --class for each of the 3 entries" in read(file)

    classes = [f"--class={label}" for label in labels[:3]]
    assert read(file, *classes).classes.labels.tolist() == [0, 1, 2, 0]
    assert "once for each of the 3 entries" in read(file, *classes[:2])
    assert list(read(file, *classes, f"--pos-label={labels[1]}").scores) == ["p[1]"]


def test_pos_label_takes_one_entry_of_each_vector(read):
    frame = VECTOR_FRAME.assign(plain=[1, 2, 3, 4], other=VECTORS[::-1])
    file = {"p.parquet": frame.to_parquet()}
    scores = ["--score=plain", "--score=other"]
    assert "name a class with --pos-label" in read(file, *scores)

    rows = read(file, *scores, "--pos-label=2")
    assert list(rows.scores) == ["p[2]", "plain", "other[2]"]
    assert values(rows) == [[False, False, True, False], [0.25, 0.125, 0.625, 0.125]]


def test_one_entry_of_logits(read):
    logits = "y,p\n0,[9 1]\n1,[-4 0]\n"
    assert "do not add up to 1" in read(logits, "--pos-label=1")
    assert values(read(logits, "--pos-label=1", "--no-from-logits"))[1] == [1, 0]
    chances = values(read(logits, "--pos-label=1", "--from-logits"))[1]
    assert chances == pytest.approx([1 / (1 + np.exp(8)), 1 / (1 + np.exp(-4))])


@pytest.mark.parametrize("flags", [[], ["--pos-label=2"]])
def test_vectors_without_label_0_need_their_classes(read, flags):
    content = VECTOR_FRAME.assign(y=[1, 2, 2, 1]).to_parquet()
    assert "Label 0 never occurs" in read(content, *flags)
    rows = read(content, *flags, "--class=1", "--class=2", "--class=3")
    assert values(rows)[0] == [0, 1, 1, 0]


def test_missing_vectors_and_entries_can_be_dropped(read):
    frame = pd.DataFrame({"y": [1, 1, *VECTOR_FRAME.y], "p": [None, [0.5, None, 0.5], *VECTORS]})
    text = frame.to_csv(na_rep="NA").replace("None", "nan")
    for file in {"p.parquet": frame.to_parquet()}, {"p.json": frame.to_json()}, {"p.csv": text}:
        assert "'p[0]' has no value in data row 1" in read(file)
        assert score_matrix(read(file, "--drop-missing")) == VECTORS


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("y,p\n0,[1 2]\n1,[1 2 3]\n", [], "data row 2, but its first vector has 2 entries"),
        ("y,p\n0,[1 2]\n1,0.5\n", [], "data row 2, which is not one vector"),
        ("y,p\n0,[[1 2] [3 4]]\n1,[1 2]\n", [], "data row 1, which is not one vector"),
        ("y,p\n0,[1 ... 2]\n1,[1 ... 2]\n", [], "'...' in data row 1, which is not a finite"),
        ("y,p\n0,[1 2]\n1,[1 2]\n2,[1 2]\n", [], "have a length of 2"),
        (parquet(("y", "p"), [0, 1], [[], [0.5]]), [], "a vector of 0 entries in data row 1"),
        (CSV, ["--class=1", "--pos-label=1"], "every --score is a model of that class"),
        (VECTOR_FRAME.to_parquet(), ["--weight=p"], "which is not a finite number"),
    ],
    ids=short_id,
)
def test_vectors_that_are_refused(read, content, flags, cause):
    assert cause in read(content, *flags)


def wide(n_columns):
    """Return the clean file with further columns, up to this many."""
    names = [f"feature_{number}" for number in range(n_columns - 2)]
    return lines("y,p," + ",".join(names), "{y},{p}" + ",0" * len(names))


def test_wide_files(read):
    empty_row = "," * 5999 + "\n"
    assert values(read(wide(6000) + empty_row)) == CLEAN

    complaint = read(wide(6000), "--weight", "featur_17")
    assert "The nearest are 'feature_17', " in complaint
    assert len(complaint) < 200

    assert "It has 20,001 columns, and the limit is 20,000." in read(wide(MAX_COLUMNS + 1))


def test_long_lines(read):
    start = lines("y,p,a", "{y},{p},b", ROWS * 400)
    within_limit = "1,1," + "x" * 1_900_000 + "\n"
    assert len(values(read(start + within_limit))[0]) == 2001

    over_limit = "1,1," + "x" * MAX_LINE_LENGTH + "\n"
    assert "Line 2,002 is longer than the limit" in read(start + over_limit + "1,1,b\n")


@pytest.mark.parametrize("start", ['{"y": [0, 1], "p": [1, 2], ', JSONL + '{"y": 0, "p": 1, '])
def test_deep_json(read, start):
    def nested(depth):
        return start + '"a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert values(read(nested(MAX_DEPTH)))[0][:2] == [False, True]
    for depth in MAX_DEPTH + 1, 1_000_000:
        assert "nested past the limit of 500 levels" in read(nested(depth))


def test_brackets_in_json_strings_are_not_levels(read):
    texts = ["\\", '"' + "[" * 600, '\\"{' * 200_000, "\\" * 300_000, "{" * 600_000]
    assert values(read(FRAME.assign(text=texts).to_json(orient="records"))) == CLEAN


@pytest.mark.parametrize("module", ["gzip", "bz2", "lzma", files.ZSTD_MODULE])
def test_how_far_a_file_may_expand(read, monkeypatch, module):
    compress = importlib.import_module(module).compress
    padded = compress(CSV.encode() + b"\n" * 1_500_000)
    assert values(read(padded)) == CLEAN

    monkeypatch.setattr(files, "ALWAYS_ALLOWED_BYTES", 50)
    assert "expands past the limit" in read(padded)
    assert values(read(compress(lines("y,p", "{y},{p}", ROWS * 9).encode())))[1] == CLEAN[1] * 9


def test_how_far_a_workbook_may_expand(read, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_ALLOWED_BYTES", 50)
    book = io.BytesIO(ORDINARY["book.xlsx"])
    assert values(read(book.getvalue())) == CLEAN

    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 10_000_000)
    assert "expands past the limit" in read(book.getvalue())


def test_a_sheet_with_a_cell_in_its_far_corner(read):
    assert "Cell limit exceeded" in read(workbook_with_a_date(1, "0", cell="XFD1048576"))
