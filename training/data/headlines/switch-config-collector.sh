#!/bin/bash
#> Set the default base directory
#= Default `NOC_BASE` to `/opt/noc`
NOC_BASE=${NOC_BASE:-/opt/noc}
#> Point at the device inventory
#= Set `DEVICE_DB` to `${NOC_BASE}/etc/devices.db`
DEVICE_DB="${NOC_BASE}/etc/devices.db"
#> Set the path of the configuration repository
#= Set `CFG_REPO` to `${NOC_BASE}/var/configs`
CFG_REPO="${NOC_BASE}/var/configs"
#> Set the directory for the traffic databases
#= Set `RRD_DIR` to `${NOC_BASE}/var/rrd`
RRD_DIR="${NOC_BASE}/var/rrd"
#> Set the default web directory for graphs
#= Set `WWW_DIR` to `${NOC_WWW:-/var/www/html/noc}/graphs`
WWW_DIR="${NOC_WWW:-/var/www/html/noc}/graphs"
#> Set the address of the IPAM API
#= Set `IPAM_API` to `"https://ipam.example.com/api/dcim/devices/?status=active&limit=500"`
IPAM_API="https://ipam.example.com/api/dcim/devices/?status=active&limit=500"
#> Allow eight parallel jobs by default
#= Default `MAX_JOBS` to `8`
MAX_JOBS=${MAX_JOBS:-8}
#> Record the start time
#= Set `T_START` to the current time in seconds since 1970
T_START=$(date +%s)
#> Load the credentials, or exit
#= Load `credentials.env`, or else exit with an error
source "${NOC_BASE}/etc/credentials.env" || exit 78
#> Set the SNMPv3 options for an authenticated, encrypted session
#= Set the snmp arguments
SNMP_ARGS="-v3 -l authPriv -u ${SNMP_USER} -a SHA -A ${SNMP_AUTH} -x AES -X ${SNMP_PRIV} -t 3 -r 1"
#> Create a working directory
#= Create a temporary directory
WORK=$(mktemp -d /dev/shm/collect.XXXXXX)
#>> Kill the background jobs and delete the work directory on exit
trap 'jobs -p | xargs -r kill; rm -rf "${WORK}"' EXIT

#> Print a log line with the time and level
#= Define `log_line` to print `$(date +%H:%M:%S)`, `$1` and `${*:2}` in the format `%s %-5s %s\n`
log_line() {
    printf '%s %-5s %s\n' "$(date +%H:%M:%S)" "$1" "${*:2}"
}

#> Record an alarm for a device
#= Define `alarm` to print `$(date +%H:%M:%S)` and 2 more in the format `%s %-5s %s\n`, then append `$1|$2` to `${WORK}/alarms`
alarm() {
    #> Log the alarm as a warning
    log_line WARN "$1: $2"
    #> Add the alarm to the list
    echo "$1|$2" >> "${WORK}/alarms"
}

#> Update the device inventory from the IPAM
#= Define `refresh_inventory` to download a URL on `ipam.example.com`; may write the device database
refresh_inventory() {
    #> Download the active devices, capturing the HTTP status
    #= Download `${IPAM_API}` to `ipam.json`, and keep the output in `http_code`
    http_code=$(curl -s -o "${WORK}/ipam.json" -w '%{http_code}' -H "Authorization: Token ${IPAM_TOKEN}" "${IPAM_API}")
    #> Keep the old inventory unless the request succeeded
    #-
    #= Return if the HTTP code is not `200`
    if [[ "${http_code}" != "200" ]]; then
        #> Warn that the old inventory will be used
        #= Call `log_line WARN` with `IPAM answered with HTTP ${http_code}, carrying…`
        log_line WARN "IPAM answered with HTTP ${http_code}, carrying on with the previous inventory"
        return
    fi
    #> Write each device's name, platform and site
    #= Take each item of `.results` in the JSON in `ipam.json`; build an array of `.name` and 2 more; join its items into one string, with a colon between them; then print the result, then sort the lines, saving to `${DEVICE_DB}`
    jq -r '.results[] | [.name, .platform.slug, .site.slug] | join(":")' "${WORK}/ipam.json" | sort > "${DEVICE_DB}"
}

#>> Strip volatile lines and secrets from a config
scrub_config() {
    sed -e '/^! Last configuration change/d' -e '/^ntp clock-period/d' -e 's/\(password\|secret\|community\) .*/\1 <removed>/'
}

