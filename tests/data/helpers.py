import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd

from cml_core.io import load_uploads

SPARSE = pd.SparseDtype(float, 0.0)
HEADER = "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n"


def load(name, content, **options):
    return load_uploads({name: content.encode() if isinstance(content, str) else content}, **options)


def arff(attributes, rows, **options):
    """Two labels, then these attributes, the first on line 4."""
    declared = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return load("x.arff", f"{HEADER}{declared}@data\n{rows}\n", **options)


def values(column):
    return [None if pd.isna(value) else value for value in np.asarray(column, dtype=object)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def xml(*names):
    return ("<labels>" + "".join(f'<label name="{name}"/>' for name in names) + "</labels>").encode()
