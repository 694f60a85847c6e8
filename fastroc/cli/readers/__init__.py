"""Loading the wanted columns of a file into DuckDB, with a module for each format."""

import tempfile
from pathlib import Path

from .. import files
from .batch import Batch
from .csv_files import load_csv
from .json_files import load_json
from .parquet_files import load_parquet
from .text_files import open_text
from .workbooks import load_workbook

_CSV_FLAGS = ("delimiter", "quote", "skip", "comment", "lenient")


def load(batch: Batch) -> str:
    """Load the batch as the table `part`, and return the name of its format."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        path = files.uncompressed(batch.files[0], scratch)
        if not files.first_bytes(path):
            raise ValueError("It is empty.")

        file_format = batch.options.format or files.detect_format(path, batch.files[0])
        if file_format in ("parquet", "json"):
            _refuse_csv_flags(batch, file_format)

        if file_format == "parquet":
            load_parquet(batch, path)
        elif file_format == "xlsx":
            load_workbook(batch, path, scratch)
        elif file_format == "json":
            load_json(batch, open_text(path, batch.options.encoding, batch.notes), scratch)
        else:
            text = open_text(path, batch.options.encoding, batch.notes)
            # Naming the default mark is how the user says that it does enclose values.
            load_csv(batch, text, scratch, trust_quotes=batch.options.quote == '"')
    return file_format


def _refuse_csv_flags(batch: Batch, file_format: str) -> None:
    """Raise if a flag was given that this format would ignore."""
    for flag in _CSV_FLAGS:
        if getattr(batch.options, flag) is not None:
            raise ValueError(f"--{flag} is for CSV, not {file_format}.")
