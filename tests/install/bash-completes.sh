#!/usr/bin/env bash
. "$(dirname "$0")/../support/help.sh"

# offers WORD...: what is offered for the last word.
offers() {
  bash -c '. "$0"; COMP_WORDS=(cuweld "$@") COMP_CWORD=$#
    _command_offset() { COMPREPLY=("the completion of ${COMP_WORDS[$1]}"); }
    _cuweld cuweld; printf "%s\n" "${COMPREPLY[@]}"' "$root/packaging/completion/cuweld.bash" "$@" | sort -u
}
same "$(offers -)" "$(options_of)"
for name in $(subcommands); do
  offers --arch 90 "${name:0:2}" | grep -x "$name"
  same "$(offers -v "$name" -)" "$(options_of "$name")"
done
same "$(offers --strategy p | xargs)" 'plain ptx'
same "$(offers --diagnostics-format = | xargs)" 'json text'
same "$(offers --arch = 90 inspect a.o --emb)" --embedded
mkdir 'some folder'
touch 'some file'
same "$(offers --cuda-home so)" 'some folder'
same "$(offers -Xnvcc -G make -)" 'the completion of make'
same "$(offers explain --why inspect g++ '')" 'the completion of g++'
