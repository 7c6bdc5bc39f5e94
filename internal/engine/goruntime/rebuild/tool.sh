#!/bin/sh
# The go command runs each of its tools through this script, by -toolexec. It reports each step
# on descriptor 3. It makes every link fail, so that go runs and installs nothing.
#
#   LOCKSIM_MAIN    the import path of the one package to link
#   LOCKSIM_OUTPUT  where to put the binary; if empty, the linker is not run

case ${TOOLEXEC_IMPORTPATH-} in
"") exec "$@" ;; # go is asking for the tool's version
*" [$LOCKSIM_MAIN]") ;;
*.test\]) exit 1 ;; # part of another package's test
esac

# Only the linker gets -buildid and its value in one word.
id='' binary='' previous=''
for argument; do
	case $argument in -buildid=*) id=${argument#*=} ;; esac
	if [ "$previous" = -o ]; then binary=$argument; fi
	previous=$argument
done

if [ -z "$id" ]; then
	echo "compile $TOOLEXEC_IMPORTPATH" >&3
	case "$*" in *" -locksim.count="*)
		# The package gets counters. The builder answers with a script that sets the compiler's arguments.
		request=$(mktemp -d "$GOTMPDIR/count.XXXXXX") || exit 1
		printf '%s\0' "$PWD" "$@" >"$request/arguments" || exit 1
		echo "count $request" >&3
		until [ -e "$request/answer" ]; do
			echo waiting >&3 || exit 1 # the builder has gone
			sleep 0.01
		done
		# shellcheck source=/dev/null
		. "$request/answer"
		;;
	esac
	exec "$@"
fi
if [ "$TOOLEXEC_IMPORTPATH" != "$LOCKSIM_MAIN" ]; then exit 1; fi
echo "link ${id%%/*}" >&3
if [ -n "$LOCKSIM_OUTPUT" ]; then "$@" && mv "$binary" "$LOCKSIM_OUTPUT"; fi
exit 1
