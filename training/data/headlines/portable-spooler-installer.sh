#! /bin/sh
#> Clear `CDPATH` if it is set
#= In a subshell, unset `CDPATH`; do all this while discarding all output
(unset CDPATH) >/dev/null 2>&1 && unset CDPATH
#>> Strip the directory from the script's name
#+ Set `me` to the script's file name
me=`echo "$0" | sed 's,.*/,,'`
#>> Find the script's directory, using `.` if there is none
#= Get `srcdir` from `expr`
srcdir=`expr "X$0" : 'X\(.*\)/[^/]*$' \| .`
#> Make the source directory absolute
#-
srcdir=`cd "$srcdir" && pwd`
#> Set the default installation prefix
#= Set `prefix` to `/usr/local`
prefix=/usr/local
#> Set the default spool directory
spooldir=/var/spool/plotq
#> Run the spooler as `plotq` by default
#= Set `spool_user` to `$PLOTQ_USER`, or `plotq` if that is unset
spool_user=${PLOTQ_USER-plotq}
#>> Read the version from `version.h`
#= Get the version from `version.h`
#-
version=`sed -n 's/^#define[ 	]*PLOTQ_VERSION[ 	]*"\(.*\)"/\1/p' "$srcdir/version.h"`
#> Name a temporary directory after this process
tmp=${TMPDIR-/tmp}/pq$$
#> Send descriptor 5 to `install.log`
#-
exec 5>install.log

#>> Work out how `echo` can omit its newline
#= Set `n` and `c`
#-
case `echo "x\c"; echo 1`,`echo -n x` in
  *c*,-n*) n= c= ;;
  *c*,*)   n=-n c= ;;
  *)       n= c='\c' ;;
esac

#> Print an error and exit
#-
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
  #= May read a line into `ans` and more, depending on `$batch`
  if test "$batch" = yes; then ans=; echo; else read ans; fi
  #> Use the default for an empty answer
  #= Take `ans` from the second argument if `$ans` is empty
  test -z "$ans" && ans=$2
}

#>> Print the first of the named programs found on `PATH`
findprog ()
{
  #> Save the field separator and split on colons
  #= Set `save_IFS` to `$IFS`
  save_IFS=$IFS; IFS=:
  #-
  for prog
  do
    #> Look for the program in each search directory
    #-
    #= In a loop, may print `$dir/$prog`, then return
    for dir in $PATH:/usr/xpg4/bin:/usr/ucb:/usr/ccs/bin; do
      #> Print the path and return if the program is here
      #= If `$dir/$prog` exists and `$dir/$prog` is executable, print `$dir/$prog`, then return
      #-
      if test -f "$dir/$prog" && test -x "$dir/$prog"; then
        IFS=$save_IFS
        echo "$dir/$prog"
        return 0
      fi
    done
  done
  #> Restore the field separator
  #= Set `IFS` to `$save_IFS`
  IFS=$save_IFS
  return 1
}

#>> Install a file by way of a temporary copy
put ()
{
  #> Name a temporary file beside the destination
  dsttmp=`dirname "$DESTDIR$3"`/_inst.$$_
  #> Copy the file and set its mode, or abort
  #= Copy `$2` to `$dsttmp`, or else exit with an error
  cp "$2" "$dsttmp" && chmod $1 "$dsttmp" || fatal "cannot copy $2 into place"
  #> Replace the destination with the copy
  #= Delete `$DESTDIR$3` and move `$dsttmp` to `$DESTDIR$3`
  rm -f "$DESTDIR$3" && mv "$dsttmp" "$DESTDIR$3"
  #> Add the file to the manifest
  echo "$3" >> $tmp/manifest
}

#> Parse the command-line options
#= For each argument, handle the option in `$arg`
for arg
do
  #>> Extract the value after the option's equals sign
  #= Set `optarg` to the part of `x$arg` that `'x[^=]*=\(.*\)'` captures
  optarg=`expr "x$arg" : 'x[^=]*=\(.*\)'`
  #-
  case $arg in
  --prefix=* | --pre=*)
    #> Take the prefix from the option's value
    #= Set `prefix` to `$optarg`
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
    #= Get `var` from the text `$arg`
    #-
    var=`echo "$arg" | sed 's/=.*//'`
    #>> Set and export the variable given on the command line
    #= Set the variable whose name is in `$var` to `$optarg`
    eval "$var=\$optarg"; export $var ;;
  *)
    #> Abort on an unrecognized option
    #= Exit with `unrecognized option $arg…`
    fatal "unrecognized option $arg; see the file INSTALL for help" ;;
  esac
