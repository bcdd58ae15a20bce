#!/bin/sh
# Each command's --help agrees with its manual, and the manual refers only to pages that exist.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

manuals=$source_dir/man

# Both print one option a line, as it is typed: "-o", "--output".
options_in_help() {
	sed -nE 's/^  ((-[a-zA-Z]), )?(--[a-z0-9-]+).*/\2 \3/p' | tr -s ' ' '\n' | grep . | sort -u
}

options_in_manual() {
	grep -h '^\.It Fl ' "$@" | tr -d '\134' | grep -oE 'Fl [-a-zA-Z0-9]+' | sed 's/^Fl /-/' |
		sort -u
}

pages_referred_to() {
	grep -hoE 'Xr gnn[a-z-]* [157]' "$manuals"/*.[157] | sed 's/^Xr //; s/ /./' | sort -u
}

for main in "$source_dir"/tools/gnn-*.c; do
	command=$(basename "$main" .c)
	page=$manuals/$command.1

	check "$command: every option in --help is in its page or in gnnmill(7)" '
		$command --help >help && options_in_help <help >offered && grep -qx -- --help offered &&
		options_in_manual "$page" "$manuals/gnnmill.7" >described &&
		! comm -23 offered described | grep .
	'

	check "$command: every option in its page is in --help" '
		test -f "$page" && ! options_in_manual "$page" | comm -23 - offered | grep .
	'

	check "$command: its page gives exit statuses and examples" '
		grep -q "^\.Sh EXIT STATUS" "$page" && grep -q "^\.Sh EXAMPLES" "$page"
	'

	check "$command: --version succeeds, and an unknown option is misuse" '
		$command --version | grep "^$command (gnnmill) [0-9]" &&
		expect_exit 2 $command --no-such-option 2>err && grep "^$command: " err
	'
done

check 'every page that the manual refers to exists' '
	pages_referred_to >wanted && test -s wanted && ! ls "$manuals" | comm -13 - wanted | grep .
'

done_testing
