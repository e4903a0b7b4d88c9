#!/bin/bash
#> Start from the path this script was called by
#= Set `PRG` to the name that the script was run by
PRG="$0"
#>> Follow symlinks to the real script
#= Loop while `$PRG` is a symbolic link
#-
while [ -h "$PRG" ]; do
  #> Get the link's long listing
  #= Set `ls` to the listing of `$PRG` itself, in long format
  ls=`ls -ld "$PRG"`
  #>> Extract the link target from the listing
  #= Set `link` to the part of `$ls` that `'.*-> \(.*\)$'` captures
  link=`expr "$ls" : '.*-> \(.*\)$'`
  #> Resolve the target as an absolute or relative path
  #= Set `PRG`, depending on `expr`
  #-
  if expr "$link" : '/.*' > /dev/null; then
    PRG="$link"
  else
    #> Resolve the target against the link's directory
    PRG=`dirname "$PRG"`/"$link"
  fi
done

#> Default the broker home to the script's parent directory
#= Work out `BROKER_HOME` if `$BROKER_HOME` is empty
[ -z "$BROKER_HOME" ] && BROKER_HOME=`cd "$(dirname "$PRG")/.." >/dev/null; pwd`
#> Default the configuration directory to `conf`
#= Default `BROKER_CONF_DIR` to `"$BROKER_HOME/conf"`
BROKER_CONF_DIR=${BROKER_CONF_DIR:-"$BROKER_HOME/conf"}

#> Load each settings file that is readable
#= For each `envfile`, load `$envfile` if it is readable
#-
for envfile in /etc/default/relaymq /etc/sysconfig/relaymq "$BROKER_CONF_DIR/broker-env.sh"; do
  if [ -r "$envfile" ]; then
    #> Load the settings file
    . "$envfile"
  fi
done
#> Load the LSB init helpers if present
#= May load the standard helper functions for init scripts from `/lib/lsb/init-functions`
test -f /lib/lsb/init-functions && . /lib/lsb/init-functions

#> Run as `relaymq` by default
#= Default `BROKER_USER` to `relaymq`
BROKER_USER=${BROKER_USER:-relaymq}
#> Default the log directory to `/var/log/relaymq`
#= Default `BROKER_LOG_DIR` to `/var/log/relaymq`
BROKER_LOG_DIR=${BROKER_LOG_DIR:-/var/log/relaymq}
#> Name the PID file after the instance
#= Form the PID file from `$BROKER_PID_DIR` and the broker instance
PIDFILE="${BROKER_PID_DIR:-/var/run/relaymq}/relaymq-${BROKER_INSTANCE:-default}.pid"
#> Name the console log after the user and host
#= Set `CONSOLE_OUT` to `relaymq-$BROKER_USER-broker-$HOSTNAME.out` in the broker log directory
CONSOLE_OUT="$BROKER_LOG_DIR/relaymq-$BROKER_USER-broker-$HOSTNAME.out"
#> Set the broker's main class
#= Set `MAIN_CLASS` to `com.example.relaymq.server.BrokerBootstrap`
MAIN_CLASS="com.example.relaymq.server.BrokerBootstrap"
#> Allow 60 seconds for shutdown by default
#= Default `STOP_TIMEOUT` to `60`
STOP_TIMEOUT=${STOP_TIMEOUT:-60}

#> Assume neither Cygwin nor macOS
#= Set `cygwin` to `false` and set `darwin` to `false`
cygwin=false darwin=false
#> Detect Cygwin or macOS
#= Choose what to do by the kernel name
#-
case "`uname -s`" in
  CYGWIN*) cygwin=true ;;
  Darwin*) darwin=true ;;
esac

#> Read a value from `broker.properties`
#= Define `getProperty` to print the property, based on `broker.properties`
getProperty() {
  #>> Print the last value given for the key
  #= Extract text from `broker.properties`
  #-
  grep "^[[:space:]]*$1[[:space:]]*=" "$BROKER_CONF_DIR/broker.properties" | tail -1 | cut -d= -f2- | tr -d ' \r'
}