#> Fetch a device's configuration into the repository
#= Define `fetch_config` to fetch the config
fetch_config() {
    #> Take the device, its platform and its site
    #= Set `dev`, `platform` and `site`
    local dev=$1 platform=$2 site=$3
    #> Name the temporary file for the raw config
    #= Set `raw` to `${WORK}/${dev}.raw`
    local raw="${WORK}/${dev}.raw"
    #>> Raise an alarm and return if port 22 is closed
    #= Open `/dev/tcp/${dev}/22` for reading and writing as file descriptor 3, in a new Bash shell, with a time limit of 3 seconds; on failure, call `alarm`
    if ! timeout 3 bash -c "exec 3<>/dev/tcp/${dev}/22" 2>/dev/null; then
        alarm "${dev}" "does not accept SSH connections"
        return 1
    fi
    #> Fetch the config in the platform's own way
    #= Choose what to do by the platform
    case "${platform}" in
        ios|nxos)
            #> Save the running config with `clogin`
            #= Run `clogin` with `terminal length 0; show running-config`, saving to `${raw}`
            clogin -t 60 -c 'terminal length 0; show running-config' "${dev}" > "${raw}" ;;
        junos)
            #> Save the config as `set` commands over SSH
            ssh -n -l backup "${dev}" 'show configuration | display set | no-more' > "${raw}" ;;
        routeros)
            #> Export the config without its first line
            ssh -n "backup@${dev}" '/export terse' | tail -n +2 > "${raw}" ;;
        opnsense)
            #> Download the XML config and pretty-print it
            #= Download `https://${dev}/api/core/backup/download/this` and pretty-print the XML in the input, saving to `${raw}`
            curl -sfu "${FW_KEY}:${FW_SECRET}" "https://${dev}/api/core/backup/download/this" | xmllint --format - > "${raw}" ;;
        *)
            #> Log the unsupported platform and return
            #= Call `log_line INFO`
            log_line INFO "no collector for platform '${platform}', skipping ${dev}"; return 0 ;;
    esac
    #> Reject a config shorter than 20 lines
    #= Return failure if `$(wc -l < "${raw}")` is less than 20
    if (( $(wc -l < "${raw}") < 20 )); then
        #> Raise an alarm about the truncated config
        #= Call `alarm` with `returned a suspiciously short configuration…`
        alarm "${dev}" "returned a suspiciously short configuration, keeping the old copy"
        return 1
    fi
    #> Create the site's directory in the repository
    mkdir -p "${CFG_REPO}/${site}"
    #> Store the scrubbed config without carriage returns
    #= Call `scrub_config` to print a result worked out with `sed`, saving to `${dev}.cfg`, with input from `tr`
    tr -d '\r' < "${raw}" | scrub_config > "${CFG_REPO}/${site}/${dev}.cfg"
}

#> Poll a device's uptime and interface counters
poll_device() {
    local dev=$1
    #> Read the device's uptime in ticks, or return
    ticks=$(snmpget ${SNMP_ARGS} -Oqvt "${dev}" sysUpTime.0) || return
    #> Raise an alarm if the device restarted recently
    #= May call `alarm` with `rebooted $(( ticks / 6000 ))…`
    (( ticks < 360000 )) && alarm "${dev}" "rebooted $(( ticks / 6000 )) minutes ago"
    #>> List the index of each uplink interface
    #= Get `uplinks` from `snmpwalk`
    uplinks=$(snmpwalk ${SNMP_ARGS} -Oq "${dev}" ifAlias | grep -i uplink | sed -r 's/^[^.]*\.([0-9]+) .*/\1/')
    #> Record and graph the traffic on each uplink
    #= Run `rrdtool graph` and more for each index
    for idx in ${uplinks}; do
        #> Name the interface's RRD file
        #= Set `rrd` to `${RRD_DIR}/${dev}_${idx}.rrd`
        rrd="${RRD_DIR}/${dev}_${idx}.rrd"
        #> Create the RRD file if it is missing
        #= Run `rrdtool create` unless `${rrd}` exists
        [[ -f "${rrd}" ]] || rrdtool create "${rrd}" --step 3600 DS:in:DERIVE:7200:0:U DS:out:DERIVE:7200:0:U RRA:AVERAGE:0.5:1:8760
        #> Read the byte counters, joined by a colon
        #= Get `octets` from `snmpget`
        octets=$(snmpget ${SNMP_ARGS} -Oqv "${dev}" "ifHCInOctets.${idx}" "ifHCOutOctets.${idx}" | paste -sd:)
        #> Store the counters
        #= Run `rrdtool update`
        rrdtool update "${rrd}" "N:${octets}"
        #> Draw the past week's inbound traffic
        #= Run `rrdtool graph` with `${dev}_${idx}.png`
        rrdtool graph "${WWW_DIR}/${dev}_${idx}.png" --start -1w "DEF:i=${rrd}:in:AVERAGE" 'AREA:i#44aa66:in' > /dev/null
    done
    #> Add up the input errors on all interfaces
    errs=$(snmpbulkwalk ${SNMP_ARGS} -Oqv "${dev}" ifInErrors | paste -sd+ | bc)
    #> Save the error total
    #= Append `${dev} ${errs:-0}` to `${WORK}/errors`
    echo "${dev} ${errs:-0}" >> "${WORK}/errors"
}

