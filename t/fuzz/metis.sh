# shellcheck shell=sh
printf '%% note\n4 2\n2\n1 3\n2\n\n' >plain
printf '2 1 1\r\n2 5\r\n1 5' >weighted
printf '2 1 111 2\n1 2 3 2 9\n4 5 6 1 9\n' >vertex-weights