#> Find Java and require version 17 or later
locateJava() {
  #> Ask macOS for the Java home if it is unset
  #= Check if `$darwin` succeeds and `$JAVA_HOME` is empty
  if $darwin && [ -z "$JAVA_HOME" ]; then
    export JAVA_HOME=$(/usr/libexec/java_home -v 17+)
  fi
  #> Prefer Java from `JAVA_HOME`, else search the path
  if [ -x "$JAVA_HOME/bin/java" ]; then
    #> Use the Java in `JAVA_HOME`
    #= Set `JAVACMD` to `$JAVA_HOME/bin/java`
    JAVACMD="$JAVA_HOME/bin/java"
  else
    #> Look for Java on the path
    #= Set `JAVACMD` to the path of the program `java`
    JAVACMD=`which java 2>/dev/null`
  fi
  #> Exit if Java was not found
  #= Exit with an error if `$JAVACMD` is not executable
  #-
  if [ ! -x "$JAVACMD" ]; then
    #> Ask the user to set `JAVA_HOME`
    #= Print `Error: no Java runtime found…`
    echo "Error: no Java runtime found. Set JAVA_HOME in $BROKER_CONF_DIR/broker-env.sh" >&2
    exit 5
  fi
  #>> Extract Java's major version number
  #= Get `JAVA_MAJOR` by running `$JAVACMD`
  JAVA_MAJOR=$("$JAVACMD" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
  #> Reject Java older than 17
  #= Exit with an error if `${JAVA_MAJOR:-0}` is less than 17
  if [ "${JAVA_MAJOR:-0}" -lt 17 ]; then
    #> Report that this Java is too old
    #= Print `Error: Java 17 or later is required…`
    echo "Error: Java 17 or later is required, but $JAVACMD is version $JAVA_MAJOR" >&2
    exit 5
  fi
}

#> Assemble the classpath from the library and plugin jars
buildClasspath() {
  #> Start the classpath with the configuration directory
  #= Set `CLASSPATH` to the broker config directory
  CLASSPATH="$BROKER_CONF_DIR"
  #> Add each library jar except test, source and Javadoc jars
  #-
  #= For each `jar`, may add `$jar` to the end of `CLASSPATH`
  for jar in "$BROKER_HOME"/lib/*.jar; do
    #>> Skip test, source and Javadoc jars
    #-
    #= Skip this round if a line matches `'-(tests|sources|javadoc)\.jar$'` in the text `$jar`
    echo "$jar" | egrep -q -- '-(tests|sources|javadoc)\.jar$' && continue
    #> Append the jar to the classpath
    #= Add `$jar` to the end of `CLASSPATH`
    CLASSPATH="$CLASSPATH:$jar"
  done
  #> Join the plugin jars with colons
  #= Get the plugin jars with `find` and `paste`
  PLUGIN_JARS=$(find -L "$BROKER_HOME/plugins" -name '*.jar' 2>/dev/null | sort | paste -sd: -)
  #>> Append the plugin jars, if there are any
  #= Extend `CLASSPATH`
  CLASSPATH="$CLASSPATH${PLUGIN_JARS:+:$PLUGIN_JARS}"
  #> Convert the classpath to Windows form on Cygwin
  $cygwin && CLASSPATH=`cygpath --path --windows "$CLASSPATH"`
  export CLASSPATH
}

#>> Size the heap at half the memory, at most 8 GB
calculateHeap() {
  #> Measure the system memory in megabytes
  #= Set `system_mb`, depending on `$darwin`
  #-
  if $darwin; then
    #> Get the memory size from `sysctl`
    #= Compute `system_mb`
    system_mb=$(( $(sysctl -n hw.memsize) / 1048576 ))
  else
    #> Get the total memory from `free`
    #= Extract `system_mb` from `free`
    #-
    system_mb=`free -m | awk '/^Mem:/ {print $2}'`
  fi
  #> Take half of the system memory
  #= Set `heap_mb` to `$system_mb` divided by `2`, without the remainder
  heap_mb=`expr $system_mb / 2`
  #> Cap the heap at 8192 MB
  #= Set `heap_mb` to `8192` if `$heap_mb` is greater than 8192
  [ $heap_mb -gt 8192 ] && heap_mb=8192
  #> Print the heap size
  echo "${heap_mb}m"
}

#> Put together the JVM options
#= Define `buildJvmOptions` to set `JVM_OPTS`, based on the output of `calculateHeap` and `jvm.options`
buildJvmOptions() {
  #> Calculate the heap size unless one is set
  #= Default `HEAP_SIZE` to `$(calculateHeap)`
  HEAP_SIZE=${HEAP_SIZE:-$(calculateHeap)}
  #> Fix the heap size and use the G1 collector
  #= Form the jvm options from `$HEAP_SIZE`
  JVM_OPTS="-server -Xms$HEAP_SIZE -Xmx$HEAP_SIZE -XX:+UseG1GC -XX:MaxGCPauseMillis=50"
  #> Dump the heap to the log directory when memory runs out
  #= Extend `JVM_OPTS`
  JVM_OPTS="$JVM_OPTS -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=$BROKER_LOG_DIR"
  #> Add rotating garbage collection logs
  #= Extend `JVM_OPTS`
  JVM_OPTS="$JVM_OPTS -Xlog:gc*:file=$BROKER_LOG_DIR/gc.log:time,tags:filecount=10,filesize=50M"
  #> Point Log4j at its configuration file
  #= Extend the jvm options
  JVM_OPTS="$JVM_OPTS -Dlog4j.configurationFile=file:$BROKER_CONF_DIR/log4j2.xml"
  #> Add the flags from `jvm.options` if it exists
  #= Extend `JVM_OPTS` if `jvm.options` exists
  if [ -f "$BROKER_CONF_DIR/jvm.options" ]; then
    JVM_OPTS="$JVM_OPTS $(grep '^-' "$BROKER_CONF_DIR/jvm.options" | tr '\n' ' ')"
  fi
  #> Enable remote JMX when a port is set
  #= Extend `JVM_OPTS` if `$JMX_PORT` is set
  if [ "x$JMX_PORT" != "x" ]; then
    #> Add the JMX port and password file
    #= Extend `JVM_OPTS`
    JVM_OPTS="$JVM_OPTS -Dcom.sun.management.jmxremote.port=$JMX_PORT -Dcom.sun.management.jmxremote.password.file=$BROKER_CONF_DIR/jmx.password"
  fi
  #> Attach the debug agent in debug mode
  #= Extend `JVM_OPTS` if `$BROKER_DEBUG` is set
  [ -n "$BROKER_DEBUG" ] && JVM_OPTS="$JVM_OPTS -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=${DEBUG_PORT:-5005}"
}

#>> Shift the numbered logs up, overwriting the oldest
#-
rotateLog() {
  #> Take the log path and how many copies to keep
  local log=$1 num=${2:-5}
  #> Return if there is no log yet
  #= Return if `$log` is missing
  [ -f "$log" ] || return
  #> Move each older log up one number
  #-
  #= In a loop, may move `$log.$prev` to `$log.$num`
  while [ $num -gt 1 ]; do
    #> Work out the previous number
    #= Set `prev` to `$num` minus `1`
    prev=`expr $num - 1`
    #> Renumber the previous log if it exists
    #= Move `$log.$prev` to `$log.$num` if `$log.$prev` exists
    [ -f "$log.$prev" ] && mv -f "$log.$prev" "$log.$num"
    num=$prev
  done
  #> Move the current log to the first slot
  #= Move `$log` to `$log.$num`
  mv "$log" "$log.$num"
}

#> Check whether the recorded process is alive
isRunning() {
  #> Fail if the PID file is missing or empty
  #= Return failure if the PID file is missing or empty
  [ -s "$PIDFILE" ] || return 1
  #> Read the PID from its file
  #= Set `PID` to the contents of the PID file
  PID=`cat "$PIDFILE"`
  #> Test whether the process exists
  #= Check if process `$PID` exists and can be signalled
  #+ Check if process `$PID` exists and can be signalled
  kill -0 "$PID" > /dev/null 2>&1
}

#> Start the broker and wait for it to come up
doStart() {
  #> Do nothing if the broker is already running
  #= May return successfully or delete the PID file
  #-
  if isRunning; then
    #> Report the running broker's PID
    #= Print `RelayMQ is already running as process $PID…`
    echo "RelayMQ is already running as process $PID. Stop it first."
    return 0
  elif [ -f "$PIDFILE" ]; then
    #> Mention the stale PID file
    #= Print `Removing stale PID file $PIDFILE`
    echo "Removing stale PID file $PIDFILE"
    #> Remove the stale PID file
    #= Delete the PID file
    rm -f "$PIDFILE"
  fi
  #> Prepare Java, the classpath and the JVM options
  #= Call `locateJava` to locate java
  locateJava; buildClasspath; buildJvmOptions
  #> Read the listener port from the properties
  #= Get the port from `getProperty`
  PORT=$(getProperty listener.port)
  #> Fail if the port is already in use
  #-
  #= May report the failure `Port $PORT is already taken by another process`, then return failure
  if ss -ltn | awk '{print $4}' | grep -q ":$PORT\$"; then
    #> Log that the port is taken
    log_failure_msg "Port $PORT is already taken by another process"
    return 1
  fi
  #> Create the log and PID directories
  mkdir -p "$BROKER_LOG_DIR" "`dirname "$PIDFILE"`"
  #> Give both directories to the broker user
  chown "$BROKER_USER": "$BROKER_LOG_DIR" "`dirname "$PIDFILE"`"
  #> Set the open file limit, warning on failure
  ulimit -n "${MAX_OPEN_FILES:-65536}" || log_warning_msg "Could not raise the open file limit"
  #> Turn off core dumps
  ulimit -c 0
  #> Interleave memory across NUMA nodes where that works
  #= Set `NUMACTL` to `numactl --interleave=all` if `numactl` succeeds
  if numactl --interleave=all true 2>/dev/null; then
    NUMACTL="numactl --interleave=all"
  fi
  #> Rotate the console log
  #= Call `rotateLog` to write `$CONSOLE_OUT.$num`
  rotateLog "$CONSOLE_OUT"
  #> Announce the start
  #= Print `Starting RelayMQ, logging to $CONSOLE_OUT`
  echo -n "Starting RelayMQ, logging to $CONSOLE_OUT "
  #> Launch the broker in the background as its user
  nohup setpriv --reuid "$BROKER_USER" --regid "$BROKER_USER" --init-groups $NUMACTL "$JAVACMD" $JVM_OPTS $MAIN_CLASS > "$CONSOLE_OUT" 2>&1 < /dev/null &
  #> Save the new process ID
  #= Write the process ID of the last background job to `$PIDFILE`
  echo $! > "$PIDFILE"
  #>> Make the broker a less likely out-of-memory victim
  #= Write `-500` to `/proc/$!/oom_score_adj`
  echo -500 > "/proc/$!/oom_score_adj"
  #> Wait for the broker to log that it started
  #= In a loop, may print `" OK"`, then return successfully
  #-
  for i in $(seq 1 ${START_TIMEOUT:-90}); do
    #> Succeed once the startup message appears
    #= If `grep` succeeds, print `" OK"`, then return
    grep -q 'Broker started in' "$CONSOLE_OUT" && { echo " OK"; return 0; }
    #> Stop waiting if the process died
    isRunning || break
    sleep 1
  done
  #> Report the failed start
  echo " FAILED"
  #> Show the last 30 lines of the console log
  #= Print the last 30 lines of the console output
  tail -n 30 "$CONSOLE_OUT" >&2
  return 1
}

#> Stop the broker, killing it after the timeout
doStop() {
  #> Return if the broker is not running
  #= Return successfully if `isRunning` fails
  isRunning || { echo "RelayMQ is not running"; return 0; }
  #> Drain the broker's connections, logging to syslog
  "$BROKER_HOME/bin/relayctl" drain --timeout 20s 2>&1 | logger -t relaymq -p daemon.info
  #> Ask the broker to terminate
  #= Send SIGTERM to process `$PID`
  kill -TERM $PID
  #> Start counting the wait
  waited=0
  #> Wait for the process to exit or time out
  #-
  while isRunning && [ $waited -lt $STOP_TIMEOUT ]; do
    sleep 1
    #> Count one more second
    let waited++
  done
  #> Dump threads and kill the broker if it is still up
  if isRunning; then
    #> Warn that the broker will be killed
    #= Print `RelayMQ did not stop within $STOP_TIMEOUT seconds…`
    echo "RelayMQ did not stop within $STOP_TIMEOUT seconds, killing it" >&2
    #> Save a thread dump to the log directory
    jstack -l $PID > "$BROKER_LOG_DIR/threads-$(date +%Y%m%d-%H%M%S).txt" 2>&1
    #> Force-kill the broker
    kill -9 $PID
  fi
  #> Remove the PID and lock files
  #= Delete the PID file and `/var/lock/subsys/relaymq`
  rm -f "$PIDFILE" /var/lock/subsys/relaymq
}

#> Carry out the requested service action
#= Choose a branch by the first argument; may delete files
case "$1" in
  start)
    #> Start the broker and create its lock file
    doStart && touch /var/lock/subsys/relaymq
    ;;
  run)
    locateJava; buildClasspath; buildJvmOptions
    #> Run the broker in the foreground
    exec "$JAVACMD" $JVM_OPTS -Drelaymq.home="$BROKER_HOME" $MAIN_CLASS "${@:2}"
    ;;
  stop)
    #> Stop the broker
    doStop
    ;;
  restart|force-reload)
    #> Stop the broker, pause, and start it again
    #= Wait for 3 seconds; may delete files; on success, call `doStart` (which may write `$CONSOLE_OUT`, `$PIDFILE` and more; may delete `$PIDFILE`)
    doStop && sleep 3 && doStart
    ;;
  reload)
    #> Validate the configuration or exit
    #= Run `relayctl check-config`, or else exit with an error
    "$BROKER_HOME/bin/relayctl" check-config "$BROKER_CONF_DIR/broker.properties" || exit 6
    #> Send the broker a hangup signal
    #= Send SIGHUP to the daemon with PID file `$PIDFILE`
    start-stop-daemon --stop --signal HUP --quiet --pidfile "$PIDFILE"
    ;;
  status)
    #> Report whether the broker is running
    #= Set `uptime` and `fds` if `isRunning` succeeds, else exit
    #-
    if isRunning; then
      #> Get the process's uptime
      #= Get `uptime` from the elapsed time of process `$PID`
      #+ Get `uptime` from the elapsed time of process `$PID`
      uptime=$(ps -o etime= -p $PID | tr -d ' ')
      #> Count the process's open files
      #= Count the lines from the listing of `/proc/$PID/fd` into `fds`
      fds=$(ls /proc/$PID/fd 2>/dev/null | wc -l)
      #> Show the PID, uptime and open file count
      echo "RelayMQ is running (pid $PID, up $uptime, $fds open files)"
    else
      echo "RelayMQ is stopped"
      exit 3
    fi
    ;;
  purge)
    #> Refuse to purge while the broker runs
    #= Exit with an error if `isRunning` succeeds
    isRunning && { echo "Stop the broker before purging its journal" >&2; exit 1; }
    #> Look up the journal directory
    #= Get `JOURNAL_DIR` from `getProperty`
    JOURNAL_DIR=$(getProperty journal.dir)
    #> Delete the journal segments and index
    #= Delete `${JOURNAL_DIR:?}/segment-*.log` and `$JOURNAL_DIR/index`
    rm -rf "${JOURNAL_DIR:?}"/segment-*.log "$JOURNAL_DIR/index"
    ;;
  *)
    #> List the supported actions
    #= Print the usage
    echo $"Usage: $0 {start|run|stop|restart|force-reload|reload|status|purge}"
    exit 2
esac
#> Exit with the action's status
#= Exit with the status of the last command
exit $?