#> Look for new hardware addresses on the network
#= Define `watch_neighbours` to write `known-macs`
watch_neighbours() {
    #>> List the unique MAC addresses in the neighbor table
    ip neigh show | grep -oiE '([0-9a-f]{2}:){5}[0-9a-f]{2}' | sort -u > "${WORK}/macs"
    #> Log each new address with its vendor
    #-
    #= For each `mac`, set `oui` and `vendor`
    for mac in $(comm -23 "${WORK}/macs" "${NOC_BASE}/var/known-macs"); do
        #> Take the vendor prefix without its colons
        #= Set `oui` to the text `${mac:0:8}` without any colons
        oui=$(tr -d ':' <<< "${mac:0:8}")
        #> Look up the vendor's name
        #= Extract `vendor` from `oui.txt`
        #-
        vendor=$(grep -im1 "^${oui}" /usr/share/ieee-data/oui.txt | cut -f3)
        #> Log the new address
        #= Call `log_line INFO` with `first sighting of ${mac}…`
        log_line INFO "first sighting of ${mac} (${vendor:-unknown vendor})"
    done
    #> Add the addresses to the known list
    #= Sort the lines of `known-macs` and `${WORK}/macs`, removing duplicates, writing the result to `known-macs`
    sort -u -o "${NOC_BASE}/var/known-macs" "${NOC_BASE}/var/known-macs" "${WORK}/macs"
}

#> Measure the links to the remote sites
measure_wan() {
    #> Test the loss and bandwidth to each site
    #= For each site, run `influx write`
    #-
    for site in $(cut -d: -f3 "${DEVICE_DB}" | sort -u); do
        #> Build the name of the site's probe host
        #= Set `probe` to `probe.${site}.example.com`
        probe="probe.${site}.example.com"
        #> Measure the packet loss at the last hop
        #= Extract `loss` from `mtr`
        loss=$(mtr --report --report-cycles 20 --no-dns "${probe}" | tail -n1 | awk '{print int($3)}')
        #> Raise an alarm above 2% loss
        [[ ${loss} -gt 2 ]] && alarm "${site}" "is losing ${loss}% of packets across the WAN"
        #> Measure the bandwidth in megabits per second
        #= Extract `mbps` from `iperf3`
        mbps=$(iperf3 --client "${probe}" --time 5 --json | jq '.end.sum_received.bits_per_second / 1e6 | floor')
        #> Write the measurements to InfluxDB
        #= Run `influx write`
        influx write --bucket noc "wan,site=${site} loss=${loss}i,mbps=${mbps:-0}"
    done
    #> Count the BGP sessions that are not established
    #= Count certain lines from `birdc show protocols` into `bgp_down`
    bgp_down=$(birdc show protocols | awk '$2 == "BGP" && $6 != "Established"' | wc -l)
    #> Raise an alarm if any BGP session is down
    #= May call `alarm` with `has ${bgp_down} BGP sessions down`
    (( bgp_down == 0 )) || alarm "${HOSTNAME}" "has ${bgp_down} BGP sessions down"
    #>> Count the distinct zone serials across the name servers
    serials=$(for ns in ns1 ns2 ns3; do dig +short SOA example.com "@${ns}.example.com" | cut -d' ' -f3; done | sort -u | wc -l)
    #> Raise an alarm if the name servers disagree
    #= Call `alarm dns` unless `$serials` equals 1
    [[ ${serials} -eq 1 ]] || alarm dns "name servers disagree about the zone serial"
}

