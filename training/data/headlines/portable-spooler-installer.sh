#! /bin/sh
#> Clear `CDPATH` if it is set
(unset CDPATH) >/dev/null 2>&1 && unset CDPATH
#>> Strip the directory from the script's name
me=`echo "$0" | sed 's,.*/,,'`
#>> Find the script's directory, using `.` if there is none
srcdir=`expr "X$0" : 'X\(.*\)/[^/]*$' \| .`
#> Make the source directory absolute
srcdir=`cd "$srcdir" && pwd`
#> Set the default installation prefix
prefix=/usr/local
#> Set the default spool directory
spooldir=/var/spool/plotq
#> Run the spooler as `plotq` by default
spool_user=${PLOTQ_USER-plotq}
#>> Read the version from `version.h`
version=`sed -n 's/^#define[ 	]*PLOTQ_VERSION[ 	]*"\(.*\)"/\1/p' "$srcdir/version.h"`
#> Name a temporary directory after this process
tmp=${TMPDIR-/tmp}/pq$$
#> Send descriptor 5 to `install.log`
exec 5>install.log

#>> Work out how `echo` can omit its newline
case `echo "x\c"; echo 1`,`echo -n x` in
  *c*,-n*) n= c= ;;
  *c*,*)   n=-n c= ;;
  *)       n= c='\c' ;;
esac

#> Print an error and exit
fatal ()
{
  echo "$me: error: $1" >&2
  exit 1
}

#>> Prompt for an answer, falling back to the default
ask ()
{
  #> Show the question and its default without a newline
  echo $n "$1 [$2] $c"
  #> Read the answer unless in batch mode
  if test "$batch" = yes; then ans=; echo; else read ans; fi
  #> Use the default for an empty answer
  test -z "$ans" && ans=$2
}

#>> Print the first of the named programs found on `PATH`
findprog ()
{
  #> Save the field separator and split on colons
  save_IFS=$IFS; IFS=:
  for prog
  do
    #> Look for the program in each search directory
    for dir in $PATH:/usr/xpg4/bin:/usr/ucb:/usr/ccs/bin; do
      #> Print the path and return if the program is here
      if test -f "$dir/$prog" && test -x "$dir/$prog"; then
        IFS=$save_IFS
        echo "$dir/$prog"
        return 0
      fi
    done
  done
  #> Restore the field separator
  IFS=$save_IFS
  return 1
}

#>> Install a file by way of a temporary copy
put ()
{
  #> Name a temporary file beside the destination
  dsttmp=`dirname "$DESTDIR$3"`/_inst.$$_
  #> Copy the file and set its mode, or abort
  cp "$2" "$dsttmp" && chmod $1 "$dsttmp" || fatal "cannot copy $2 into place"
  #> Replace the destination with the copy
  rm -f "$DESTDIR$3" && mv "$dsttmp" "$DESTDIR$3"
  #> Add the file to the manifest
  echo "$3" >> $tmp/manifest
}

#> Parse the command-line options
for arg
do
  #>> Extract the value after the option's equals sign
  optarg=`expr "x$arg" : 'x[^=]*=\(.*\)'`
  case $arg in
  --prefix=* | --pre=*)
    #> Take the prefix from the option's value
    prefix=$optarg ;;
  --spooldir=*)
    #> Take the spool directory from the option's value
    spooldir=$optarg ;;
  --batch | -b)
    #> Turn on batch mode
    batch=yes ;;
  --uninstall)
    uninstall=yes ;;
  --version | -V)
    #> Print the version and exit
    echo "$me (plotq) $version"; exit 0 ;;
  *=*)
    #> Get the variable name before the equals sign
    var=`echo "$arg" | sed 's/=.*//'`
    #>> Set and export the variable given on the command line
    eval "$var=\$optarg"; export $var ;;
  *)
    #> Abort on an unrecognized option
    fatal "unrecognized option $arg; see the file INSTALL for help" ;;
  esac
done

