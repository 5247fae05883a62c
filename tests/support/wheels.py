"""wheels.py make WHEEL TREE [ALGORITHM [FILLERS]], or check WHEEL-OR-FOLDER.

Makes a wheel of a folder's files, or checks the hashes in a wheel's RECORD. It uses no code of cuweld's.
"""

import base64
import csv
import hashlib
import io
import sys
import zipfile
from pathlib import Path


def hash_field(algorithm, data):
    return f"{algorithm}={base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest()).rstrip(b'=').decode()}"


def make(wheel, tree, algorithm="sha256", fillers="0"):
    name, version = Path(wheel).name.split("-")[:2]
    info = f"{name}-{version}.dist-info"
    files = {str(path.relative_to(tree)): path.read_bytes() for path in sorted(Path(tree).rglob("*")) if path.is_file()}
    files |= {f"{name}/f{i}": b"" for i in range(int(fillers))}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\nVersion: text\n".encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n"
    record = io.StringIO()
    csv.writer(record).writerows([(path, hash_field(algorithm, data), len(data)) for path, data in files.items()])
    files[f"{info}/RECORD"] = f"{record.getvalue()}{info}/RECORD,,\r\n"
    if int(fillers):
        zipfile.ZIP64_LIMIT = 1000  # In place of 2 GiB
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_STORED if int(fillers) else zipfile.ZIP_DEFLATED) as out:
        for path, data in files.items():
            out.writestr(path, data)


def check_rows(record, read):
    """Checks the hash and size in each row of a RECORD, and prints the hashes' algorithms."""
    rows = [row for row in csv.reader(io.StringIO(record.decode())) if row[1]]
    for path, field, size in rows:
        data = read(path)
        assert (field, size) == (hash_field(field.split("=")[0], data), str(len(data))), path
    print(*sorted({row[1].split("=")[0] for row in rows}))


def check(path):
    if Path(path).is_dir():
        for record in Path(path).rglob("*.dist-info/RECORD"):
            check_rows(record.read_bytes(), lambda name, base=record.parent.parent: (base / name).read_bytes())
        return
    with zipfile.ZipFile(path) as wheel:
        assert not any(entry.flag_bits & 8 for entry in wheel.infolist()), "PyPI refuses data descriptors"
        check_rows(wheel.read(next(name for name in wheel.namelist() if name.endswith("/RECORD"))), wheel.read)


{"make": make, "check": check}[sys.argv[1]](*sys.argv[2:])
