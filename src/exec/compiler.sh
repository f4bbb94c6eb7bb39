#!/bin/sh
# Stands first on the PATH under a compiler's name, so that a student's own build adds the flags in
# GRADER_FLAGS and keeps its debugging information.
name=${0##*/}
[ "$name" = strip ] && exit
PATH=${PATH#*"${0%/*}":}
for word; do
    shift
    case $word in
    -s | -Wl,-s | -Wl,--strip-all | -w | -Werror* | -pedantic-errors | -static | -flto* | -fsanitize=*) continue ;;
    -O | -O[1-9sz] | -Ofast) echo "grader: the build optimises" >&2 ;;
    esac
    set -- "$@" "$word"
done
# shellcheck disable=SC2086 # The flags are separate words.
exec "$name" "$@" $GRADER_FLAGS
