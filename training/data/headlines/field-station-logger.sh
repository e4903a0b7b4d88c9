#!/bin/sh
#> Treat unset variables as errors
set -u
#> Read the station's ID, falling back to the host name
#= Get the station ID from `cat` or a fallback
STATION_ID=$(cat /boot/station-id 2>/dev/null || hostname)
#> Set the default data directory
#= Set `DATA` to `$STATION_DATA`, or `/mnt/data/observations` if that is empty
DATA=${STATION_DATA:-/mnt/data/observations}
#> Keep files awaiting upload in `outbox`
#= Set `OUTBOX` to `$DATA/outbox`
OUTBOX=$DATA/outbox
#> Name today's CSV file after the station and UTC date
#= Set `TODAY_CSV` to `$DATA/$STATION_ID-$(date -u +%Y%m%d).csv`
TODAY_CSV=$DATA/$STATION_ID-$(date -u +%Y%m%d).csv
#> Set the station's upload address
#= Set `INGEST` to a URL on `ingest.example.com`
INGEST=https://ingest.example.com/api/v1/stations/$STATION_ID
#> Default the modem's serial port
#= Default `MODEM_TTY` to `/dev/ttyUSB2`
MODEM_TTY=${MODEM_TTY:-/dev/ttyUSB2}
#> Use GPIO pin 17 for the modem's power
#= Set `MODEM_PIN` to `17`
MODEM_PIN=17
#> Point at the status LED
LED=/sys/class/leds/led0
#> Set the low battery threshold to 11,400 millivolts
LOW_BATTERY_MV=11400
#> Sample every 300 seconds by default
#= Default `INTERVAL` to `300`
INTERVAL=${INTERVAL:-300}
#> Load the station's overrides without carriage returns
#= Run the output of `tr -d '\r' < /boot/station.txt` as shell code if `/boot/station.txt` exists
[ -f /boot/station.txt ] && eval "$(tr -d '\r' < /boot/station.txt)"

#> Send a message to syslog
slog() {
  logger -t station -p "local0.$1" -- "$2"
}

#>> Retry a command five times, doubling the delay
persist() {
  #> Start with a five-second delay
  #= Set `delay` to `5`
  delay=5
  #-
  for attempt in 1 2 3 4 5; do
    #> Return as soon as the command succeeds
    "$@" && return 0
    #> Log the failed attempt and the coming delay
    #= Log `attempt $attempt of '$1' failed…`
    slog notice "attempt $attempt of '$1' failed, waiting ${delay}s before the next"
    #> Wait for the current delay
    #= Wait for `$delay` seconds
    sleep $delay
    #> Double the delay
    delay=$((delay * 2))
  done
  return 1
}

#> Set a GPIO output pin's value
#= Define `pin` to write `/sys/class/gpio/gpio$1/direction`, `/sys/class/gpio/gpio$1/value` and more
#-
pin() {
  #> Export the pin if it is not yet available
  #= Write `$1` to `/sys/class/gpio/export` unless `/sys/class/gpio/gpio$1` exists
  [ -d /sys/class/gpio/gpio$1 ] || echo $1 > /sys/class/gpio/export
  #> Make the pin an output
  #= Write `out` to `/sys/class/gpio/gpio$1/direction`
  echo out > /sys/class/gpio/gpio$1/direction
  #> Write the pin's value
  #= Write `$2` to `/sys/class/gpio/gpio$1/value`
  echo $2 > /sys/class/gpio/gpio$1/value
}

#> Check and mount the data partition
mount_data() {
  #> Return if the data partition is already mounted
  #= Return successfully if a line matches `" /mnt/data "` in `/proc/mounts`
  grep -qs ' /mnt/data ' /proc/mounts && return 0
  #> Find the partition labelled `STATIONDATA`
  #= Get the device with label `STATIONDATA`
  part=$(blkid -L STATIONDATA)
  #>> Create and format the data partition if it is missing
  if [ -z "$part" ]; then
    #> Log that the data partition is being created
    #= Log `no data partition found, creating one…`
    slog warning "no data partition found, creating one in the free space of the card"
    #> Add a partition from 4 GiB to the card's end
    parted -s /dev/mmcblk0 mkpart primary ext4 4GiB 100%
    #> Reread the partition table and wait for the device
    #= Make the kernel reread the partition table of `/dev/mmcblk0` and more
    partprobe /dev/mmcblk0 && udevadm settle
    part=/dev/mmcblk0p3
    #> Format the partition as ext4
    mkfs.ext4 -q -F -L STATIONDATA -m 0 $part
  fi
  #> Repair the filesystem, saving the output
  fsck -y "$part" > /run/station-fsck.log 2>&1
  #> Mount the partition, or fall back to memory
  #= Mount `$part` on `/mnt/data`, with options `noatime,commit=60`; on failure, mount `/mnt/data`
  #-
  mount -o noatime,commit=60 "$part" /mnt/data || mount -t tmpfs -o size=64m tmpfs /mnt/data
  #> Create the outbox and the sent directory
  mkdir -p "$OUTBOX" "$DATA/sent"
}

