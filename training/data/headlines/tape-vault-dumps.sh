#!/bin/sh
#> Limit the search path to the system directories
#= Set `PATH` to `/usr/local/sbin:/usr/local/bin:/sbin:/bin:/usr/sbin:/usr/bin`
PATH=/usr/local/sbin:/usr/local/bin:/sbin:/bin:/usr/sbin:/usr/bin
export PATH
#> Keep new files private to their owner
umask 077
#> Get the script's name without its directory
#-
PROG=`basename "$0"`
#> Get the host name without its domain
#= Get `THISHOST` from the host name
#-
THISHOST=`uname -n | sed -e 's/\..*$//'`
#> Default the tape device to `/dev/nst0`
#= Set `TAPEDEV` to `/dev/nst0` if it is unset or empty
#+ Set `TAPEDEV` to `/dev/nst0` if it is unset or empty
: ${TAPEDEV:=/dev/nst0}
#> Default the changer device to `/dev/sg3`
#= Set `CHANGER` to `/dev/sg3` if it is unset or empty
#+ Set `CHANGER` to `/dev/sg3` if it is unset or empty
: ${CHANGER:=/dev/sg3}
#> Keep the catalog in a per-host directory unless overridden
#= Take `CATALOGDIR` from `$TAPEVAULT_CATALOG` or a default
CATALOGDIR=${TAPEVAULT_CATALOG:-/var/lib/tapevault/catalog/$THISHOST}
#> Name the log file after the host and today's date
#= Set `LOGFILE` to ``/var/log/tapevault/dump-$THISHOST-`date +%Y%m%d`.log``
LOGFILE=/var/log/tapevault/dump-$THISHOST-`date +%Y%m%d`.log
#> Send reports to the operators' address by default
#= Default `OPERATOR` to `"backup-operators@example.com"`
OPERATOR=${OPERATOR:-"backup-operators@example.com"}
LOCKDIR=/var/lock/tapevault
#> Start the error count at zero
NERRORS=0

#> Load the site settings if they are readable
#= Load `tapevault.conf` if it is readable
test -r /etc/tapevault/tapevault.conf && . /etc/tapevault/tapevault.conf

#> Append a timestamped message to the log file
note ()
{
	echo "`date '+%b %e %H:%M:%S'` $PROG[$$]: $*" >> $LOGFILE
}

#>> Log the error, mail it to the operator and exit
bail ()
{
	#> Log the message as fatal
	#= Log `FATAL: $*`
	note "FATAL: $*"
	#> Mail the end of the log to the operator
	tail -40 $LOGFILE | mailx -s "$THISHOST: tape dump FAILED: $*" $OPERATOR
	exit 2
}

#>> Wait for the drive to come online, up to 30 tries
settle ()
{
	tries=0
	#> Poll the tape drive until it reports `ONLINE`
	#= Increase `tries` by 1 in a loop
	#-
	until mt -f $TAPEDEV status 2>/dev/null | grep ONLINE >/dev/null
	do
		#> Count this attempt
		#-
		tries=`expr $tries + 1`
		#> Give up after 30 tries
		#= Return failure if `$tries` is at least 30
		test $tries -ge 30 && return 1
		#> Wait 10 seconds
		sleep 10
	done
	return 0
}

#>> Print the slot that holds the given barcode
slot_of ()
{
	#>> Pick the matching slot number from the changer's status
	mtx -f $CHANGER status | sed -n "s/^ *Storage Element \([0-9]*\):Full.*VolumeTag=$1.*/\1/p"
}

#> Show the usage and exit with an error
#-
usage ()
{
	#> Print the usage line to stderr
	#= Print the usage
	echo "usage: $PROG [-nv] [-l level] [-t barcode] [filesystem ...]" 1>&2
	exit 64
}

#> Parse the command-line options
#-
while getopts l:t:nv c
do
	case $c in
	l)	LEVEL=$OPTARG ;;
	t)	BARCODE=$OPTARG ;;
	n)	NOEJECT=yes ;;
	v)	set -x ;;
	\?)	usage ;;
	esac
done
#> Drop the parsed options from the arguments
#+ Drop the options that `getopts` has read from the arguments
shift `expr $OPTIND - 1`

#> Refuse to run unless the user is root
#= Exit with an error unless the script is run as root
#-
if [ "x`id -u`" != "x0" ]; then
	#> Say that reading raw devices needs root
	#= Print `$PROG: you must be root to read the raw…`
	echo "$PROG: you must be root to read the raw disk devices" 1>&2
	exit 77
