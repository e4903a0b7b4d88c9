#!/bin/bash
#> Use the C locale for all commands
export LC_ALL=C LANG=C
#> Define the plugin exit codes
#= Set `STATE_OK` and 3 more
readonly STATE_OK=0 STATE_WARNING=1 STATE_CRITICAL=2 STATE_UNKNOWN=3
#> Find the directory that holds this plugin
#+ Set `PLUGIN_DIR` to the absolute path of the script's directory
PLUGIN_DIR=$(dirname "$(readlink -f "$0")")
#> Set the default directory for probe state
#= Take the state directory from `$PROBE_STATE_DIR` or a default
STATE_DIR="${PROBE_STATE_DIR:-/var/lib/nagios/probe-state}"
#> Point at the node exporter's text file for these probes
#= Set `TEXTFILE` to `/var/lib/prometheus/node-exporter/host_probes.prom`
TEXTFILE="/var/lib/prometheus/node-exporter/host_probes.prom"
#> Default the disk warning threshold to 85
#= Default `DISK_WARN` to `85`
DISK_WARN=${DISK_WARN:-85}
#> Default the critical disk threshold to 95
#= Default `DISK_CRIT` to `95`
DISK_CRIT=${DISK_CRIT:-95}
#> Read the webhook URL from its secret file
#= Get the webhook URL from `/etc/nagios/secrets/oncall-webhook`
WEBHOOK_URL="$(head -n1 /etc/nagios/secrets/oncall-webhook 2>/dev/null)"
#> List the services to watch
#= Set the watched services to `sshd` and 5 more
WATCHED_SERVICES=(sshd chronyd rsyslog crond postfix node_exporter)
#> Declare a map for the metrics
declare -A METRICS
#> Start with no problems
PROBLEMS=()
WORST=$STATE_OK
#> Load the plugin utilities, or exit as unknown
#= Load `utils.sh`, or else exit
. "$PLUGIN_DIR/utils.sh" || { echo "UNKNOWN - utils.sh is missing"; exit $STATE_UNKNOWN; }

#>> Record a problem and keep the worst severity seen
function raise {
  local severity=$1; shift
  #> Add the message to the problem list
  #= Add `$*` to `PROBLEMS`
  PROBLEMS+=("$*")
  #> Keep the higher severity
  #= Set `WORST` to `$severity` if `severity` is greater than `WORST`
  (( severity > WORST )) && WORST=$severity
  return 0
}

#>> Test whether one decimal number exceeds another
#-
function fgt {
  #-
  awk -v a="$1" -v b="$2" 'BEGIN { exit !(a > b) }'
}

#> Check disk space and inode usage
function probe_disks {
  #> Compare each filesystem's usage with the thresholds
  #= For each line, set `percent` and `METRICS["disk_used_percent{mount=\"$mountpoint\"}"]`
  while read -r device _ _ _ percent mountpoint; do
    #> Strip the percent sign
    percent=${percent%\%}
    #> Record the mount point's usage as a metric
    METRICS["disk_used_percent{mount=\"$mountpoint\"}"]=$percent
    #> Raise a critical or warning problem for a full disk
    #= Check if `$percent` is at least `$DISK_CRIT`
    if [ "$percent" -ge "$DISK_CRIT" ]; then
      #> Report the full filesystem as critical
      #= Call `raise` with `$mountpoint on $device is ${percent}% full…`
      raise $STATE_CRITICAL "$mountpoint on $device is ${percent}% full (limit $DISK_CRIT%)"
    elif [ "$percent" -ge "$DISK_WARN" ]; then
      #> Warn that the filesystem is filling up
      #= Call `raise`, which may set `PROBLEMS` and `WORST`
      raise $STATE_WARNING "$mountpoint on $device is filling up: ${percent}% used"
    fi
  done < <(df -P -x tmpfs -x devtmpfs -x squashfs | tail -n +2)
  #>> List the mount points using over 90% of their inodes
  #= Extract `INODE_HOGS` from `df`
  #-
  INODE_HOGS=$(df -Pi | awk 'NR > 1 && $5+0 > 90 { printf "%s ", $6 }')
  #> Warn if any filesystem is running out of inodes
  #= May call `raise` with `running out of inodes on: $INODE_HOGS`
  [ -n "$INODE_HOGS" ] && raise $STATE_WARNING "running out of inodes on: $INODE_HOGS"
  #>> Raise a critical problem for read-only ext4 or XFS mounts
  #-
  #= Check if a line matches a pattern in `/proc/mounts`
  if grep -Eq '^/dev/\S+ \S+ (ext4|xfs) ro[, ]' /proc/mounts; then
    raise $STATE_CRITICAL "a local filesystem has been remounted read-only"
  fi
}