#> Set the clock from GPS or the hardware clock
set_clock() {
  #>> Read the first timestamp that the GPS reports
  #= Get the gps time with `grep` and `cut`
  gps_time=$(timeout 40 gpspipe -w | grep -m1 -o '"time":"[^"]*"' | cut -d'"' -f4)
  #> Use the GPS time if there is one
  #= Check if `$gps_time` is set
  if [ -n "$gps_time" ]; then
    #> Set the system and hardware clocks from GPS
    #= Set the system clock to `$gps_time` and more
    date -u -s "$gps_time" >/dev/null && hwclock --systohc --utc
  else
    #> Use the hardware clock, logging any failure
    hwclock --hctosys || slog err "no GPS fix and no hardware clock, timestamps will be wrong"
  fi
}

#> Read the sensors and append a row of data
#= Define `sample`, which may write `$TODAY_CSV`
sample() {
  #>> Read the one-wire sensor's temperature, divided by 1,000
  #= Extract `air` from `/sys/bus/w1/devices/28-*/w1_slave`
  #-
  air=$(awk -F't=' '/t=/ { printf "%.2f", $2 / 1000 }' /sys/bus/w1/devices/28-*/w1_slave)
  #> Read the pressure sensor
  #= Set `pressure` to the contents of `/sys/bus/iio/devices/iio:device0/in_pressure_input`
  pressure=$(cat /sys/bus/iio/devices/iio:device0/in_pressure_input 2>/dev/null)
  #> Read the raw battery value over I2C
  raw=$(i2cget -y 1 0x40 0x02 w)
  #>> Swap the reading's bytes and scale it to millivolts
  #= Compute `battery_mv` from `$raw`
  battery_mv=$(( ((raw & 0xff) << 8 | raw >> 8) * 5 / 4 ))
  #> Configure the serial port for raw input at 4800 baud
  #= Apply the terminal settings `4800 raw -echo`, for device `/dev/ttyAMA0`
  stty -F /dev/ttyAMA0 4800 raw -echo
  #> Read the wind fields from the serial port
  wind=$(timeout 5 grep -m1 '^\$WIMWV' /dev/ttyAMA0 | cut -d, -f2,4)
  #> Read the CPU temperature as a bare number
  #= Get `cpu` from `vcgencmd measure_temp`
  cpu=$(vcgencmd measure_temp | tr -cd '0-9.')
  #>> Discard an air temperature of exactly 85.00
  #= Set `air` to an empty string if `$air` is `85.00`
  [ "$air" = 85.00 ] && air=
  #> Write the header if today's file is new
  #= Write `$TODAY_CSV` unless it exists
  [ -e "$TODAY_CSV" ] || echo "time,air_c,pressure_kpa,wind_dir,wind_ms,battery_mv,cpu_c" > "$TODAY_CSV"
  #> Append the readings to today's file
  #= Append to `$TODAY_CSV`
  echo "$(date -u +%FT%TZ),$air,$pressure,${wind:-,},$battery_mv,$cpu" >> "$TODAY_CSV"
}

#> Take a sky photo during the daytime
photograph() {
  #> Get the current hour
  #= Get the current date and time in the format `%H`
  hour=$(date +%H)
  #> Return outside the hours from 6 to 19
  #= Return successfully, depending on `$hour`
  [ "${hour#0}" -ge 6 -a "${hour#0}" -le 19 ] || return 0
  #> Capture a sky image into the outbox
  #= Run `libcamera-still`
  libcamera-still -n -t 1500 --width 1280 --height 960 -o "$OUTBOX/sky-$(date -u +%Y%m%d%H%M).jpg" 2>/dev/null
  #> Shrink the outbox's photos to 120 KB
  #= Run `jpegoptim`
  jpegoptim -q --size=120k --strip-all "$OUTBOX"/sky-*.jpg
}

