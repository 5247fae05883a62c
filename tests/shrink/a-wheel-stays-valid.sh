#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

need python3
export PYTHONPATH=$CUWELD_TOOLS/packagers
python3 -c 'import wheel' 2>/dev/null || skip "no Python package wheel"
whole plain "${two_gpus[@]}"
name=demo-1.0-py3-none-linux_x86_64.whl
mkdir -p tree/demo tree/demo-1.0.dist-info
g++ -shared plain.o -o tree/demo/libplain.so
cp tree/demo/libplain.so 'tree/demo/a "b", é.so'
ar rcs tree/demo/libplain.a plain.o
head -c 200 /bin/sh >tree/demo/cut-off
: >tree/demo/__init__.py
printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n' >tree/demo-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n' >tree/demo-1.0.dist-info/WHEEL
succeeds python3 -m wheel pack tree

shrinks $name small.whl --gpu 90 --keep-name
smaller small.whl $name 20000
succeeds cuweld shrink $name --gpu 90 --keep-name
cmp small.whl shrunk/$name
succeeds python3 -m wheel unpack shrunk/$name # It checks every hash
same "$(entries 'demo-1.0/demo/a "b", é.so' .nv_fatbin)" sm_90
cmp demo-1.0/demo/cut-off tree/demo/cut-off
grep -q "^demo/libplain.a,sha256=.*,$(size_of demo-1.0/demo/libplain.a)\b" demo-1.0/*/RECORD
listing() { python3 -c 'import sys, zipfile; print([(i.filename, i.date_time, i.external_attr, i.create_system) for i in zipfile.ZipFile(sys.argv[1]).infolist()])' "$1"; }
same "$(listing small.whl)" "$(listing $name)"

# refused TEXT PYTHON: the code changes `files`, a list of names and contents, or after that `out`.
refused() {
  python3 -W ignore - $name "$2" "${3:-}" <<'END'
import sys, zipfile
old = zipfile.ZipFile(sys.argv[1])
files = [(name, old.read(name)) for name in old.namelist()]
exec(sys.argv[2])
with zipfile.ZipFile("bad.whl", "w", zipfile.ZIP_DEFLATED) as out:
    for name, data in files:
        out.writestr(name, data)
    exec(sys.argv[3])
END
  fails cuweld shrink bad.whl -o result.whl
  says bad.whl "$1"
  [ ! -e result.whl ]
}
for path in ../up /root a/../../up 'a\\..\\up' C:/up; do refused 'outside its folder' "files.append(('$path', b''))"; done
refused 'two entries named' 'files.append(files[0])'
refused 'has another size' '' 'out.filelist[0].file_size = 9 << 30'
refused 'limit of 32 GiB' 'files += [(str(i), b"") for i in range(33)]' 'for each in out.filelist: each.file_size = 1 << 30'
refused 'is encrypted' '' 'out.filelist[0].flag_bits |= 1'
refused 'is signed' 'files.append(("demo-1.0.dist-info/RECORD.jws", b""))'
refused 'no wheel' 'files = [each for each in files if "RECORD" not in each[0]]'
refused 'does not match its hash' 'files = [(name, data + b"#" * name.endswith(".py")) for name, data in files]'
refused 'cuweld does not know: sha999' 'files = [(name, data.replace(b"sha256=", b"sha999=")) for name, data in files]'
refused 'does not match its hash' 'files = [(name, data + b"\0" * name.endswith(".so")) for name, data in files]'
head -c 20000 $name >cut.whl
fails cuweld shrink cut.whl
says 'cut.whl is damaged or cut off'
