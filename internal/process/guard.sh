# shellcheck shell=sh
# Cleans up after a process that may die without warning. Each line of input
# lists that process's children as SIGNAL:GROUP, and the input ends when it has
# gone. The arguments are its temporary folders.
trap '' HUP INT TERM
children=
while read -r line; do children=$line; done

for child in $children; do
	kill "-${child%:*}" "-${child#*:}"
	kill -CONT "-${child#*:}"
done
for child in $children; do
	[ "${child%:*}" = 9 ] && continue
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		kill -0 "-${child#*:}" && sleep 0.1
	done
	kill -9 "-${child#*:}"
done

# The sweepers hold descriptor 3 open while they need the folder.
while read -r _; do :; done <&3

# A child that is still dying may add a file while rm runs.
rm -rf "$@" || { sleep 1; rm -rf "$@"; }