#> Power up the modem and dial in
link_up() {
  #> Switch on the modem
  #= Call `pin` to write `…/gpio$MODEM_PIN/direction`, `/sys/class/gpio/gpio$MODEM_PIN/value` and more
  pin $MODEM_PIN 1
  waited=0
  #> Wait up to a minute for the modem's port
  #+ Wait until `$MODEM_TTY` is a character device, or give up
  while [ ! -c "$MODEM_TTY" ]; do
    #> Give up after 60 seconds
    #= Return failure if `$waited` is at least 60
    [ $waited -ge 60 ] && return 1
    #> Wait two seconds and add them to the total
    sleep 2; waited=$((waited + 2))
  done
  #> Read the modem's signal quality
  #= Get `signal` from `mmcli`
  signal=$(mmcli -m any -K | sed -n 's/^modem.generic.signal-quality.value *: //p')
  #> Log the signal quality
  #= Log `modem is up after ${waited}s…`
  slog info "modem is up after ${waited}s with signal quality ${signal:-unknown}%"
  #> Dial the `cellular` connection
  #= Run `pon cellular updetach`
  pon cellular updetach >/dev/null
}

#> Hang up and switch off the modem
link_down() {
  #> Hang up the cellular connection
  #= Run `poff cellular`
  poff cellular >/dev/null 2>&1
  #> Cut the modem's power
  #= Call `pin`
  pin $MODEM_PIN 0
}

#> Upload the outbox to the server
upload() {
  #> Compress the earlier days' data into the outbox
  #= For each `csv`, may write the bzip2-compressed contents of `$csv` to `$OUTBOX/${csv##*/}.bz2`; on success, delete `$csv`
  for csv in "$DATA"/*.csv; do
    #> Skip today's file
    #= Skip this round if `$csv` is `$TODAY_CSV`
    [ "$csv" = "$TODAY_CSV" ] && continue
    #> Compress the file into the outbox and delete the original
    bzip2 -c "$csv" > "$OUTBOX/${csv##*/}.bz2" && rm "$csv"
  done
  #> Read the API token
  #= Set `token` to the contents of `/etc/station/token`
  token=$(cat /etc/station/token)
  #> Upload the 40 oldest files, stopping at a failure
  #= In a loop, move `$OUTBOX/$item` into `$DATA/sent/` and more
  for item in $(ls -tr "$OUTBOX" | head -n 40); do
    #> Compute the file's MD5 digest in Base64
    #= Get the digest with `openssl md5` and `base64`
    digest=$(openssl md5 -binary "$OUTBOX/$item" | base64)
    #> Upload the file with retries, or stop
    #= Call `persist curl`, or else leave the loop
    persist curl -fsS -m 180 -H "Authorization: Bearer $token" -H "Content-MD5: $digest" -T "$OUTBOX/$item" "$INGEST/files/" || break
    #> Move the uploaded file to `sent`
    mv "$OUTBOX/$item" "$DATA/sent/"
  done
  #> Publish the latest reading over MQTT
  #= Run `mosquitto_pub`, with input from `tail`
  tail -n 1 "$TODAY_CSV" | mosquitto_pub -h broker.example.com -t "stations/$STATION_ID/latest" -r -l
  #>> Read the bytes sent over `ppp0`
  #= Extract `tx` from `/proc/net/dev`
  #-
  tx=$(awk '$1 == "ppp0:" { print $10 }' /proc/net/dev)
  #> Record the data usage
  #= Append to `airtime.log`
  echo "$(date +%s) ${tx:-0}" >> "$DATA/airtime.log"
}

#> Install a newer signed release if there is one
self_update() {
  #> Fetch the offered version, or return
  #= Get the content of `$INGEST/firmware/latest`, or else return
  offered=$(wget -qO- "$INGEST/firmware/latest") || return 0
  #> Read the installed version
  #= Set `current` to the contents of `/opt/station/VERSION`
  current=$(cat /opt/station/VERSION)
  #>> Return unless the offered version is newer
  #= Return if version `$current` is at least `$offered`
  #+ Return successfully if version `$current` is at least `$offered`
  [ "$(printf '%s\n' "$current" "$offered" | sort -V | tail -n 1)" = "$current" ] && return 0
  #> Download the release and its signature
  #= Download `station-$offered.tgz` and `$INGEST/firmware/station-$offered.tgz.sig` into `/tmp`
  wget -q -c -P /tmp "$INGEST/firmware/station-$offered.tgz" "$INGEST/firmware/station-$offered.tgz.sig"
  #> Delete the download and return if its signature is bad
  #= If `signify` fails, delete `/tmp/station-$offered.tgz*`, then return failure
  #-
  if ! signify -Vq -p /etc/station/release.pub -m "/tmp/station-$offered.tgz"; then
    #> Log the bad signature
    #= Log `release $offered has a bad signature…`
    slog crit "release $offered has a bad signature and will not be installed"
    #> Delete the downloaded files
    rm -f /tmp/station-"$offered".tgz*
    return 1
  fi
  #> Make the root filesystem writable
  mount -o remount,rw /
  #> Replace the previous backup with the current installation
  #= Delete `/opt/station.old` and write `/opt/station.old`
  rm -rf /opt/station.old && cp -a /opt/station /opt/station.old
  #> Unpack the release over the installation
  #= Extract the archive `station-$offered.tgz` into `/opt/station`
  tar xzf "/tmp/station-$offered.tgz" -C /opt/station --strip-components=1
  #> Flush the writes and make the root read-only again
  #= Flush all cached writes to disk and remount `/` read-only
  sync && mount -o remount,ro /
  #> Schedule a reboot in one minute
  shutdown -r +1 "rebooting into station release $offered"
}

