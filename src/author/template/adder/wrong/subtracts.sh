#!/bin/sh
# Wrong on purpose.
printf 'First: '
read -r first || exit 1
printf 'Second: '
read -r second || exit 1
echo $((first - second))
