#!/bin/sh
# Stands first on the PATH as make, and writes down the variables of the last call from outside make.
here=${0%/*}
PATH=${PATH%%"$here":*}${PATH#*"$here":}
if [ -z "${MAKELEVEL-}" ]; then
    (
        # These are each run's own.
        unset HOME TMPDIR PWD OLDPWD
        export -p
        printf 'set --'
        for word; do
            case $word in
            *=*) printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")" ;;
            esac
        done
    ) >"$here/../make-call"
fi
exec make "$@"
