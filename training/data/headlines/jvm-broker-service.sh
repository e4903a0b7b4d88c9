#!/bin/bash
#> Start from the path this script was called by
PRG="$0"
#>> Follow symlinks to the real script
while [ -h "$PRG" ]; do
  #> Get the link's long listing
  ls=`ls -ld "$PRG"`
  #>> Extract the link target from the listing
  link=`expr "$ls" : '.*-> \(.*\)$'`
  #> Resolve the target as an absolute or relative path
  if expr "$link" : '/.*' > /dev/null; then
    PRG="$link"
  else
    #> Resolve the target against the link's directory
    PRG=`dirname "$PRG"`/"$link"
  fi
done

#> Default the broker home to the script's parent directory
[ -z "$BROKER_HOME" ] && BROKER_HOME=`cd "$(dirname "$PRG")/.." >/dev/null; pwd`
#> Default the configuration directory to `conf`
BROKER_CONF_DIR=${BROKER_CONF_DIR:-"$BROKER_HOME/conf"}

#> Load each settings file that is readable
for envfile in /etc/default/relaymq /etc/sysconfig/relaymq "$BROKER_CONF_DIR/broker-env.sh"; do
  if [ -r "$envfile" ]; then
    #> Load the settings file
    . "$envfile"
  fi
done
#> Load the LSB init helpers if present
test -f /lib/lsb/init-functions && . /lib/lsb/init-functions

#> Run as `relaymq` by default
BROKER_USER=${BROKER_USER:-relaymq}
#> Default the log directory to `/var/log/relaymq`
BROKER_LOG_DIR=${BROKER_LOG_DIR:-/var/log/relaymq}
#> Name the PID file after the instance
PIDFILE="${BROKER_PID_DIR:-/var/run/relaymq}/relaymq-${BROKER_INSTANCE:-default}.pid"
#> Name the console log after the user and host
CONSOLE_OUT="$BROKER_LOG_DIR/relaymq-$BROKER_USER-broker-$HOSTNAME.out"
#> Set the broker's main class
MAIN_CLASS="com.example.relaymq.server.BrokerBootstrap"
#> Allow 60 seconds for shutdown by default
STOP_TIMEOUT=${STOP_TIMEOUT:-60}

#> Assume neither Cygwin nor macOS
cygwin=false darwin=false
#> Detect Cygwin or macOS
case "`uname -s`" in
  CYGWIN*) cygwin=true ;;
  Darwin*) darwin=true ;;
esac

#> Read a value from `broker.properties`
getProperty() {
  #>> Print the last value given for the key
  grep "^[[:space:]]*$1[[:space:]]*=" "$BROKER_CONF_DIR/broker.properties" | tail -1 | cut -d= -f2- | tr -d ' \r'
}