#> Require the prefix to be an absolute path
case $prefix in
  /*) ;;
  *) fatal "expected an absolute directory name for --prefix: $prefix" ;;
esac
#> Strip trailing slashes from the prefix
prefix=`echo "$prefix" | sed 's,/*$,,'`
#> Derive the program and library directories from the prefix
bindir=$prefix/bin sbindir=$prefix/sbin libdir=$prefix/lib/plotq
#> Create a private temporary directory, or abort
(umask 077 && mkdir $tmp) || fatal "cannot create a temporary directory in ${TMPDIR-/tmp}"
#>> Delete the temporary directory on exit, keeping the status
trap 'st=$?; cd /; rm -rf $tmp; exit $st' 0
#> Exit with an error on common signals
trap 'exit 1' 1 2 13 15

#> Remove the installed files and stop when uninstalling
if test "x$uninstall" = xyes; then
  #> Abort if there is no manifest
  test -r $libdir/MANIFEST || fatal "no manifest in $libdir, was plotq installed there?"
  #> Find the process IDs of `plotqd`
  pids=`ps -e | grep ' plotqd$' | grep -v grep | awk '{print $1}'`
  #> Stop the daemon if it is running
  test -n "$pids" && kill $pids
  #> Delete every file listed in the manifest
  sort -r $libdir/MANIFEST | while read f; do rm -f "$f"; done
  #> Say that the queued jobs were left in place
  echo "plotq has been removed; queued jobs remain in $spooldir"
  exit 0
fi

#> Get the system name, or `unknown`
system=`(uname -s) 2>/dev/null` || system=unknown
#>> Get the numeric part of the system release
release=`uname -r | sed -e 's/^[^0-9]*//' -e 's/[-(].*//'`
#> Log the version and platform
echo "installing plotq $version on $system $release, `date`" >&5
#> Choose the init directory and libraries for this system
case $system in
SunOS)
  #> Use `/etc/init.d` and link the socket libraries
  initdir=/etc/init.d LIBS="-lsocket -lnsl $LIBS" ;;
HP-UX)
  #> Use `/sbin/init.d` and define `_HPUX_SOURCE`
  initdir=/sbin/init.d CFLAGS="$CFLAGS -D_HPUX_SOURCE" ;;
*BSD | DragonFly)
  #> Put the init script in the prefix's `rc.d`
  initdir=$prefix/etc/rc.d ;;
Linux | GNU*)
  initdir=/etc/init.d ;;
*)
  #> Warn that this system is untested
  echo "$me: warning: $system has not been tested, no boot script will be installed" >&2 ;;
esac

#> Find an `awk` implementation, or abort
AWK=`findprog gawk mawk nawk awk` || fatal "no usable awk was found"
#> Find a C compiler unless one is set
test -n "$CC" || CC=`findprog gcc cc c89`
#> Announce the compiler check
echo $n "checking whether $CC can build a program... $c"
#> Write a minimal C test program
cat > $tmp/conftest.c <<\_EOF
#include <stdio.h>
int main () { return 0; }
_EOF
#> Abort unless the test program compiles
if $CC $CFLAGS -o $tmp/conftest $tmp/conftest.c $LIBS >&5 2>&5; then
  echo yes
else
  #> Copy the failed program into the log
  sed 's/^/| /' $tmp/conftest.c >&5
  #> Abort and point to `install.log`
  fatal "the C compiler does not work; see install.log for details"
fi
#>> Use symbolic links if they work, and copies otherwise
if ln -s conftest.c $tmp/link 2>/dev/null; then LN_S='ln -s'; else LN_S='cp -p'; fi

#> Ask which serial device the plotter is on
ask "Which serial device is the plotter attached to?" /dev/ttya
#> Keep the answer as the device
device=$ans
#> Warn if it is not a character device
test -c "$device" || echo "$me: warning: $device is not a character special file" >&2
#> Ask for the paper size, suggesting the system default
ask "Default paper size?" `cat /etc/papersize 2>/dev/null || echo a4`
#> Convert the paper size to lower case
paper=`echo "$ans" | tr ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz`
#> Get the free space in `/var`
avail=`df -k /var | sed 1d | tr '\012' ' ' | $AWK '{print $4}'`
#> Abort if `/var` has less than 20 MB free
test "$avail" -lt 20480 && fatal "at least 20 MB must be free in /var, found $avail KB"

#> Unpack the sources into the temporary directory
gzip -dc "$srcdir/plotq-$version.tar.gz" | (cd $tmp && tar xf -)
#> Enter the unpacked sources, or exit
cd $tmp/plotq-$version || exit 1
#> Apply this system's patches
for p in "$srcdir"/patches/$system-*.diff; do
  #> Skip the pattern if no patch matches
  test -f "$p" || continue
  #> Apply the patch, or abort
  patch -p1 < "$p" >&5 2>&1 || fatal "`basename $p` does not apply"