#> Check the load average against the CPU count
function probe_load {
  #> Read the three load averages
  #= Read `load1`, `load5`, `load15` and `_`, with input from `/proc/loadavg`
  read -r load1 load5 load15 _ < /proc/loadavg
  #> Count the processors
  #+ Set `cores` to the number of CPUs
  cores=$(grep -c '^processor' /proc/cpuinfo)
  #> Work out the five-minute load per core
  per_core=$(echo "scale=2; $load5 / $cores" | bc -l)
  #> Warn if the load per core exceeds 2.0
  fgt "$per_core" 2.0 && raise $STATE_WARNING "load is $load1/$load5/$load15 on $cores cores"
  #> Count the zombie processes
  #= Count certain lines from `ps` into `zombies`
  zombies=$(ps -eo stat= | grep -c '^Z')
  METRICS[zombie_processes]=$zombies
}

#> Check free memory and recent out-of-memory kills
function probe_memory {
  #>> Work out the percentage of memory available
  #= Extract `avail` from `/proc/meminfo`
  #-
  avail=$(awk '/^MemTotal/ {t=$2} /^MemAvailable/ {a=$2} END {printf "%d", a*100/t}' /proc/meminfo)
  #> Get the swap in use, in megabytes
  #= Extract `swap_mb` from `free`
  #-
  swap_mb=$(free -m | awk '/^Swap:/ {print $3}')
  #> Name the biggest process when available memory is under 5%
  #-
  #= Check if `avail` is less than 5
  if (( avail < 5 )); then
    #> Find the process using the most memory
    #= Get `hog` from `ps`
    #-
    hog=$(ps -eo comm,rss --sort=-rss --no-headers | head -1 | tr -s ' ')
    #> Report the memory shortage as critical
    #= Call `raise` with `only ${avail}% memory available…`
    raise $STATE_CRITICAL "only ${avail}% memory available, ${swap_mb}MB swapped, largest: $hog"
  fi
  #> Count the kernel's out-of-memory messages from the last hour
  #= Get `ooms` from the kernel messages
  ooms=$(journalctl -k --since '1 hour ago' --no-pager -q | grep -ci 'out of memory')
}

#> Check the RAID arrays, ZFS pools and disk health
#= Define `probe_storage`, which may write `realloc.$disk` and more
function probe_storage {
  #>> Raise a critical problem if a RAID member is missing
  #= May call `raise` with `software RAID is degraded`
  grep -q '\[U*_[U_]*\]' /proc/mdstat 2>/dev/null && raise $STATE_CRITICAL "software RAID is degraded"
  #> Check the ZFS pools if `zpool` is installed
  #-
  #= Get `sick` from `zpool list` if the command `zpool` exists
  if hash zpool 2>/dev/null; then
    #> List the pools that are not online
    #= Get `sick` from `zpool list`
    #-
    sick=$(zpool list -H -o name,health | grep -vw ONLINE | cut -f1 | paste -sd,)
    #> Report any unhealthy pools as critical
    #= Call `raise` with `unhealthy ZFS pools: $sick` if `$sick` is set
    [[ $sick ]] && raise $STATE_CRITICAL "unhealthy ZFS pools: $sick"
  fi
  #> Check the SMART data of every disk
  #= For each disk, write `$STATE_DIR/realloc.$disk`
  #-
  for disk in $(lsblk -dno NAME -e 7,11); do
    #> Raise a critical problem unless the SMART check passes
    #= May call `raise` with `SMART failure on $disk`
    sudo -n smartctl -H "/dev/$disk" | grep -qE 'PASSED|OK' || raise $STATE_CRITICAL "SMART failure on $disk"
    #> Read the disk's reallocated sector count
    #-
    realloc=$(sudo -n smartctl -A "/dev/$disk" | awk '/Reallocated_Sector_Ct/ {print $NF}')
    #> Read the previous count, defaulting to 0
    #= Get `before` from `cat` or a fallback
    before=$(cat "$STATE_DIR/realloc.$disk" 2>/dev/null || echo 0)
    #> Warn if more sectors have been reallocated
    #= May call `raise` with `$disk reallocated sectors rose to $realloc`
    [ "${realloc:-0}" -gt "$before" ] && raise $STATE_WARNING "$disk reallocated sectors rose to $realloc"
    #> Save the count for the next run
    #= Write `$STATE_DIR/realloc.$disk`
    echo "${realloc:-0}" >"$STATE_DIR/realloc.$disk"
  done
}

