# shellcheck shell=bash
# Completion for cuweld. The subcommands and options come from its --help.

# Sets `options` to the options of `cuweld SUBCOMMAND`, each with the name of its value or nothing,
# and `subcommands` if there are any.
_cuweld_read_help() {
  local line word value
  options=() subcommands=()
  while IFS= read -r line; do
    if [[ $line =~ ^\ \ (-[^\ ,]+(,\ [^\ ,]+)*)(\ ([^\ ]+))?\ \  ]]; then
      value=${BASH_REMATCH[4]}
      for word in ${BASH_REMATCH[1]//,/}; do options[$word]=$value; done
    elif [[ $# = 1 && $line =~ ^\ \ ([a-z]+)\  ]]; then
      subcommands+=("${BASH_REMATCH[1]}")
    fi
  done < <("${1/#\~\//$HOME/}" "${@:2}" --help 2>/dev/null)
}

_cuweld_offer() { mapfile -t COMPREPLY < <(compgen "$@" -- "${current#=}"); }

_cuweld_value() {
  case $1 in
    DIR) compopt -o filenames 2>/dev/null; _cuweld_offer -d ;;
    *\|*) _cuweld_offer -W "${1//|/ }" ;;
  esac
}

_cuweld() {
  local current=${COMP_WORDS[COMP_CWORD]} subcommand='' subcommands at word
  local -A options
  COMPREPLY=()
  _cuweld_read_help "$1"
  for ((at = 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == -* ]]; then
      [[ ${options[$word]-} ]] || continue
      # bash makes three words of --name=value.
      [[ ${COMP_WORDS[at + 1]} != = ]] || at=$((at + 1))
      ((++at < COMP_CWORD)) || { _cuweld_value "${options[$word]}"; return; }
    elif [[ " ${subcommands[*]} " == *" $word "* ]]; then
      subcommand=$word
      _cuweld_read_help "$1" "$word"
    elif [[ $subcommand == '' || $subcommand == explain ]]; then
      # The rest is another command's, which bash-completion knows if it is loaded.
      ! declare -F _command_offset >/dev/null || _command_offset "$at"
      return
    fi
  done
  if [[ $current == -* ]]; then
    _cuweld_offer -W "${!options[*]}"
  elif [[ $subcommand == '' || $subcommand == explain || $subcommand == doctor ]]; then
    _cuweld_offer -c -W "${subcommands[*]}"
  fi
}

complete -o default -F _cuweld cuweld
