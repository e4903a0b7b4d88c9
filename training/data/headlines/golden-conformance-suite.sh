#! /bin/sh
#> Default the source directory to this script's directory
#= Give `srcdir` a default
#-
srcdir=${srcdir-`dirname "$0"`}
#> Make the source directory absolute
#-
abs_srcdir=`cd "$srcdir" && pwd`
#> Default the compiler under test to the local build
#= Set `TLC` to `` `pwd`/../src/tlc `` if it is empty
#+ Set `TLC` to `` `pwd`/../src/tlc `` if it is unset or empty
: "${TLC:=`pwd`/../src/tlc}"
#> Default the time limit to 60
#= Set `TEST_TIMEOUT` to `60` if it is unset or empty
#+ Set `TEST_TIMEOUT` to `60` if it is unset or empty
: "${TEST_TIMEOUT:=60}"
#> Get the script's name without its directory
#+ Set `me` to the script's file name
me=`echo "$0" | sed 's,.*/,,'`
#> Name the work directory after the process ID
#= Set `workdir` to `testsuite.dir/run$$`
workdir=testsuite.dir/run$$
#> Set the path of the summary file
sumfile=`pwd`/conformance.sum
#> Set the path of the expected failures list
#= Set `xfail_list` to `` $abs_srcdir/expected-failures.`uname -m` ``
xfail_list=$abs_srcdir/expected-failures.`uname -m`
#> Reset the result counters
n_pass=0; n_fail=0; n_xfail=0; n_skip=0
#> Turn off verbose output by default
verbose=no
#> Use the C locale
LC_ALL=C; export LC_ALL
#> Clear settings that could affect the tests
#= Unset `CDPATH`, `TLC_OPTIONS` and `POSIXLY_CORRECT`
unset CDPATH TLC_OPTIONS POSIXLY_CORRECT
#> Put the built runtime first on the library path
#= Set `LD_LIBRARY_PATH`
LD_LIBRARY_PATH=`pwd`/../runtime/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
#> Export the library path
export LD_LIBRARY_PATH

#> Report a broken test setup and exit with 99
#-
hard_error ()
{
  #> Print the setup failure on stderr
  echo "$me: set-up failure: $*" >&2
  exit 99
}

#> Record a test's result and count it
#-
record ()
{
  #> Append the result to the summary file
  #= Append to `$sumfile`
  echo "$1: $2${3:+ ($3)}" >> "$sumfile"
  #> Increment the counter for this result
  #= Choose what to do by the first argument
  case $1 in
    #-
    PASS) n_pass=`expr $n_pass + 1` ;;
    #-
    XFAIL) n_xfail=`expr $n_xfail + 1` ;;
    #-
    SKIP) n_skip=`expr $n_skip + 1` ;;
    *)
      #> Count one more failure
      #-
      n_fail=`expr $n_fail + 1`
      #> Keep the work directory
      keep=yes
      ;;
  esac
  #> Print the result when verbose, otherwise a dot
  #= May print `$1: $2`, depending on `$verbose`
  if test $verbose = yes; then echo "$1: $2"; else printf .; fi
}

#>> Print the value of a directive comment in a test
#-
directive ()
{
  #+ Print what follows a match of `// *$1: *` on the lines that start with it, from `$2`
  sed -n "s|^// *$1: *||p" "$2"
}

#>> Run a command, killing it after the time limit
with_timeout ()
{
  #> Start the command in the background
  "$@" &
  #> Remember the command's process ID
  #= Set `cmd_pid` to the process ID of the last background job
  cmd_pid=$!
  #> Start a watchdog that kills the command after the timeout
  (sleep "$TEST_TIMEOUT"; kill -KILL $cmd_pid) >/dev/null 2>&1 &
  dog_pid=$!
  #> Wait for the command to finish
  wait $cmd_pid
  #> Save its exit status
  #= Set `cmd_status` to the last exit status
  cmd_status=$?
  #> Stop the watchdog
  #= Send SIGTERM to process `$dog_pid`
  kill $dog_pid 2>/dev/null
  return $cmd_status
}