#>> Check the watched services, restarting them if allowed
#= Define `probe_services`, which may restart the service `$svc.service` as root and more
function probe_services {
  #-
  for svc in "${WATCHED_SERVICES[@]}"; do
    #> Skip services that are running
    #= Skip this round if `$svc` is active
    systemctl is-active --quiet "$svc" && continue
    #> Try a restart if allowed, and report the outcome
    if [[ $AUTO_HEAL == true ]] && sudo -n systemctl restart "$svc.service"; then
      #> Warn that the service had to be restarted
      #= Call `raise` with `$svc was down and has been restarted automatically`
      raise $STATE_WARNING "$svc was down and has been restarted automatically"
    else
      #> Report the stopped service as critical
      #= Call `raise` with `$svc is not running`
      raise $STATE_CRITICAL "$svc is not running"
    fi
  done
  #> Record the number of failed systemd units
  #= Count the lines from `systemctl list-units` into `METRICS[failed_units]`
  METRICS[failed_units]=$(systemctl list-units --state=failed --no-legend --plain | wc -l)
}

#> Check how soon a host's TLS certificate expires
#= Define `probe_cert` to send data to `$host:$port` and more
function probe_cert {
  #> Take the host and port, defaulting to 443
  local host=$1 port=${2:-443}
  #>> Fetch the expiry date of the server's certificate
  not_after=$(openssl s_client -servername "$host" -connect "$host:$port" </dev/null 2>/dev/null | openssl x509 -noout -enddate | cut -d= -f2)
  #> Report an unknown state if no certificate was read
  #= If `$not_after` is empty, call `raise`, then return
  #-
  if [ -z "$not_after" ]; then
    raise $STATE_UNKNOWN "could not read a certificate from $host:$port"
    return
  fi
  #> Work out the days left until expiry
  #= Compute the days left
  days_left=$(( ($(date -d "$not_after" +%s) - $(date +%s)) / 86400 ))
  #> Warn if fewer than 21 days remain
  #= Call `raise` if `days_left` is less than 21
  (( days_left < 21 )) && raise $STATE_WARNING "certificate for $host expires in $days_left days"
}

#> Check a URL's status code and response time
#= Define `probe_http` to request `$1` and more
function probe_http {
  #>> Request the URL, capturing its status code and duration
  read -r code seconds <<<"$(curl -so /dev/null -m 10 -w '%{http_code} %{time_total}' "$1")"
  #> Judge the response by its status code
  #= Choose what to do by `$code`
  case "$code" in
    2??|3??) fgt "$seconds" 3 && raise $STATE_WARNING "$1 took ${seconds}s" ;;
    000) raise $STATE_CRITICAL "$1 did not answer" ;;
    *) raise $STATE_CRITICAL "$1 returned HTTP $code" ;;
  esac
}

#>> Check clock drift, the mail queue, temperature and UPS
function probe_misc {
  #> Get the clock's offset from `chronyc`
  #= Extract `drift` from `chronyc tracking`
  drift=$(chronyc tracking | awk -F': *' '/^System time/ {print $2+0}')
  #> Warn if the clock is over half a second off
  fgt "$drift" 0.5 && raise $STATE_WARNING "system clock is off by $drift seconds"
  #> Count the deferred messages in the Postfix queue
  #= Get the count of files under `/var/spool/postfix/deferred`
  deferred=$(find /var/spool/postfix/deferred -type f 2>/dev/null | wc -l)
  #> Read the inlet temperature over IPMI
  #= Extract `inlet` from `ipmitool sdr type Temperature`
  inlet=$(ipmitool sdr type Temperature | grep -i inlet | grep -oE '[0-9]+ degrees' | cut -d' ' -f1)
  #> Raise a critical problem if the UPS is on battery
  #= Call `raise` with `UPS is on battery` if `upsc` shows `OB`
  upsc rack1@localhost ups.status 2>/dev/null | grep -qw OB && raise $STATE_CRITICAL "UPS is on battery"
  #> Query the uplink's operational status over SNMP
  uplink=$(snmpget -v2c -c "$SNMP_COMMUNITY" -Oqv switch1.example.com IF-MIB::ifOperStatus.49)
  #> Warn if a reboot is pending
  #= Call `raise` if an update has asked for a reboot
  test -f /var/run/reboot-required && raise $STATE_WARNING "a reboot is pending after package upgrades"
}

