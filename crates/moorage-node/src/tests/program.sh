#!/bin/sh
# Stands for every program of a test's machine. It notes the call, fails if the test has planned
# that, and else does what the file `/acts/NAME` says.
root=${0%/usr/bin/*} name=${0##*/}
echo "$name $*" >>"$root/calls"
if [ -e "$root/fails-at" ] && [ "$(wc -l <"$root/calls")" -eq "$(cat "$root/fails-at")" ]; then
  echo "killed" >&2
  exit 137
fi
if [ -e "$root/acts/$name" ]; then
  . "$root/acts/$name"
fi