#>> Delete the oldest sent files until usage is below 90%
make_room() {
  #-
  while [ "$(df -P /mnt/data | awk 'NR == 2 { print $5 + 0 }')" -ge 90 ]; do
    #> Find the oldest sent file
    #= Pick `oldest` from the listing of `$DATA/sent`, newest first
    oldest=$(ls -t "$DATA/sent" | tail -n 1)
    #> Stop when there is nothing left to delete
    #= Leave the loop if `$oldest` is empty
    [ -n "$oldest" ] || break
    #> Delete the oldest sent file
    rm -f "$DATA/sent/$oldest"
  done
}

#> Hang up and exit when told to stop
#= On SIGINT or SIGTERM, do this (call `link_down` to run `poff` with `cellular`, then call `pin` with `$MODEM_PIN 0` (to write `/sys/class/gpio/gpio$MODEM_PIN/direction`, `…/gpio$MODEM_PIN/value` and more); after that, flush all cached writes to disk; after that, exit successfully)
trap 'link_down; sync; exit 0' INT TERM
#> Ignore hangup signals
trap '' HUP
#> Turn off the HDMI output
#= Run `tvservice` with `-o`
tvservice -o >/dev/null 2>&1
#> Block the Bluetooth and Wi-Fi radios
rfkill block bluetooth wifi
#> Put every CPU in power-saving mode
#= Write `…/cpufreq/scaling_governor` from the text `powersave`
echo powersave | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor >/dev/null
#> Load the one-wire and I2C modules
#= Load kernel modules `w1-gpio`, `w1-therm` and `i2c-dev`
modprobe -a w1-gpio w1-therm i2c-dev
#> Mount the data partition, or reboot
#= Call `mount_data`, which may mount `/mnt/data`; may delete data; on failure, reboot the machine
mount_data || reboot -f
#> Set the clock
#= Call `set_clock`, which may set the system clock and more
set_clock
#> Save the kernel's warnings and errors from this boot
dmesg --level=err,warn > "$OUTBOX/boot-$(cut -c1-8 /proc/sys/kernel/random/boot_id).log"
#> Make the LED blink as a heartbeat
#= Write `heartbeat` to `$LED/trigger`
echo heartbeat > $LED/trigger
#> Log the start with the station's settings
#= Log `station $STATION_ID started…`
slog info "station $STATION_ID started, sampling every $INTERVAL seconds into $DATA"

cycle=0
#> Sample forever, uploading every twelfth cycle
while :; do
  #> Update the file name for the current day
  TODAY_CSV=$DATA/$STATION_ID-$(date -u +%Y%m%d).csv
  #> Take a sample
  #= Call `sample`, which may write `$TODAY_CSV`
  sample
  #>> Power off for six hours when the battery is low
  #= Run `rtcwake` and more if `$battery_mv` is less than `$LOW_BATTERY_MV`
  if [ "$battery_mv" -lt $LOW_BATTERY_MV ]; then
    #> Log the low battery voltage
    #= Log `battery is down to $battery_mv mV…`
    slog alert "battery is down to $battery_mv mV, sleeping for six hours to recharge"
    #> Power off with a wake-up alarm in six hours
    sync; rtcwake -m off -s 21600
  fi
  #> Take a photo and upload on every twelfth cycle
  if [ $((cycle % 12)) -eq 0 ]; then
    photograph
    #> Connect, upload and check for updates
    #= Call `link_up`; on success, call `upload` (which may write `$OUTBOX/${csv##*/}.bz2` and `$DATA/sent/` and more; may delete `$csv`); on success, call `self_update` (to download `$INGEST/firmware/latest` and more; may delete `/opt/station.old`)
    link_up && upload && self_update
    #> Switch the link off
    link_down
    #> Free space on the data partition
    make_room
  fi
  #> Tell the systemd watchdog that the loop is alive
  #= Run `systemd-notify` with `WATCHDOG=1`
  systemd-notify WATCHDOG=1
  #> Count the cycle
  #= Increase `cycle` by 1
  cycle=$((cycle + 1))
  #>> Sleep until the next multiple of the interval
  sleep $((INTERVAL - $(date +%s) % INTERVAL))
done