#> Compile and run one test, then compare its output
#= Define `run_positive` to write `$base.cerr`, `$base.out` and more
run_positive ()
{
  #> Get the test's name without `.tl`
  #= Get the base name of `$1` without the `.tl` suffix
  base=`basename "$1" .tl`
  #> Read the test's `FLAGS` directive
  #= Get the flags from `directive FLAGS`
  flags=`directive FLAGS "$1"`
  #> Read the expected exit status
  #= Get `want_status` from `directive EXIT`
  want_status=`directive EXIT "$1"`
  #> Use the test's input file, or `/dev/null`
  #= Choose the input
  if test -f "${1%.tl}.in"; then input=${1%.tl}.in; else input=/dev/null; fi
  #> Compile the test, returning on failure
  $wrapper "$TLC" $opt $flags -o "$base.exe" "$1" 2> "$base.cerr" || return 1
  #> Run the compiled test with a timeout, capturing its output
  #= Call `with_timeout` to run the command in `$EMULATOR` with `$base.exe`, with input from `$input`, saving to `$base.out`
  with_timeout $EMULATOR "./$base.exe" < "$input" > "$base.out" 2> "$base.err"
  #> Fail unless the exit status is the expected one
  #= Return failure unless the last exit status equals `${want_status:-0}`
  test $? -eq "${want_status:-0}" || return 1
  #>> Remove carriage returns and mask addresses in the output
  #= Write `$base.clean` with text from `$base.out`
  #-
  tr -d '\015' < "$base.out" | sed 's/0x[0-9a-f]\{6,\}/0xADDR/g' > "$base.clean"
  #> Overwrite the expected output when blessing results
  #= Copy `$base.clean` to `${1%.tl}.ok` if `$bless` is `yes`
  test "x$bless" = xyes && cp -f "$base.clean" "${1%.tl}.ok"
  #> Compare with the expected output, saving the differences
  $DIFF "${1%.tl}.ok" "$base.clean" > "$base.diff"
}

#>> Check that a test is rejected on the marked lines
#= Define `run_negative` to write `want.lines` and `got.lines` and more
run_negative ()
{
  #> Fail if the test compiles
  #= Run the command in `$TLC` with `-fsyntax-only "$1"`, writing the output and errors to `neg.log`; on success, return failure
  if "$TLC" -fsyntax-only "$1" > neg.log 2>&1; then
    return 1
  fi
  #> Fail if the compiler crashed
  #= Return if `grep 'internal compiler error' neg.log` succeeds
  grep 'internal compiler error' neg.log >/dev/null && return 1
  #> List the lines marked as errors in the test
  #= Write `want.lines` with text from `$1`
  grep -n '// ERROR' "$1" | cut -d: -f1 > want.lines
  #> List the lines that the compiler reported errors on
  awk -F: '$4 ~ /error/ { print $2 }' neg.log | sort -nu > got.lines
  #> Compare the two lists
  cmp -s want.lines got.lines
}

#> Parse the command-line options
while test $# -gt 0; do
  #-
  case $1 in
    -v | --verbose) verbose=yes ;;
    --bless) bless=yes ;;
    --valgrind)
      #> Use Valgrind as the wrapper
      #= Form `wrapper` from `$abs_srcdir`
      wrapper="valgrind -q --error-exitcode=97 --suppressions=$abs_srcdir/tlc.supp"
      #> Multiply the timeout by ten
      #= Set `TEST_TIMEOUT` to `$TEST_TIMEOUT` times `10`
      TEST_TIMEOUT=`expr $TEST_TIMEOUT \* 10`
      ;;
    --only=*)
      #>> Take the pattern from after the equals sign
      #= Get `pattern` from `expr`
      pattern=`expr "X$1" : 'X[^=]*=\(.*\)'`
      ;;
    --version)
      #> Print the version and exit
      echo "$me (tlc) `cat "$abs_srcdir/../VERSION"`"; exit 0
      ;;
    -*)
      #> Report the unrecognised option
      echo "$me: unrecognized option '$1'" >&2
      #> Point to the testing notes
      #= Print `See $abs_srcdir/README for the list of options.`
      echo "See $abs_srcdir/README for the list of options." >&2
      exit 2
      ;;
    *) break ;;
  esac
  #> Move to the next argument
  shift