done

#> Require the prefix to be an absolute path
#= May exit with an error, depending on `$prefix`
#-
case $prefix in
  /*) ;;
  *) fatal "expected an absolute directory name for --prefix: $prefix" ;;
esac
#> Strip trailing slashes from the prefix
#-
#= Rework the prefix with `sed`
prefix=`echo "$prefix" | sed 's,/*$,,'`
#> Derive the program and library directories from the prefix
#= Set `bindir`, `sbindir` and `libdir`
bindir=$prefix/bin sbindir=$prefix/sbin libdir=$prefix/lib/plotq
#> Create a private temporary directory, or abort
#= Create directory `$tmp` and more, or else exit with an error
(umask 077 && mkdir $tmp) || fatal "cannot create a temporary directory in ${TMPDIR-/tmp}"
#>> Delete the temporary directory on exit, keeping the status
trap 'st=$?; cd /; rm -rf $tmp; exit $st' 0
#> Exit with an error on common signals
trap 'exit 1' 1 2 13 15

#> Remove the installed files and stop when uninstalling
#= Check if `$uninstall` is `yes`; may delete files
#-
if test "x$uninstall" = xyes; then
  #> Abort if there is no manifest
  #= Exit with an error unless `$libdir/MANIFEST` is readable
  test -r $libdir/MANIFEST || fatal "no manifest in $libdir, was plotq installed there?"
  #> Find the process IDs of `plotqd`
  #= Extract `pids` from `ps`
  pids=`ps -e | grep ' plotqd$' | grep -v grep | awk '{print $1}'`
  #> Stop the daemon if it is running
  #= Send SIGTERM to processes `$pids` if it is set
  test -n "$pids" && kill $pids
  #> Delete every file listed in the manifest
  #= Delete `$f` for each line picked from `$libdir/MANIFEST`
  sort -r $libdir/MANIFEST | while read f; do rm -f "$f"; done
  #> Say that the queued jobs were left in place
  #= Print `plotq has been removed…`
  echo "plotq has been removed; queued jobs remain in $spooldir"
  exit 0
fi

#> Get the system name, or `unknown`
system=`(uname -s) 2>/dev/null` || system=unknown
#>> Get the numeric part of the system release
#= Get `release` from the kernel release
#-
release=`uname -r | sed -e 's/^[^0-9]*//' -e 's/[-(].*//'`
#> Log the version and platform
echo "installing plotq $version on $system $release, `date`" >&5
#> Choose the init directory and libraries for this system
#= Choose what to do by `$system`
case $system in
SunOS)
  #> Use `/etc/init.d` and link the socket libraries
  #= Set `initdir` and `LIBS`
  initdir=/etc/init.d LIBS="-lsocket -lnsl $LIBS" ;;
HP-UX)
  #> Use `/sbin/init.d` and define `_HPUX_SOURCE`
  #= Set `initdir` and `CFLAGS`
  initdir=/sbin/init.d CFLAGS="$CFLAGS -D_HPUX_SOURCE" ;;
*BSD | DragonFly)
  #> Put the init script in the prefix's `rc.d`
  #= Set `initdir` to `$prefix/etc/rc.d`
  initdir=$prefix/etc/rc.d ;;
Linux | GNU*)
  initdir=/etc/init.d ;;
*)
  #> Warn that this system is untested
  #= Print `$me: warning: $system has not been tested…`
  echo "$me: warning: $system has not been tested, no boot script will be installed" >&2 ;;
esac

#> Find an `awk` implementation, or abort
#= Get `AWK`, or else exit with `no usable awk was found`
AWK=`findprog gawk mawk nawk awk` || fatal "no usable awk was found"
#> Find a C compiler unless one is set
#= Get `CC` from `findprog gcc cc c89` if `$CC` is empty
test -n "$CC" || CC=`findprog gcc cc c89`
#> Announce the compiler check
#= Print `$n checking whether $CC can build a program…`
echo $n "checking whether $CC can build a program... $c"
#> Write a minimal C test program
#= Write `conftest.c`
cat > $tmp/conftest.c <<\_EOF
#include <stdio.h>
int main () { return 0; }
_EOF
#> Abort unless the test program compiles
if $CC $CFLAGS -o $tmp/conftest $tmp/conftest.c $LIBS >&5 2>&5; then
  echo yes
