# Reads the id of a session's leader, waits for end of file, and ends the session
# with all its descendants. Without pgrep it still ends the leader's process group.
read -r leader || exit
read -r _
IFS=,
found=
generation=$(pgrep -d, -s "$leader")
while [ -n "$generation" ]; do
	found=$found$generation,
	generation=$(pgrep -d, -P "$generation")
done
if [ -n "$found" ] || kill -s 0 -- "-$leader"; then
	kill -s TERM -- "-$leader" $found
	sleep 0.2
	kill -s KILL -- "-$leader" $found
fi
