#!/bin/sh
# Runs nvcc for libtool, which asks for position-independent code in the host compiler's words.
for argument; do
	shift
	case $argument in
	-fPIC) set -- "$@" -Xcompiler -fPIC ;;
	*) set -- "$@" "$argument" ;;
	esac
done
exec "$@"