else
  #> Copy the failed program into the log
  #+ Print `$tmp/conftest.c` to file descriptor 5, adding `"| "` to the start of each line
  sed 's/^/| /' $tmp/conftest.c >&5
  #> Abort and point to `install.log`
  #= Exit with `the C compiler does not work; see install.log…`
  fatal "the C compiler does not work; see install.log for details"
fi
#>> Use symbolic links if they work, and copies otherwise
#= Symlink `$tmp/link` to `conftest.c`, where `conftest.c` counts from the link's directory; on success, set `LN_S` to `ln -s`
if ln -s conftest.c $tmp/link 2>/dev/null; then LN_S='ln -s'; else LN_S='cp -p'; fi

#> Ask which serial device the plotter is on
#= Call `ask` with `Which serial device is the plotter…`
ask "Which serial device is the plotter attached to?" /dev/ttya
#> Keep the answer as the device
#= Set `device` to `$ans`
device=$ans
#> Warn if it is not a character device
#= Print a message if `$device` is not a character device
test -c "$device" || echo "$me: warning: $device is not a character special file" >&2
#> Ask for the paper size, suggesting the system default
#= Call `ask` with `Default paper size?`
ask "Default paper size?" `cat /etc/papersize 2>/dev/null || echo a4`
#> Convert the paper size to lower case
#= Get `paper` from the text `$ans`
paper=`echo "$ans" | tr ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz`
#> Get the free space in `/var`
avail=`df -k /var | sed 1d | tr '\012' ' ' | $AWK '{print $4}'`
#> Abort if `/var` has less than 20 MB free
#= Exit with an error if `$avail` is less than 20480
test "$avail" -lt 20480 && fatal "at least 20 MB must be free in /var, found $avail KB"

#> Unpack the sources into the temporary directory
#= Take the decompressed contents of `plotq-$version.tar.gz`, then in a subshell, change to `$tmp` and, if that succeeds, extract the tar archive into the current directory
gzip -dc "$srcdir/plotq-$version.tar.gz" | (cd $tmp && tar xf -)
#> Enter the unpacked sources, or exit
#= Change to `$tmp/plotq-$version`, or else exit
cd $tmp/plotq-$version || exit 1
#> Apply this system's patches
#-
for p in "$srcdir"/patches/$system-*.diff; do
  #> Skip the pattern if no patch matches
  test -f "$p" || continue
  #> Apply the patch, or abort
  patch -p1 < "$p" >&5 2>&1 || fatal "`basename $p` does not apply"
done
#> Generate the config, init script and manual from templates
#= Write `$t` for each `t` in `plotq.conf`, `plotq.init` and `plotq.1`
for t in plotq.conf plotq.init plotq.1; do
  #> Fill in the template's paths, device and paper size
  #-
  sed -e "s|@prefix@|$prefix|g" -e "s|@spooldir@|$spooldir|g" -e "s|@device@|$device|g" -e "s|@paper@|$paper|g" < $t.in > $t
done
#> Build the programs, logging the output
#= Run the `make` target `all` with `CC=$CC` and 2 more, if `${MAKE-make}` is `make`
${MAKE-make} CC="$CC" CFLAGS="${CFLAGS--O}" LIBS="$LIBS" all >&5 2>&1 || fatal "the build failed"
#> Strip the binaries, ignoring errors
#= Strip the symbols from `plotq` and `plotqd`
strip plotq plotqd 2>/dev/null

#> Create the spool user if it is not in `/etc/passwd`
#= May run `pw useradd` and more
if grep "^$spool_user:" /etc/passwd >/dev/null 2>&1; then :; else
  #> Add the user with this system's tool
  case $system in
  FreeBSD) pw useradd $spool_user -d $spooldir -s /usr/sbin/nologin ;;
  AIX)     mkuser home=$spooldir login=false $spool_user ;;
  *)       useradd -d $spooldir -s /bin/false -c "Plot spooler" $spool_user ;;
  esac
