# shellcheck shell=sh
# Ends what a process leaves outside its process group. It runs as that process's
# user, who may look at its descendants' files. The input names the process, and
# ends when it or its parent has gone. Descriptor 4 is the process's log, and $1
# is the command that frees whatever else it held.
trap '' HUP INT TERM
read -r leader
read -r _

[ "$leader" ] && kill -9 "-$leader"
# A descendant may change its session and its parent, but still writes to the log.
# It closes the log only after it has let go of its memory.
found=yes
while [ "$found" ]; do
	found=
	for process in /proc/[0-9]*; do
		if [ "$process/fd/2" -ef /proc/$$/fd/4 ]; then
			kill -9 "${process#/proc/}" && found=yes
		fi
	done
	[ "$found" ] && sleep 0.01
done
eval "$1"