done
#> Generate the config, init script and manual from templates
for t in plotq.conf plotq.init plotq.1; do
  #> Fill in the template's paths, device and paper size
  sed -e "s|@prefix@|$prefix|g" -e "s|@spooldir@|$spooldir|g" -e "s|@device@|$device|g" -e "s|@paper@|$paper|g" < $t.in > $t
done
#> Build the programs, logging the output
${MAKE-make} CC="$CC" CFLAGS="${CFLAGS--O}" LIBS="$LIBS" all >&5 2>&1 || fatal "the build failed"
#> Strip the binaries, ignoring errors
strip plotq plotqd 2>/dev/null

#> Create the spool user if it is not in `/etc/passwd`
if grep "^$spool_user:" /etc/passwd >/dev/null 2>&1; then :; else
  #> Add the user with this system's tool
  case $system in
  FreeBSD) pw useradd $spool_user -d $spooldir -s /usr/sbin/nologin ;;
  AIX)     mkuser home=$spooldir login=false $spool_user ;;
  *)       useradd -d $spooldir -s /bin/false -c "Plot spooler" $spool_user ;;
  esac
fi
#> Create the installation directories
for d in $bindir $sbindir $libdir $prefix/man/man1 $spooldir; do
  #> Create the directory unless it exists
  test -d "$DESTDIR$d" || mkdir -p "$DESTDIR$d" || fatal "cannot create directory $d"
done
#> Install the `plotq` program
put 755 plotq $bindir/plotq
#> Install the `plotqd` daemon
put 750 plotqd $sbindir/plotqd
#> Install the manual page
put 444 plotq.1 $prefix/man/man1/plotq.1
#> Recreate `plotrm` as another name for `plotq`
(cd "$DESTDIR$bindir" && rm -f plotrm && $LN_S plotq plotrm)
#> Copy the fonts tree into the library directory
find fonts -depth -print | cpio -pdmu "$DESTDIR$libdir" 2>&5
#> Give the spool directory to the spool user
chown $spool_user "$DESTDIR$spooldir"
#> Make the spool directory world-writable and sticky
chmod 1777 "$DESTDIR$spooldir"
#> Create the request pipe unless it exists
test -p "$DESTDIR$spooldir/request" || mkfifo -m 622 "$DESTDIR$spooldir/request"

#>> Install the config without overwriting a changed one
if test ! -f "$DESTDIR/etc/plotq.conf"; then
  put 644 plotq.conf /etc/plotq.conf
elif cmp -s plotq.conf "$DESTDIR/etc/plotq.conf"; then
  #> Say that the config is unchanged
  echo "/etc/plotq.conf is unchanged"
else
  #> Install the new config as `plotq.conf.new`
  put 644 plotq.conf /etc/plotq.conf.new
  #> Tell the user to merge the new config
  echo "Your /etc/plotq.conf was kept; please merge in /etc/plotq.conf.new by hand."
fi
#> Register the service unless staging into `DESTDIR`
if test -z "$DESTDIR"; then
  #> Add `plotq` to `/etc/services` if it is missing
  grep '^plotq[ 	]' /etc/services >/dev/null || echo "plotq		5150/tcp" >> /etc/services
  #>> Delete the old `plotq` entries from `inetd.conf`
  ed - /etc/inetd.conf <<\_EOF
g/^plotq/d
w
q
_EOF
  #> Send `inetd` a hangup signal
  kill -1 `ps -e | $AWK '$NF == "inetd" {print $1}'` 2>/dev/null
  #> Install the boot script if there is an init directory
  test -n "$initdir" && put 755 plotq.init $initdir/plotq
  #> Start the spooler at run level 2
  test -d /etc/rc2.d && $LN_S $initdir/plotq /etc/rc2.d/S81plotq
  #> Set the serial line to 9600 baud with flow control
  stty 9600 cs8 -parenb ixon < $device
  #> Rebuild the manual index in the background
  (catman -w -M $prefix/man || makewhatis $prefix/man) >/dev/null 2>&1 &
fi
#> Save the sorted manifest in the library directory
sort -u $tmp/manifest > "$DESTDIR$libdir/MANIFEST"
#>> Split the manifest's line count into the positional parameters
set x `wc -l < $tmp/manifest`; shift
#> Tell the user what was installed and how to start
cat <<_EOF
plotq $version is installed: $1 files under $prefix.
Start the spooler with "$sbindir/plotqd".
_EOF
exit 0