fi
#> Create the installation directories
#= Loop over `$bindir` and 4 more, with each in `d`
for d in $bindir $sbindir $libdir $prefix/man/man1 $spooldir; do
  #> Create the directory unless it exists
  test -d "$DESTDIR$d" || mkdir -p "$DESTDIR$d" || fatal "cannot create directory $d"
done
#> Install the `plotq` program
#= Call `put` with `755 plotq $bindir/plotq` to delete `$DESTDIR$bindir/plotq`
put 755 plotq $bindir/plotq
#> Install the `plotqd` daemon
#= Call `put` with `750 plotqd $sbindir/plotqd` to delete `$DESTDIR$sbindir/plotqd`
put 750 plotqd $sbindir/plotqd
#> Install the manual page
#= Call `put` with `444 plotq.1 $prefix/man/man1/plotq.1` to delete `$DESTDIR$prefix/man/man1/plotq.1`
put 444 plotq.1 $prefix/man/man1/plotq.1
#> Recreate `plotrm` as another name for `plotq`
(cd "$DESTDIR$bindir" && rm -f plotrm && $LN_S plotq plotrm)
#> Copy the fonts tree into the library directory
#= Find files under `fonts`, then copy the files listed in the input into `$DESTDIR$libdir`, keeping modification times
find fonts -depth -print | cpio -pdmu "$DESTDIR$libdir" 2>&5
#> Give the spool directory to the spool user
#= Set the owner of `$DESTDIR$spooldir` to the spool user
chown $spool_user "$DESTDIR$spooldir"
#> Make the spool directory world-writable and sticky
chmod 1777 "$DESTDIR$spooldir"
#> Create the request pipe unless it exists
test -p "$DESTDIR$spooldir/request" || mkfifo -m 622 "$DESTDIR$spooldir/request"

#>> Install the config without overwriting a changed one
#= Check if `plotq.conf` is missing; may delete files
if test ! -f "$DESTDIR/etc/plotq.conf"; then
  put 644 plotq.conf /etc/plotq.conf
elif cmp -s plotq.conf "$DESTDIR/etc/plotq.conf"; then
  #> Say that the config is unchanged
  echo "/etc/plotq.conf is unchanged"
else
  #> Install the new config as `plotq.conf.new`
  #= Call `put` with `644 plotq.conf /etc/plotq.conf.new` to delete `$DESTDIR/etc/plotq.conf.new`
  put 644 plotq.conf /etc/plotq.conf.new
  #> Tell the user to merge the new config
  #= Print `Your /etc/plotq.conf was kept…`
  echo "Your /etc/plotq.conf was kept; please merge in /etc/plotq.conf.new by hand."
fi
#> Register the service unless staging into `DESTDIR`
if test -z "$DESTDIR"; then
  #> Add `plotq` to `/etc/services` if it is missing
  #= Append to `/etc/services` unless a line matches `'^plotq[ \t]'` in `/etc/services`
  grep '^plotq[ 	]' /etc/services >/dev/null || echo "plotq		5150/tcp" >> /etc/services
  #>> Delete the old `plotq` entries from `inetd.conf`
  #= Run `ed` with `- /etc/inetd.conf`, with input from the here-document
  ed - /etc/inetd.conf <<\_EOF
g/^plotq/d
w
q
_EOF
  #> Send `inetd` a hangup signal
  kill -1 `ps -e | $AWK '$NF == "inetd" {print $1}'` 2>/dev/null
  #> Install the boot script if there is an init directory
  #= Call `put` (to delete `$DESTDIR$initdir/plotq`) if `$initdir` is set
  test -n "$initdir" && put 755 plotq.init $initdir/plotq
  #> Start the spooler at run level 2
  #= If `/etc/rc2.d` exists, run `$LN_S` (`cp -p`, `ln -s` or what it is given from elsewhere) with `$initdir/plotq /etc/rc2.d/S81plotq`
  test -d /etc/rc2.d && $LN_S $initdir/plotq /etc/rc2.d/S81plotq
  #> Set the serial line to 9600 baud with flow control
  stty 9600 cs8 -parenb ixon < $device
  #> Rebuild the manual index in the background
  #= In the background, run `catman`, or else run `makewhatis`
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