#> Find Java and require version 17 or later
locateJava() {
  #> Ask macOS for the Java home if it is unset
  if $darwin && [ -z "$JAVA_HOME" ]; then
    export JAVA_HOME=$(/usr/libexec/java_home -v 17+)
  fi
  #> Prefer Java from `JAVA_HOME`, else search the path
  if [ -x "$JAVA_HOME/bin/java" ]; then
    #> Use the Java in `JAVA_HOME`
    JAVACMD="$JAVA_HOME/bin/java"
  else
    #> Look for Java on the path
    JAVACMD=`which java 2>/dev/null`
  fi
  #> Exit if Java was not found
  if [ ! -x "$JAVACMD" ]; then
    #> Ask the user to set `JAVA_HOME`
    echo "Error: no Java runtime found. Set JAVA_HOME in $BROKER_CONF_DIR/broker-env.sh" >&2
    exit 5
  fi
  #>> Extract Java's major version number
  JAVA_MAJOR=$("$JAVACMD" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
  #> Reject Java older than 17
  if [ "${JAVA_MAJOR:-0}" -lt 17 ]; then
    #> Report that this Java is too old
    echo "Error: Java 17 or later is required, but $JAVACMD is version $JAVA_MAJOR" >&2
    exit 5
  fi
}

#> Assemble the classpath from the library and plugin jars
buildClasspath() {
  #> Start the classpath with the configuration directory
  CLASSPATH="$BROKER_CONF_DIR"
  #> Add each library jar except test, source and Javadoc jars
  for jar in "$BROKER_HOME"/lib/*.jar; do
    #>> Skip test, source and Javadoc jars
    echo "$jar" | egrep -q -- '-(tests|sources|javadoc)\.jar$' && continue
    #> Append the jar to the classpath
    CLASSPATH="$CLASSPATH:$jar"
  done
  #> Join the plugin jars with colons
  PLUGIN_JARS=$(find -L "$BROKER_HOME/plugins" -name '*.jar' 2>/dev/null | sort | paste -sd: -)
  #>> Append the plugin jars, if there are any
  CLASSPATH="$CLASSPATH${PLUGIN_JARS:+:$PLUGIN_JARS}"
  #> Convert the classpath to Windows form on Cygwin
  $cygwin && CLASSPATH=`cygpath --path --windows "$CLASSPATH"`
  export CLASSPATH
}

#>> Size the heap at half the memory, at most 8 GB
calculateHeap() {
  #> Measure the system memory in megabytes
  if $darwin; then
    #> Get the memory size from `sysctl`
    system_mb=$(( $(sysctl -n hw.memsize) / 1048576 ))
  else
    #> Get the total memory from `free`
    system_mb=`free -m | awk '/^Mem:/ {print $2}'`
  fi
  #> Take half of the system memory
  heap_mb=`expr $system_mb / 2`
  #> Cap the heap at 8192 MB
  [ $heap_mb -gt 8192 ] && heap_mb=8192
  #> Print the heap size
  echo "${heap_mb}m"
}

#> Put together the JVM options
buildJvmOptions() {
  #> Calculate the heap size unless one is set
  HEAP_SIZE=${HEAP_SIZE:-$(calculateHeap)}
  #> Fix the heap size and use the G1 collector
  JVM_OPTS="-server -Xms$HEAP_SIZE -Xmx$HEAP_SIZE -XX:+UseG1GC -XX:MaxGCPauseMillis=50"
  #> Dump the heap to the log directory when memory runs out
  JVM_OPTS="$JVM_OPTS -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=$BROKER_LOG_DIR"
  #> Add rotating garbage collection logs
  JVM_OPTS="$JVM_OPTS -Xlog:gc*:file=$BROKER_LOG_DIR/gc.log:time,tags:filecount=10,filesize=50M"
  #> Point Log4j at its configuration file
  JVM_OPTS="$JVM_OPTS -Dlog4j.configurationFile=file:$BROKER_CONF_DIR/log4j2.xml"
  #> Add the flags from `jvm.options` if it exists
  if [ -f "$BROKER_CONF_DIR/jvm.options" ]; then
    JVM_OPTS="$JVM_OPTS $(grep '^-' "$BROKER_CONF_DIR/jvm.options" | tr '\n' ' ')"
  fi
  #> Enable remote JMX when a port is set
  if [ "x$JMX_PORT" != "x" ]; then
    #> Add the JMX port and password file
    JVM_OPTS="$JVM_OPTS -Dcom.sun.management.jmxremote.port=$JMX_PORT -Dcom.sun.management.jmxremote.password.file=$BROKER_CONF_DIR/jmx.password"
  fi
  #> Attach the debug agent in debug mode
  [ -n "$BROKER_DEBUG" ] && JVM_OPTS="$JVM_OPTS -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=${DEBUG_PORT:-5005}"
}

#>> Shift the numbered logs up, overwriting the oldest
rotateLog() {
  #> Take the log path and how many copies to keep
  local log=$1 num=${2:-5}
  #> Return if there is no log yet
  [ -f "$log" ] || return
  #> Move each older log up one number
  while [ $num -gt 1 ]; do
    #> Work out the previous number
    prev=`expr $num - 1`
    #> Renumber the previous log if it exists
    [ -f "$log.$prev" ] && mv -f "$log.$prev" "$log.$num"
    num=$prev
  done
  #> Move the current log to the first slot
  mv "$log" "$log.$num"
}

#> Check whether the recorded process is alive
isRunning() {
  #> Fail if the PID file is missing or empty
  [ -s "$PIDFILE" ] || return 1
  #> Read the PID from its file
  PID=`cat "$PIDFILE"`
  #> Test whether the process exists
  kill -0 "$PID" > /dev/null 2>&1
}

#> Start the broker and wait for it to come up
doStart() {
  #> Do nothing if the broker is already running
  if isRunning; then
    #> Report the running broker's PID
    echo "RelayMQ is already running as process $PID. Stop it first."
    return 0
  elif [ -f "$PIDFILE" ]; then
    #> Mention the stale PID file
    echo "Removing stale PID file $PIDFILE"
    #> Remove the stale PID file
    rm -f "$PIDFILE"
  fi
  #> Prepare Java, the classpath and the JVM options
  locateJava; buildClasspath; buildJvmOptions
  #> Read the listener port from the properties
  PORT=$(getProperty listener.port)
  #> Fail if the port is already in use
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
  if numactl --interleave=all true 2>/dev/null; then
    NUMACTL="numactl --interleave=all"
  fi
  #> Rotate the console log
  rotateLog "$CONSOLE_OUT"
  #> Announce the start
  echo -n "Starting RelayMQ, logging to $CONSOLE_OUT "
  #> Launch the broker in the background as its user
  nohup setpriv --reuid "$BROKER_USER" --regid "$BROKER_USER" --init-groups $NUMACTL "$JAVACMD" $JVM_OPTS $MAIN_CLASS > "$CONSOLE_OUT" 2>&1 < /dev/null &
  #> Save the new process ID
  echo $! > "$PIDFILE"
  #>> Make the broker a less likely out-of-memory victim
  echo -500 > "/proc/$!/oom_score_adj"
  #> Wait for the broker to log that it started
  for i in $(seq 1 ${START_TIMEOUT:-90}); do
    #> Succeed once the startup message appears
    grep -q 'Broker started in' "$CONSOLE_OUT" && { echo " OK"; return 0; }
    #> Stop waiting if the process died
    isRunning || break
    sleep 1
  done
  #> Report the failed start
  echo " FAILED"
  #> Show the last 30 lines of the console log
  tail -n 30 "$CONSOLE_OUT" >&2
  return 1
}

#> Stop the broker, killing it after the timeout
doStop() {
  #> Return if the broker is not running
  isRunning || { echo "RelayMQ is not running"; return 0; }
  #> Drain the broker's connections, logging to syslog
  "$BROKER_HOME/bin/relayctl" drain --timeout 20s 2>&1 | logger -t relaymq -p daemon.info
  #> Ask the broker to terminate
  kill -TERM $PID
  #> Start counting the wait
  waited=0
  #> Wait for the process to exit or time out
  while isRunning && [ $waited -lt $STOP_TIMEOUT ]; do
    sleep 1
    #> Count one more second
    let waited++
  done
  #> Dump threads and kill the broker if it is still up
  if isRunning; then
    #> Warn that the broker will be killed
    echo "RelayMQ did not stop within $STOP_TIMEOUT seconds, killing it" >&2
    #> Save a thread dump to the log directory
    jstack -l $PID > "$BROKER_LOG_DIR/threads-$(date +%Y%m%d-%H%M%S).txt" 2>&1
    #> Force-kill the broker
    kill -9 $PID
  fi
  #> Remove the PID and lock files
  rm -f "$PIDFILE" /var/lock/subsys/relaymq
}

#> Carry out the requested service action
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
    doStop && sleep 3 && doStart
    ;;
  reload)
    #> Validate the configuration or exit
    "$BROKER_HOME/bin/relayctl" check-config "$BROKER_CONF_DIR/broker.properties" || exit 6
    #> Send the broker a hangup signal
    start-stop-daemon --stop --signal HUP --quiet --pidfile "$PIDFILE"
    ;;
  status)
    #> Report whether the broker is running
    if isRunning; then
      #> Get the process's uptime
      uptime=$(ps -o etime= -p $PID | tr -d ' ')
      #> Count the process's open files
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
    isRunning && { echo "Stop the broker before purging its journal" >&2; exit 1; }
    #> Look up the journal directory
    JOURNAL_DIR=$(getProperty journal.dir)
    #> Delete the journal segments and index
    rm -rf "${JOURNAL_DIR:?}"/segment-*.log "$JOURNAL_DIR/index"
    ;;
  *)
    #> List the supported actions
    echo $"Usage: $0 {start|run|stop|restart|force-reload|reload|status|purge}"
    exit 2
esac
#> Exit with the action's status
exit $?
