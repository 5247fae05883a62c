#!/usr/bin/env bash
# Lines are typed into a real zsh, with a tab at the end of each.
. "$(dirname "$0")/../support/lib.sh"

need zsh
mkdir functions folder
touch folly.o
cp "$root/packaging/completion/_cuweld" functions
cat >setup.zsh <<'END'
fpath=($PWD/functions $fpath)
autoload -U compinit && compinit -u -D
keep() { print -r -- "${BUFFER% }" >>completed; BUFFER='print kep""t'; zle accept-line }
zle -N keep
bindkey -e '^G' keep
print rea""dy
END
cat >type.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell '. ./setup.zsh'
zpty -r shell seen '*ready*'
for line; do
  zpty -wn shell "cuweld $line"$'\t\C-g'
  zpty -r shell seen '*kept*'
done
zpty -d shell
END
TERM=vt100 timeout 120 zsh -f type.zsh --stra '--verbose --strategy l' '--arch 90 insp' 'inspect a.o --emb' \
  'inspect foll' '--cuda-home fol' 'explain --comm' 'dlink a.o --output-f' '-O ls --almost-a' 'explain ls --almost-a'
diff - completed <<'END'
cuweld --strategy=
cuweld --verbose --strategy lto
cuweld --arch 90 inspect
cuweld inspect a.o --embedded
cuweld inspect folly.o
cuweld --cuda-home folder/
cuweld explain --commands
cuweld dlink a.o --output-file=
cuweld -O ls --almost-all
cuweld explain ls --almost-all
END