fi

#> Check that each required tool is installed
#= For each tool, call `bail` and exit if `type $tool` fails
for tool in dump restore mt mtx mailx; do
	#> Abort if the tool is missing
	#= Call `bail` and exit if the command `$tool` is not available
	type $tool >/dev/null 2>&1 || bail "cannot find $tool anywhere in $PATH"
done

#>> Take the lock, clearing it if its owner has died
#-
if mkdir $LOCKDIR 2>/dev/null; then
	#> Record this process's ID in the lock directory
	#= Write the process ID of this shell to `$LOCKDIR/pid`
	echo $$ > $LOCKDIR/pid
else
	#> Read the lock holder's process ID
	#= Set `OTHERPID` to the contents of `$LOCKDIR/pid`
	OTHERPID=`cat $LOCKDIR/pid 2>/dev/null`
	#> Abort if the other dump is still running
	#= Call `bail` and exit if `kill -0 "$OTHERPID"` succeeds
	kill -0 "$OTHERPID" 2>/dev/null && bail "another dump is still running as pid $OTHERPID"
	#> Log that the stale lock is being taken over
	#= Log `taking over stale lock left behind…`
	note "taking over stale lock left behind by pid ${OTHERPID:-unknown}"
	#> Delete and recreate the lock directory, then claim it
	#= Delete `$LOCKDIR`, create directory `$LOCKDIR` and write `$LOCKDIR/pid`
	rm -rf $LOCKDIR && mkdir $LOCKDIR && echo $$ > $LOCKDIR/pid
fi
#> Remove the lock and temporary files on exit
#= When the shell exits, delete `$LOCKDIR` and `/tmp/tapevault.$$.*`
trap 'rm -rf $LOCKDIR /tmp/tapevault.$$.*' 0
#> Abort with a message when interrupted
#= On SIGHUP, SIGINT, SIGQUIT or SIGTERM, call `bail` (to take the last 40 lines of `$LOGFILE`, then email the input to `$OPERATOR`, then exit with status 2)
trap 'bail "interrupted by a signal"' 1 2 3 15

#>> Choose the dump level by weekday unless one was given
#= May set `LEVEL` if `$LEVEL` is empty
#-
if [ -z "$LEVEL" ]; then
	#> Map the day of the week to a dump level
	#= Set `LEVEL`, depending on the output of `LC_ALL=C date +%a`
	#-
	case `LC_ALL=C date +%a` in
	Sun)	LEVEL=0 ;;
	Mon)	LEVEL=3 ;;
	Tue)	LEVEL=2 ;;
	Wed)	LEVEL=5 ;;
	*)	LEVEL=7 ;;
	esac
fi
#>> Require the dump level to be a single digit
#= Call `bail` and exit if `expr "x$LEVEL" : 'x[0-9]$'` fails
expr "x$LEVEL" : 'x[0-9]$' >/dev/null || bail "bad dump level $LEVEL"