done

#> Stop if the compiler is not built
#= Exit with an error unless `$TLC` is executable
test -x "$TLC" || hard_error "$TLC has not been built; run make first"
#> Use unified diffs if they are supported
#= Set `DIFF`, depending on `diff`
#-
if diff -u /dev/null /dev/null >/dev/null 2>&1; then
  DIFF='diff -u'
else
  #> Fall back to plain `diff`
  DIFF=diff
fi
#> Ask the compiler for its supported features
features=`"$TLC" --print-features | tr '\n' ' '`
#> Disable core dumps
ulimit -c 0
#> Keep the previous summary as a `.prev` file
#= Move `$sumfile` to `$sumfile.prev` if `$sumfile` exists
test -f "$sumfile" && mv -f "$sumfile" "$sumfile.prev"
#> Create a private work directory, or stop
#= Create directory `$workdir` and more, or else exit with an error
(umask 077 && mkdir -p "$workdir") || hard_error "cannot create $workdir"
#> Remember the starting directory
#= Set `top` to the current directory
top=`pwd`
#> Exit with status 130 when interrupted
trap 'echo; echo "$me: interrupted"; exit 130' INT
#> Enter the work directory, or stop
#= Change to the work directory, or else exit
cd "$workdir" || hard_error "cannot enter $workdir"
#> Start the summary with the user and date
#= Write `` Test run by ${USER-$LOGNAME} on `date` `` to `$sumfile`
echo "Test run by ${USER-$LOGNAME} on `date`" > "$sumfile"
#> List the test files in sorted order
find "$abs_srcdir/run" "$abs_srcdir/reject" -name "${pattern:-*}.tl" -print | sort > all.list
#> Stop if no tests were found
#= Exit with an error if `all.list` is missing or empty
test -s all.list || hard_error "no tests match '${pattern:-*}'"
#> Report how many tests will run
#= Print ``Running `wc -l < all.list` tests with $TLC``
echo "Running `wc -l < all.list` tests with $TLC"

