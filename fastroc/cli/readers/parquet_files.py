"""Reading Parquet."""

from __future__ import annotations

import functools
import itertools
from pathlib import Path

from ..database import Database, literal, path_list, reader_call
from ..files import is_parquet
from ..names import normalize_name
from .batch import Batch, partition_values


def group_files(files: list[str], wanted: list[str], database: Database) -> list[list[str]]:
    """Split the files into batches, keeping their order.

    The parts of a Parquet table load several times as fast in one query as one by one. So if all
    files are Parquet, neighbours share a batch where they have the same schema and their folders
    give the same values for the `wanted` columns. Otherwise each file is a batch of its own.
    """
    if len(files) == 1 or not all(is_parquet(file) for file in files):
        return [[file] for file in files]

    query = f"""
        SELECT file_name, list(struct_pack(*COLUMNS(* EXCLUDE (file_name))))
        FROM parquet_schema({path_list(files)})
        GROUP BY file_name
    """
    schemas = dict(database.run(query))

    def batch_key(file: str) -> object:
        # If DuckDB spells the path differently, the file gets a key that no other has.
        schema = schemas.get(str(Path(file).absolute()), file)
        from_folders = partition_values(file)
        return schema, [from_folders.get(normalize_name(name)) for name in wanted]

    return [list(alike) for _, alike in itertools.groupby(files, batch_key)]


def load_parquet(batch: Batch, first_file: Path) -> None:
    """Load the batch's files, of which the first has been decompressed to `first_file`."""
    source = reader_call("read_parquet", [first_file, *batch.files[1:]])
    names = _column_names(batch.database, source, first_file)
    # Columns are selected by position, so that their names never enter a query.
    columns = [(name, f"#{position}") for position, name in enumerate(names, start=1)]
    fields_of = functools.partial(_struct_fields, batch.database, source)
    batch.select_columns(source, batch.with_fields(columns, fields_of))


def _struct_fields(database: Database, source: str, expression: str) -> list[tuple[str, str]]:
    """Return the name and the SQL of each field, if the expression's value is a struct."""
    value_type = database.run(f"DESCRIBE SELECT {expression} FROM {source}")[0][1]
    # The type of a list of structs ends with a square bracket.
    if not (value_type.startswith("STRUCT(") and value_type.endswith(")")):
        return []
    described = database.run(f"DESCRIBE SELECT unnest({expression}) FROM {source}")
    return [(name, f"struct_extract({expression}, {literal(name)})") for name, *_ in described]


def _column_names(database: Database, source: str, path: Path) -> list[str]:
    """Return the columns' names as the file stores them, including any that repeat."""
    names = [row[0] for row in database.run(f"DESCRIBE FROM {source}")]
    if not any(name[-1:].isdigit() for name in names):
        return names

    # DuckDB renames a second `x` to `x_1`, which would hide that `x` is ambiguous.
    schema = database.run(f"SELECT name FROM parquet_schema({path_list([path])})")
    stored_names = {row[0] for row in schema}
    for position, name in enumerate(names):
        if name not in stored_names:
            names[position] = name.rpartition("_")[0]
    return names