#> Use the given filesystems, or else those in `/etc/fstab`
if [ $# -eq 0 ]; then
	#>> List the ext filesystems that `/etc/fstab` marks for dumping
	#= Extract `FILESYSTEMS` from `/etc/fstab`
	#-
	FILESYSTEMS=`awk '$1 !~ /^#/ && $3 ~ /^ext[234]$/ && $5 > 0 { print $2 }' /etc/fstab`
else
	#> Take the filesystems from the arguments
	FILESYSTEMS="$*"
fi
#> Abort if there are no filesystems to dump
[ -n "$FILESYSTEMS" ] || bail "nothing to do: no filesystems are marked for dumping"

#> Create the catalog directory if it is missing
#= If `$CATALOGDIR` is missing, create directory `$CATALOGDIR`; if that fails too, call `bail` (to take the last 40 lines of `$LOGFILE`, then email the input to `$OPERATOR`, then exit with status 2)
[ -d $CATALOGDIR ] || mkdir -p $CATALOGDIR || bail "cannot create $CATALOGDIR"
#> Pick a tape from the pool if none was given
#= Extract `BARCODE` from `$CATALOGDIR/pool` if `$BARCODE` is empty
if test "x$BARCODE" = x; then
	#>> Take the first unlocked tape, sorted by the second column
	#= Extract `BARCODE` from `$CATALOGDIR/pool`
	#-
	BARCODE=`grep -v 'LOCKED$' $CATALOGDIR/pool | sort -n -k2 | head -1 | cut -d' ' -f1`
fi
#> Look up the slot for the barcode
#= Get `SLOT` from `slot_of`
SLOT=`slot_of $BARCODE`
#> Abort if the tape is not in the library
test -z "$SLOT" && bail "tape $BARCODE is not in the library; please fetch it from the safe"

#> Unload the tape that is already in the drive, if any
#= May run `mt` with `-f $TAPEDEV offline` and more
if mtx -f $CHANGER status | grep '^Data Transfer Element 0:Full' >/dev/null; then
	#> Log that a leftover tape is being unloaded
	#= Log `drive 0 still holds a tape from an earlier run…`
	note "drive 0 still holds a tape from an earlier run, unloading it"
	#> Rewind and eject the tape
	#= Run `mt` with `-f $TAPEDEV offline`
	mt -f $TAPEDEV offline
	#> Put the tape back in its slot, or abort
	#= Run `mtx`, appending the output and errors to the log file
	mtx -f $CHANGER unload >> $LOGFILE 2>&1 || bail "the changer could not unload drive 0"
fi
#> Load the tape into drive 0, or abort
mtx -f $CHANGER load $SLOT 0 >> $LOGFILE 2>&1 || bail "could not load slot $SLOT"
#> Abort if the drive does not come online
#= Call `settle`
settle || bail "drive $TAPEDEV did not come online after loading $BARCODE"
#> Rewind the tape
#= Run `mt` with `-f $TAPEDEV rewind`
mt -f $TAPEDEV rewind

#>> Read the label from the tape's first block
#= Get `OLDLABEL` from 32 KiB of `$TAPEDEV`
#-
OLDLABEL=`dd if=$TAPEDEV bs=32k count=1 2>/dev/null | tr -d '\000' | sed 1q`
#>> Accept only a blank or correctly labelled tape
#= Choose what to do by `$OLDLABEL`
case "$OLDLABEL" in
"TAPEVAULT $BARCODE "*)
	#> Log which label is being overwritten
	#= Log `overwriting tape whose label reads: $OLDLABEL`
	note "overwriting tape whose label reads: $OLDLABEL"
	;;
"")
	#> Log that the tape looks blank
	#= Log `tape $BARCODE appears to be blank`
	note "tape $BARCODE appears to be blank"
	;;
*)
	#> Abort rather than overwrite a foreign tape
	bail "refusing to overwrite foreign tape labelled '$OLDLABEL'"
	;;
esac
mt -f $TAPEDEV rewind
#> Write a new label to the tape
echo "TAPEVAULT $BARCODE $THISHOST level=$LEVEL `date`" | dd of=$TAPEDEV bs=32k conv=sync 2>/dev/null

FILENO=1
#> Dump each filesystem to tape and catalog it
for fs in $FILESYSTEMS
do
	#>> Turn the mount point into a file name, `root` for `/`
	#= Get `tag` from the text `$fs`
	#-
	tag=`echo $fs | sed -e 's,^/$,root,' -e 's,^/,,' -e 's,/,_,g'`
	#> Get the filesystem's used space in kilobytes
	#= Extract `usedkb` from `df`
	usedkb=`df -Pk $fs | tail -1 | awk '{print $3}'`
	#> Log the start of this filesystem's dump
	#= Log `starting level $LEVEL dump of $fs…`
	note "starting level $LEVEL dump of $fs ($usedkb KB in use) as tape file $FILENO"
	#> Run the filesystem's pre-dump hook if there is one
	#= Run `$tag.pre` if `/etc/tapevault/hooks/$tag.pre` is executable
	[ -x /etc/tapevault/hooks/$tag.pre ] && /etc/tapevault/hooks/$tag.pre $LEVEL
	#> Flush pending writes to disk
	sync; sync
	#> Dump the filesystem to tape, logging the output
	#= Run `dump`, appending the output and errors to the log file
	dump -${LEVEL}uan -b 64 -A $CATALOGDIR/$BARCODE.$tag.toc -f $TAPEDEV $fs >> $LOGFILE 2>&1
	#> Save the dump's exit status
	rc=$?
	#> Count a failed dump and skip to the next filesystem
	#= Increase `NERRORS` by 1 if `$rc` does not equal 0
	#-
	if [ $rc -ne 0 ]; then
		#> Log the failure with its exit status
		#= Log `dump of $fs failed with exit status $rc, carrying…`
		note "dump of $fs failed with exit status $rc, carrying on with the rest"
		#> Add one to the error count
		#-
		NERRORS=`expr $NERRORS + 1`
		continue
	fi
	#> Add the dump to the catalog index
	printf '%s\t%s\t%s\t%s\t%s\n' "`date +%F`" $BARCODE $FILENO $LEVEL $fs >> $CATALOGDIR/index
	#> Compress the table of contents
	#= Compress `$BARCODE.$tag.toc` with gzip, replacing the original
	gzip -9f $CATALOGDIR/$BARCODE.$tag.toc
	#> Advance the tape file number
	#-
	FILENO=`expr $FILENO + 1`