#> Exit as OK while the maintenance flag exists
#= Exit if `$STATE_DIR/maintenance` exists
#-
if [ -e "$STATE_DIR/maintenance" ]; then
  #> Say since when the host has been in maintenance
  #= Print `OK - host in maintenance since…`
  #-
  echo "OK - host in maintenance since $(stat -c %y "$STATE_DIR/maintenance" | cut -d. -f1)"
  exit $STATE_OK
fi
#> Create the state directory, owned by `nagios`
#= Create the state directory with mode 0750, owned by `nagios`
install -d -m 0750 -o nagios -g nagios "$STATE_DIR"
#> Run each of the local probes
#= Run `probe_$name` for each name
for name in disks load memory storage services misc; do "probe_$name"; done
#> Check the mail server's certificate on port 993
#= Call `probe_cert`
probe_cert mail.example.com 993
#> Probe the intranet's health endpoint
#= Call `probe_http` to request `https://intranet.example.com/healthz?source=$(hostname -s)`, and more
probe_http "https://intranet.example.com/healthz?source=$(hostname -s)"

#> Write the sorted metrics to a temporary file
for key in "${!METRICS[@]}"; do
  #> Print the metric's name and value
  #= Print `$key` and `${METRICS[$key]}` in the format `hostprobe_%s %s\n`
  printf 'hostprobe_%s %s\n' "$key" "${METRICS[$key]}"
done | sort > "$TEXTFILE.$$"
#> Make the metrics file readable and move it into place
#= Move `$TEXTFILE.$$` to `$TEXTFILE`
chmod 644 "$TEXTFILE.$$" && mv -f "$TEXTFILE.$$" "$TEXTFILE"
#> Send the worst state to Graphite
echo "servers.${HOSTNAME//./_}.probe.state $WORST $(date +%s)" | nc -w 2 graphite.example.com 2003
#> Send the deferred mail count to Zabbix
#= Run `zabbix_sender`
zabbix_sender -c /etc/zabbix/zabbix_agentd.conf -k postfix.deferred -o "$deferred" >/dev/null
#> Add the inlet temperature to its RRD file
#= Run `rrdtool update` with `inlet.rrd`
rrdtool update "$STATE_DIR/inlet.rrd" "N:${inlet:-U}"

#>> Join the problems with semicolons
SUMMARY=$(IFS=';'; echo "${PROBLEMS[*]}")
LABELS=(OK WARNING CRITICAL UNKNOWN)
#>> Notify the webhook only when the state has changed
#= May send the payload to `$WEBHOOK_URL` in a `POST` request
#-
if [[ $WORST != "$(cat "$STATE_DIR/last" 2>/dev/null)" && -n $WEBHOOK_URL ]]; then
  #> Build the JSON alert message
  #= Get the payload from `jq`
  #-
  payload=$(jq -nc --arg text "${LABELS[WORST]} on $HOSTNAME: $SUMMARY" '{text: $text}')
  #> Post the alert to the webhook
  #= Send the payload to the webhook URL in a `POST` request
  curl -fsS --retry 3 -H 'Content-Type: application/json' -d "$payload" "$WEBHOOK_URL" >/dev/null
fi
#> Save the state for the next run
#= Write `$WORST` to `$STATE_DIR/last`
echo "$WORST" > "$STATE_DIR/last"
#> Print the status line with performance data
#= Print `${LABELS[WORST]} - ${SUMMARY:-all probes passed} |…`
echo "${LABELS[WORST]} - ${SUMMARY:-all probes passed} | load=$load5 mem_avail=${avail}% ooms=$ooms"
#> Exit with the worst state
#= Exit with status `$WORST`
exit "$WORST"
