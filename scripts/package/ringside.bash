# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for ringside. Every word comes from the program's own --help and list.

_ringside_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# Completes the last name in a list such as sched,+al.
_ringside_events() {
	local program=$1 last=${cur##*[,+-]} names
	names=$("$program" list 2>/dev/null | awk 'NF { print $1 }')
	_ringside_offer -P "${cur%"$last"}" -W "$names" -- "$last"
}

# Fails unless the previous word is an option that takes a value.
_ringside_value() {
	local program=$1 help=$2 option value
	[[ $prev == -* ]] || return 1
	read -r option value < <(awk -v given="$prev" '/^ +-/ && ($1 == given "," || $1 == given ||
		$1 ~ /,$/ && $2 == given) { sub(/^ +(-., )?/, ""); sub(/  .*/, ""); print }' <<<"$help")
	case "$option $value" in
	*" ") return 1 ;;
	"--events "*) _ringside_events "$program" ;;
	"--user "*) _ringside_offer -u -- "$cur" ;;
	*" FILE" | *" OUT") _filedir ;;
	*" DIR") _filedir -d ;;
	esac
	return 0
}

_ringside() {
	local cur prev words cword split help usage at
	_init_completion -s || return
	local program=${words[0]/#\~/$HOME} subcommand=${words[1]}

	if ((cword == 1)) || [[ $subcommand == help ]]; then
		help=$("$program" --help 2>/dev/null)
		_ringside_offer -W "$(awk '/^Example/ { exit } /^  [a-z-]/ { print $1 }' <<<"$help")" \
			-- "$cur"
		return
	fi
	for ((at = 2; at < COMP_CWORD; at++)); do
		if [[ ${COMP_WORDS[at]} == -- ]]; then
			_command_offset $((at + 1))
			return
		fi
	done

	help=$("$program" help "$subcommand" 2>/dev/null) || return
	usage=$(sed '/^$/q' <<<"$help")
	if _ringside_value "$program" "$help" || [[ $split == true ]]; then
		return
	elif [[ $cur == -* ]]; then
		_ringside_offer -W "--help $({
			grep -oE '^ +(-., )?--[a-z-]+' <<<"$help"
			echo "$usage"
		} | grep -oE -- '--[a-z][a-z-]*' | grep -vx -- --help | sort -u)" -- "$cur"
	elif [[ $usage =~ TRACE|FILE|DIR ]]; then
		_filedir
		[[ $usage != *KIND* ]] || ((cword > 2)) ||
			_ringside_offer -W "$(awk '/^  -/ { exit } /^  [a-z]/ { print $1 }' <<<"$help")" -- "$cur"
	elif ((cword == 2)); then
		_ringside_offer -W "$(tr ' |[]' '\n' <<<"$usage" | grep -xE '[a-z]+' |
			grep -vx -e ringside -e "$subcommand" | sort -u)" -- "$cur"
	fi
}

complete -F _ringside ringside
