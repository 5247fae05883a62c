#!/usr/bin/env bash
# Each relative link in the README and the manual leads to a file, and to a heading if it names one.
# The README lists every page.
. "$(dirname "$0")/../support/lib.sh"

need python3
cat >links.py <<'END'
import re, sys
from pathlib import Path

def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)

def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose(page), re.M)}

broken = False
for page in map(Path, sys.argv[1:]):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            print(f"{page.name}: no {path}#{anchor}")
            broken = True
sys.exit(broken)
END
(cd "$root" && python3 "$work/links.py" ./*.md docs/*.md bench/*/*.md)
for page in "$root"/docs/*.md; do
  grep -qF "(docs/${page##*/})" "$root/README.md" || die "the README does not list ${page##*/}"
done

printf '# A `-O` title\n[good](#a--o-title), [bad](#other) and [absent](absent.md)\n' >wrong.md
fails python3 links.py wrong.md
same "$(cat out)" $'wrong.md: no #other\nwrong.md: no absent.md#'