done

#>> Read back the first dump after a level 0 run
#= Check if `$LEVEL` is `0`
if [ "$LEVEL" = 0 ]; then
	#> Rewind the tape and skip its first file
	#= Run `mt` with `-f $TAPEDEV rewind` and more
	mt -f $TAPEDEV rewind && mt -f $TAPEDEV fsf 1
	#> Count the entries in the dump on tape
	NFILES=`restore -t -b 64 -f $TAPEDEV 2>/tmp/tapevault.$$.err | wc -l | tr -d ' '`
	#> Log and count any errors from the read-back
	if [ -s /tmp/tapevault.$$.err ]; then
		#> Append the errors to the log, prefixed with `verify:`
		#= Append to the log file
		#+ Append `/tmp/tapevault.$$.err` to `$LOGFILE`, adding `"    verify: "` to the start of each line
		sed 's/^/    verify: /' /tmp/tapevault.$$.err >> $LOGFILE
		#-
		NERRORS=`expr $NERRORS + 1`
	fi
	#> Copy the catalog to the vault host
	#= Upload files to `vault@offsite.example.com:/srv/catalogs/`
	scp -Bqr $CATALOGDIR vault@offsite.example.com:/srv/catalogs/ || note "catalog copy failed"
fi

#>> Update the tape's timestamp and use count in the pool
#= Move `pool.new` to `$CATALOGDIR/pool` and more
awk -v b=$BARCODE -v now=`date +%s` '$1 == b { $2 = now; $3++ } { print }' $CATALOGDIR/pool > $CATALOGDIR/pool.new &&
	mv $CATALOGDIR/pool.new $CATALOGDIR/pool
#> Look up how often the tape has been used
#= Extract `PASSES` from `$CATALOGDIR/pool`
#+ Set `PASSES` to field 3 of the lines of `$CATALOGDIR/pool` where field 1 equals `$BARCODE`
PASSES=`awk '$1 == "'$BARCODE'" { print $3 }' $CATALOGDIR/pool`
#> Log that the tape should be retired after 150 uses
#= Log a message if `${PASSES:-0}` is greater than 150
[ "${PASSES:-0}" -gt 150 ] && note "tape $BARCODE has been written $PASSES times and should be retired"

#> Log a cleaning notice if the drive asks for one
#= May log `the drive is asking for a cleaning cartridge`
if tapeinfo -f /dev/sg2 2>/dev/null | egrep -i 'TapeAlert.*Clean' >/dev/null; then
	note "the drive is asking for a cleaning cartridge"
fi
#> Eject and shelve the tape unless told not to
#= Run `mt` and more unless `$NOEJECT` is `yes`
if [ "x$NOEJECT" != xyes ]; then
	#> Eject the tape and return it to its slot
	#= Run `mt` with `-f $TAPEDEV offline` and more
	mt -f $TAPEDEV offline && mtx -f $CHANGER unload $SLOT 0 >> $LOGFILE 2>&1
fi

#> Delete tables of contents older than 400 days
find $CATALOGDIR -type f -name '*.toc.gz' -mtime +400 -exec rm -f {} \;
#> Compress dump logs older than a week
find /var/log/tapevault -name 'dump-*.log' -mtime +7 -print | xargs -r gzip
#> Word the result according to the error count
#= Set the result, depending on `$NERRORS`
#-
if [ $NERRORS -eq 0 ]; then
	RESULT=OK
else
	RESULT="$NERRORS ERROR(S)"
fi
#> Mail the dump summary to the operator
#= Send an email to `$OPERATOR`
mailx -s "$THISHOST: level $LEVEL dump to $BARCODE: $RESULT" $OPERATOR <<EOM
Filesystems: $FILESYSTEMS
Verified entries: ${NFILES:-not checked}

`grep 'DUMP: .* blocks' $LOGFILE`
EOM
#> Report the result to syslog
logger -p daemon.notice -t $PROG "level $LEVEL dump to $BARCODE finished: $RESULT"
#> Exit with the number of errors
#= Exit with status `$NERRORS`
exit $NERRORS