#> Refresh the device inventory
#= Call `refresh_inventory` to download a URL on `ipam.example.com` and more
refresh_inventory
#> Exit if the inventory is empty
#= Exit with an error if `${DEVICE_DB}` is missing or empty
[[ -s "${DEVICE_DB}" ]] || { log_line ERROR "the inventory ${DEVICE_DB} is empty"; exit 1; }
#> Save the devices that answer a ping
#= Run `fping`, saving to `${WORK}/alive`, fed by `cut`
cut -d: -f1 "${DEVICE_DB}" | fping -a -r 2 2>/dev/null > "${WORK}/alive"
#> Collect from each reachable device in parallel
#= For each line, may in the background, call `fetch_config` and more
while IFS=: read -r dev platform site; do
    #> Skip comments and blank lines
    #= Skip this round, depending on `$dev`
    [[ -z "${dev}" || "${dev}" == \#* ]] && continue
    #> Raise an alarm and skip devices that did not answer
    #= Skip this round if `grep -qxF "${dev}" "${WORK}/alive"` fails
    grep -qxF "${dev}" "${WORK}/alive" || { alarm "${dev}" "does not answer ping"; continue; }
    #>> Wait for a free slot among the parallel jobs
    #= In a loop, wait for the next background job to finish
    while (( $(jobs -rp | wc -l) >= MAX_JOBS )); do wait -n; done
    #> Fetch the config and poll the device in the background
    #= In the background, call `fetch_config` and `poll_device`
    { fetch_config "${dev}" "${platform}" "${site}"; poll_device "${dev}"; } < /dev/null &
done < "${DEVICE_DB}"
#> Wait for all background jobs
wait
#> Look for new neighbors
#= Call `watch_neighbours` to write `known-macs`
watch_neighbours
#> Measure the WAN links
#= Call `measure_wan`
measure_wan

#> Enter the config repository, or exit
#= Change to the config repository, or else exit
pushd "${CFG_REPO}" > /dev/null || exit 1
#> Remove the configs of devices no longer in the inventory
#= May delete `${cfg}` and stage the removal for each config
for cfg in */*.cfg; do
    #> Delete the config unless its device is listed
    #= May delete `${cfg}` and stage the removal
    #-
    grep -q "^$(basename "${cfg}" .cfg):" "${DEVICE_DB}" || git rm -q "${cfg}"
done
#> Raise an alarm for each config that allows Telnet
#= Call `alarm` for each line
grep -rlE 'transport input.*(telnet|all)' --include='*.cfg' . | while read -r cfg; do
    alarm "${cfg##*/}" "still allows telnet on its management lines"
done
#> Stage all changes
git add --all .
#> Mail, commit and push the changes, if any
if ! git diff --cached --quiet; then
    #> List the names of the changed devices
    #-
    changed=$(git diff --cached --name-only | xargs -n1 basename | sed 's/\.cfg$//' | xargs)
    #> Mail the diff to the network team
    #-
    git diff --cached --stat --patch | mail -s "Configuration changes: ${changed:0:70}" netops@example.com
    #> Commit the changes as the collector
    #= Commit the staged changes with the message `Changes on ${changed}`
    git -c user.name=collector -c user.email=noc@example.com commit -q -m "Changes on ${changed}"
    #> Push the commit, warning on failure
    #= Push the current branch to `origin`, or else call `log_line WARN`
    git push -q origin HEAD || log_line WARN "could not push to the central repository"
fi
#> Return to the previous directory
popd > /dev/null

#>> Show devices whose error count rose by over 1,000
#-
join <(sort "${NOC_BASE}/var/errors.prev") <(sort "${WORK}/errors") | awk '$3 - $2 > 1000 {print $1, "gained", $3 - $2, "input errors"}'
#> Keep the error counts for the next run
#= Copy `${WORK}/errors` to `errors.prev`
cp -f "${WORK}/errors" "${NOC_BASE}/var/errors.prev"
#> Publish and page any alarms, or clear the old ones
if [[ -s "${WORK}/alarms" ]]; then
    #> Publish the alarms as a table
    #= Sort the lines of `${WORK}/alarms`, then align the text as a table, saving to `alarms.txt`
    sort "${WORK}/alarms" | column -t -s '|' > "${WWW_DIR}/../alarms.txt"
    #> Text the on-call phone the number of alarms
    #= Run `gammu sendsms TEXT`
    gammu sendsms TEXT "${ONCALL_PHONE}" -text "NOC: $(wc -l < "${WORK}/alarms") alarms, see the dashboard"
else
    #> Delete the published alarms
    rm -f "${WWW_DIR}/../alarms.txt"
fi
#> Delete graphs not updated for 30 days
#= Delete old `.png` files under `${WWW_DIR}`
find "${WWW_DIR}" -name '*.png' -mtime +30 -delete
#> Log the device count and the time taken
#= Call `log_line INFO` with `collected $(wc -l < "${WORK}/alive") devices…`
log_line INFO "collected $(wc -l < "${WORK}/alive") devices in $(( $(date +%s) - T_START )) seconds"
