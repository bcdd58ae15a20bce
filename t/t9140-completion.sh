#!/bin/sh
# Bash completion, which follows each command's option table.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# offers WORD...: what bash is offered for the last of these words.
offers() {
	bash -c '. "$0" && COMP_WORDS=("$@") && COMP_CWORD=$(($# - 1)) &&
		_gnnmill "$1" && echo "${COMPREPLY[*]}"' "$source_dir/tools/completion.bash" "$@"
}

check 'it completes options' 'test "$(offers gnn-split --frac)" = --fractions'

check 'it completes choices, after a space or an equals sign' '
	test "$(offers gnn-train --model ga)" = gat &&
	test "$(offers gnn-train --norm = l)" = layer &&
	test "$(offers gnn-train --optimizer =)" = "adam sgd" &&
	test "$(offers gnn-train --device c)" = "cpu cuda"
'

check 'it leaves files and numbers to bash' '
	test -z "$(offers gnn-train --init we)$(offers gnn-train --full co)" &&
	test -z "$(offers gnn-train --fanout -)$(offers gnn-import --like M)" &&
	test "$(offers gnn-predict --nodes "")" = "all train valid test"
'

check 'it is registered for every command' '
	for main in "$source_dir"/tools/gnn-*.c; do
		bash -c ". \"\$0\" && complete -p \"\$1\"" "$source_dir/tools/completion.bash" \
			"$(basename "$main" .c)" || exit
	done
'

done_testing
