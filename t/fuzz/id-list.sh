# shellcheck shell=sh
printf 'id\n5\n7.0\n' >column
printf '[\n "a",\n "b"\n]\n' >json
printf ',id,train,val\n0,5,1,False\n1,7,0,True\n' >masks
printf 'ann train\nbo valid\ncy test\n' >parts
printf '1 0 0\n0 1 0\n0 0 1\n' >bare-masks
