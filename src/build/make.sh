#!/bin/sh
# Stands first on the PATH as make. If a call from outside make builds the program, this writes down
# its variables and options.
here=${0%/*}
PATH=${PATH%%"$here":*}${PATH#*"$here":}
[ -z "${MAKELEVEL-}" ] || exec make "$@"
make "$@" || exit
[ -e "$GRADER_PRODUCT" ] || exit 0
# These are each run's own.
unset HOME TMPDIR PWD OLDPWD
{
    export -p
    printf 'set --'
    before=
    for word; do
        case $before:$word in
        -f:* | *:*=* | *:-[efikrRs]) printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")" ;;
        esac
        [ "$word" = -f ] && before=-f || before=
    done
} >"$here/../make-call"
