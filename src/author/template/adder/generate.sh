#!/bin/sh
# Prints one input. The same seed and size must always give the same one.
seed=$1
span=$(($2 * 20 + 1))
echo $((seed % span - span / 2))
echo $((seed / span % span - span / 2))
