# shellcheck shell=bash
# Bash completion for gnnmill's commands. It reads their --help, which their option tables print.

# Prints the completions of WORD. With none, bash offers file names.
# Usage: _gnnmill_words COMMAND WORD PREVIOUS
_gnnmill_words() {
	local help value
	help=$("$1" --help 2>/dev/null) || return 0
	if [[ $3 =~ ^--[a-z0-9-]+$ ]]; then
		value=$(sed -nE "s/^  (-., )?$3 ([^ ]+).*/\2/p" <<<"$help")
	fi
	if [[ ${value-} == *'|'* ]]; then
		# A choice in capitals, such as FILE, stands for something else.
		compgen -W "$(sed 's/\[[^]]*\]//g; s/|/ /g' <<<"$value")" -X '[[:upper:]]*' -- "$2"
	elif [[ -z ${value-} && $2 == -* ]]; then
		compgen -W "$(sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")" -- "$2"
	fi
}

# Bash splits --model=sa into three words.
_gnnmill() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	if [[ $word == = ]]; then
		word=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	mapfile -t COMPREPLY < <(_gnnmill_words "${1/#\~/$HOME}" "$word" "$previous")
}

complete -o default -F _gnnmill gnn-bench gnn-blocks gnn-export gnn-gen gnn-import gnn-info \
	gnn-partition gnn-predict gnn-recommend gnn-report gnn-sample gnn-split gnn-train
