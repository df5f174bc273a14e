#!/bin/sh
# One task of a nestquad job array. Its arguments are the array's directory, the
# working directory, a time limit in seconds (0 for none) and the simulator's command.
task=$1/$SLURM_ARRAY_TASK_ID
limit=$3
command=$4
: >"$task.began" || exit
(
	cd "$2" || exit
	[ "$limit" = 0 ] && exec /bin/sh -c -- "$command"
	exec timeout -k 5 "$limit" /bin/sh -c -- "$command"
) <"$task.in" >"$task.out"
status=$?
# The rename tells nestquad that the output is whole.
echo $status >"$task.ending" && mv "$task.ending" "$task.status" && exit $status