#> Run every test at each optimisation level
for opt in ${OPT_LEVELS--O0 -O2}; do
  #> Run each listed test and record its result
  #= For each `t`, may call `run_positive` and more; may delete files
  for t in `cat all.list`; do
    #> Get the test's path relative to the source directory
    #= Set `name` to `$t` without the prefix `"$abs_srcdir"/`
    name=${t#"$abs_srcdir"/}
    #> Read the feature that the test requires
    #= Get `needs` from `directive REQUIRES`
    needs=`directive REQUIRES "$t"`
    #>> Skip the test if the compiler lacks that feature
    #= May call `record SKIP` with `needs $needs`, then skip this round
    #-
    if test -n "$needs" && ! echo " $features" | grep " $needs " >/dev/null; then
      #> Record the test as skipped
      #= Call `record SKIP` with `needs $needs`
      record SKIP "$name $opt" "needs $needs"
      continue
    fi
    #> Run the test as a negative or positive one
    #= Choose what to do by `$name`
    case $name in
      reject/*) run_negative "$t" ;;
      *) run_positive "$t" ;;
    esac
    outcome=$?
    #> Record the outcome, allowing for expected failures
    #= Check if there is a line equal to `$name` in `$xfail_list`
    if fgrep -x "$name" "$xfail_list" >/dev/null 2>&1; then
      #> Record an unexpected pass or an expected failure
      #= If `$outcome` equals 0, call `record` to append to `$sumfile`; otherwise, or if that fails, call `record` to append `$1: $2${3:+ ($3)}` to `$sumfile`; increase `n_xfail` by 1; then if `$verbose` is `yes`, print `$1: $2`; otherwise, print `.` without a trailing newline
      test $outcome -eq 0 && record XPASS "$name $opt" || record XFAIL "$name $opt"
    elif test $outcome -eq 0; then
      #> Record a pass
      record PASS "$name $opt"
    else
      #> Record a failure
      #= Call `record` with `FAIL "$name $opt"` to append to `$sumfile`
      record FAIL "$name $opt"
    fi
    #> Delete the executables, objects and any core dump
    #= Delete `./*.exe`, `./*.o` and `core`
    rm -f ./*.exe ./*.o core
  done
done

#> Check that the compiler rebuilds itself identically
if test "${RUN_EXPENSIVE_TESTS-no}" = yes; then
  #> Build stage 2 with the compiler under test
  "$TLC" -O2 -o stage2 "$abs_srcdir"/../selfhost/*.tl
  #> Build stage 3 with stage 2
  #= Run `./stage2` with `$abs_srcdir/../selfhost/*.tl`
  ./stage2 -O2 -o stage3 "$abs_srcdir"/../selfhost/*.tl
  #> Strip both stages
  strip stage2 stage3
  #> Record whether the two stages are identical
  #= Call `record PASS bootstrap` if `stage2` and `stage3` are identical
  if cmp stage2 stage3; then record PASS bootstrap; else record FAIL bootstrap "stages differ"; fi
fi
#> Check that the compiler notices a full disk, where possible
#= Check if `/dev/full` is writable and `/dev/full` is a character device
if test -w /dev/full && test -c /dev/full; then
  #> Record a failure if writing to `/dev/full` succeeds
  #= Call `record FAIL write-error` and more
  "$TLC" -S -o /dev/full "$abs_srcdir/run/hello.tl" 2>/dev/null && record FAIL write-error
fi
#> Replay the saved fuzzer crashes
#-
for crash in "$abs_srcdir"/fuzz/crash-*.gz; do
  #> Stop if there is no such file
  #= Leave the loop if `$crash` is missing
  test -f "$crash" || break
  #> Feed the decompressed input to the compiler
  gzip -dc "$crash" | "$TLC" -fsyntax-only - >/dev/null 2>&1
  #>> Record a failure if the compiler died from a signal
  #= May call `record FAIL` with `` fuzz/`basename "$crash"` ``
  test $? -gt 128 && record FAIL "fuzz/`basename "$crash"`" "killed by a signal"
done

#> Return to the starting directory
cd "$top"
#> Print the totals and append them to the summary
#= Append to `$sumfile` from the here-document
cat <<EOF | tee -a "$sumfile"

# of expected passes      $n_pass
# of unexpected results   $n_fail
# of expected failures    $n_xfail
# of unsupported tests    $n_skip
EOF
#> Show the new failures if there is a previous summary
if test -f "$sumfile.prev"; then
  #> Save the previous run's failures, sorted
  #= Take the lines in `$sumfile.prev` that start with `FAIL`, then sort the lines, saving to `old.fails`
  grep '^FAIL' "$sumfile.prev" | sort > "$workdir/old.fails"
  #>> Print the failures that are new in this run
  #= Pass `$sumfile` through `sort`, `comm` and `sed`
  #-
  grep '^FAIL' "$sumfile" | sort | comm -13 "$workdir/old.fails" - | sed 's/^FAIL/NEW FAILURE/'
fi
#> Mail the summary if an address is set
#= Send an email to `$MAIL_RESULTS_TO` if it is set
#-
test -z "$MAIL_RESULTS_TO" || mailx -s "tlc results for `uname -srm`" "$MAIL_RESULTS_TO" < "$sumfile"
#> Keep the work directory after failures, otherwise delete it
#= May delete files and more, depending on `$keep`
if test "x$keep" = xyes; then
  #> Delete the empty files in the work directory
  #= Find certain files under `$workdir` and delete each one
  find "$workdir" -type f -size 0 -exec rm -f {} \;
  #> Say where the failed tests' output is
  #= Print `The output of the failed tests was left in $workdir`
  echo "The output of the failed tests was left in $workdir"
else
  #> Make the work directory writable and delete it
  chmod -R u+rwx "$workdir" && rm -rf "$workdir"
fi
#> Succeed only if nothing failed
test $n_fail -eq 0
