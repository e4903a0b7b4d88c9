#!/bin/sh
#> Load the system's `rc` helper functions
. /etc/rc.subr
name="jailkeeper"
#> Name the variable that enables the service
#= Set `rcvar` to `${name}_enable`
rcvar="${name}_enable"
#> Load the service's `rc` configuration
#= Run `load_rc_config` with `${name}`
load_rc_config "${name}"
#> Default the jails' dataset to `zroot/jails`
#= Set `jailkeeper_dataset` to `zroot/jails` if it is unset or empty
#+ Set `jailkeeper_dataset` to `zroot/jails` if it is unset or empty
: ${jailkeeper_dataset:="zroot/jails"}
#> Default the bridge to `bridge0`
#= Set `jailkeeper_bridge` to `bridge0` if it is unset or empty
#+ Set `jailkeeper_bridge` to `bridge0` if it is unset or empty
: ${jailkeeper_bridge:="bridge0"}
#> Set the default release mirror
#= Set `jailkeeper_mirror` to `https://download.freebsd.org/releases` if it is empty
#+ Set `jailkeeper_mirror` to a URL on `download.freebsd.org` if it is unset or empty
: ${jailkeeper_mirror:="https://download.freebsd.org/releases"}
#> Look up where the jails' dataset is mounted
_jailroot=$(zfs get -H -o value mountpoint "${jailkeeper_dataset}")
#>> Get the host's release without its patch level
#= Get the release from the installed FreeBSD version
_release=$(freebsd-version -u | sed -E 's/-p[0-9]+$//')
#> Get the machine and processor architecture
#= Set `_arch` to `$(uname -m)/$(uname -p)`
_arch="$(uname -m)/$(uname -p)"
#> Set the directory for the jail definitions
_confdir="/etc/jail.conf.d"
#> Set the cache directory for this release
#= Set `_distdir` to `/var/cache/${name}/${_release}`
_distdir="/var/cache/${name}/${_release}"
#> List the distribution sets to fetch
_sets="base lib32"

#> Check whether a jail is running
#= Define `is_running` to run `jls` with `-j "$1" jid`
is_running()
{
	jls -j "$1" jid >/dev/null 2>&1
}

#>> Abort unless the jail name is plain and defined
need_jail()
{
	#> Reject empty names and unusual characters
	#= May run `err` with `jail names may hold only letters…`
	case "$1" in
	""|*[!a-z0-9_]*) err 64 "jail names may hold only letters, digits and underscores" ;;
	esac
	#> Abort if the jail has no definition
	#= Run `err` if `$1.conf` is missing
	[ -f "${_confdir}/$1.conf" ] || err 1 "there is no jail called $1 in ${_confdir}"
}

#>> Print the first free address in the jail network
next_address()
{
	#> Try the host numbers from 10 to 250
	#-
	#= In a loop, if `grep` fails, print `10.77.0.${_i}`, then return
	for _i in $(jot - 10 250); do
		#> Print the address and return if no jail uses it
		#= If `grep` fails, print `10.77.0.${_i}`, then return
		#-
		if ! grep -qsw "10\.77\.0\.${_i}" "${_confdir}"/*.conf; then
			echo "10.77.0.${_i}"
			return
		fi
	done
	#> Abort because no address is left
	#= Run `err` with `the jail network 10.77.0.0/24 has no addresses left`
	err 1 "the jail network 10.77.0.0/24 has no addresses left"
}

#> Download and prepare the release template
do_bootstrap()
{
	#> Set the template's path for this release
	#= Set `_tmpl` to `${_jailroot}/templates/${_release}`
	_tmpl="${_jailroot}/templates/${_release}"
	#> Create the download cache
	mkdir -p "${_distdir}"
	#> Download the release manifest, or abort
	#= Run `fetch`, or else run `err` with `cannot reach the mirror`
	fetch -q -o "${_distdir}/MANIFEST" "${jailkeeper_mirror}/${_arch}/${_release}/MANIFEST" || err 1 "cannot reach the mirror"
	#> Create the template's compressed dataset
	#= Create the ZFS dataset `${jailkeeper_dataset}/templates/${_release}`
	zfs create -p -o compression=lz4 "${jailkeeper_dataset}/templates/${_release}"
	#> Download, verify and unpack each distribution set
	#= For each `_set`, run `fetch` and `tar`; may delete files
	#-
	for _set in ${_sets}; do
		#> Download the set unless the cached copy is current
		#= Run `fetch` with `${_set}.txz`
		fetch -m -o "${_distdir}/${_set}.txz" "${jailkeeper_mirror}/${_arch}/${_release}/${_set}.txz"
		#> Look up the set's checksum in the manifest
		#= Extract `_want` from `${_distdir}/MANIFEST`
		#-
		_want=$(awk -v f="${_set}.txz" '$1 == f { print $2 }' "${_distdir}/MANIFEST")
		#> Delete the download and abort on a checksum mismatch
		#= May delete `${_distdir}/${_set}.txz`
		#-
		if [ "$(sha256 -q "${_distdir}/${_set}.txz")" != "${_want}" ]; then
			#> Delete the corrupt download
			rm -f "${_distdir}/${_set}.txz"
			#> Abort with a checksum error
			#= Run `err` with `checksum mismatch for ${_set}.txz…`
			err 1 "checksum mismatch for ${_set}.txz, please try again"
		fi
		#> Unpack the set into the template
		tar -xpf "${_distdir}/${_set}.txz" -C "${_tmpl}" --unlink
	done
	#> Copy the host's resolver and time zone settings
	#= Copy `/etc/resolv.conf` and `/etc/localtime` into `${_tmpl}/etc/`
	cp /etc/resolv.conf /etc/localtime "${_tmpl}/etc/"
	#> Disable Sendmail and set the syslog flags in the template
	#= Run `sysrc` with `-q -f "${_tmpl}/etc/rc.conf" sendmail_enable=NONE syslogd_flags="-ss"`
	sysrc -q -f "${_tmpl}/etc/rc.conf" sendmail_enable=NONE syslogd_flags="-ss"
	#>> Comment out the template's `adjkerntz` cron job
	#+ Add `#` to the start of each line that matches `adjkerntz` in `${_tmpl}/etc/crontab`
	sed -i '' -e '/adjkerntz/s/^/#/' "${_tmpl}/etc/crontab"
	#> Apply the latest updates to the template
	env PAGER=cat freebsd-update -b "${_tmpl}" --not-running-from-cron fetch install
	#> Record the template's files and checksums
	#= Run `mtree`, saving to `template.mtree`
	mtree -c -K sha256digest -p "${_tmpl}" > "${_distdir}/template.mtree"
	#> Snapshot the template as `clean`
	#= Create the ZFS snapshot `${_release}@clean`
	zfs snapshot "${jailkeeper_dataset}/templates/${_release}@clean"
}

#> Prepare the host's bridge and packet filter
do_network()
{
	#> Load the `if_epair` module unless it is loaded
	#= Run `kldstat`, or else run `kldload if_epair`
	kldstat -q -m if_epair || kldload if_epair
	#> Create the bridge if it does not exist
	#= Run `ifconfig` (show or configure network interfaces) if `ifconfig "${jailkeeper_bridge}"` fails
	if ! ifconfig "${jailkeeper_bridge}" >/dev/null 2>&1; then
		#> Create the bridge with the gateway address
		#= Run `ifconfig` (show or configure network interfaces) with `10.77.0.1/24`
		ifconfig "${jailkeeper_bridge}" create inet 10.77.0.1/24 description "jail network" up
	fi
	#> Find the interface of the default route
	#= Extract `_ext` from the route to `default`
	#-
	_ext=$(route -n get default | awk '/interface:/ { print $2 }')
	#> Turn on IP forwarding
	#= Set kernel parameter `net.inet.ip.forwarding` to `1`
	sysctl net.inet.ip.forwarding=1 >/dev/null
	#> Load a NAT rule for the jail network
	echo "nat on ${_ext} from 10.77.0.0/24 to any -> (${_ext})" | pfctl -q -a "${name}" -f -
	#> Enable the packet filter if it is off
	#= Run `pfctl` with `-e`, depending on what `pfctl` shows
	pfctl -s info | grep -q '^Status: Enabled' || pfctl -e
}

#> Create and start a jail from the template
do_create()
{
	#> Take the jail's name and derive its path
	#= Set `_j` to the first argument
	_j="$1"; _path="${_jailroot}/$1"
	#> Abort if the jail's path already exists
	#= Run `err` with `${_path} already exists…` if `${_path}` exists
	[ ! -e "${_path}" ] || err 1 "${_path} already exists, choose another name"
	#> Pick a free address, or exit
	#= Get the IP from `next_address`, or else exit
	_ip=$(next_address) || exit 1
	#> Clone the template with a disk quota
	#= Run `zfs clone`
	zfs clone -o quota="${QUOTA:-20G}" "${jailkeeper_dataset}/templates/${_release}@clean" "${jailkeeper_dataset}/${_j}"
	#> Write the jail's definition
	#= Write `${_confdir}/${_j}.conf`
	cat > "${_confdir}/${_j}.conf" <<EOT
${_j} {
	path = "${_path}";
	host.hostname = "${_j}.jails.example.com";
	ip4.addr = "${jailkeeper_bridge}|${_ip}";
	mount.fstab = "/etc/fstab.${_j}";
}
EOT
	#> Create the jail's ports and package cache directories
	mkdir -p "${_path}/usr/ports" "${_path}/var/cache/pkg"
	#> Write a read-only ports mount to the jail's `fstab`
	#= Write `/etc/fstab.${_j}`
	printf '/usr/ports\t%s/usr/ports\tnullfs\tro\t0 0\n' "${_path}" > "/etc/fstab.${_j}"
	#> Add the jail to the hosts file
	#= Append `${_ip} ${_j}.jails.example.com ${_j}` to `/etc/hosts`
	echo "${_ip} ${_j}.jails.example.com ${_j}" >> /etc/hosts
	#> Lock the jail's root account
	#= Run `pw` with `-R "${_path}" lock root`
	pw -R "${_path}" lock root
	#> Add the jail to the list started at boot
	#= Add `${_j}` to `jail_list` in `rc.conf`
	sysrc jail_list+="${_j}" >/dev/null
	#> Start the jail, or abort
	service jail start "${_j}" || err 1 "${_j} was created but would not start"
	#> Limit the jail's memory use
	#= Run `rctl` with `-a "jail:${_j}:memoryuse:deny=${MEMORY:-2g}"`
	rctl -a "jail:${_j}:memoryuse:deny=${MEMORY:-2g}"
	#> Install the base packages in the jail
	env ASSUME_ALWAYS_YES=yes pkg -j "${_j}" install -q ca_root_nss doas ${PACKAGES}
	#> Say that the jail is ready
	#= Run `info` with `jail ${_j} is up at ${_ip}…`
	info "jail ${_j} is up at ${_ip}; enter it with: $0 console ${_j}"
}

#> Destroy a jail and all its data
do_destroy()
{
	#> Ask the user to retype the jail's name
	#= Print `This erases everything in $1…`
	printf 'This erases everything in %s. Type its name to go on: ' "$1"
	read _reply
	#> Return unless the name matches
	#= Return failure unless the reply is `$1`
	[ "${_reply}" = "$1" ] || return 1
	#> Stop the jail if it is running
	#= Run `service jail stop` if `is_running "$1"` succeeds
	is_running "$1" && service jail stop "$1"
	#>> Unmount everything under the jail, deepest first
	#= Unmount items picked from `mount`, by force
	mount -p | awk -v p="${_jailroot}/$1/" 'index($2, p) == 1 { print $2 }' | sort -r | xargs -n 1 umount -f
	#> Clear the immutable flags on the jail's files
	#= Apply the file flags `noschg` to `${_jailroot}/$1` recursively
	chflags -R noschg "${_jailroot}/$1"
	#> Destroy the jail's dataset and its snapshots
	#= Destroy `${jailkeeper_dataset}/$1` in ZFS recursively
	zfs destroy -r "${jailkeeper_dataset}/$1"
	#> Delete the jail's definition and mount table
	rm -f "${_confdir}/$1.conf" "/etc/fstab.$1"
	#> Remove the jail from the hosts file
	#-
	#= Delete the lines that match `[[:space:]]$1$` in `/etc/hosts`
	sed -i '' "/[[:space:]]$1\$/d" /etc/hosts
	#> Take the jail off the boot list
	#= Run `sysrc` (read and change FreeBSD's `rc.conf` settings) with `jail_list-=$1`
	sysrc jail_list-="$1" >/dev/null
	#> Remove the jail's resource limits
	#= Run `rctl` with `-r "jail:$1"`
	rctl -r "jail:$1" 2>/dev/null
}

#>> Upgrade a jail's packages, rolling back on failure
do_upgrade()
{
	#> Name a timestamped pre-upgrade snapshot
	#= Set `_snap` to `${jailkeeper_dataset}/$1@preupgrade-$(date +%Y%m%d%H%M)`
	_snap="${jailkeeper_dataset}/$1@preupgrade-$(date +%Y%m%d%H%M)"
	#> Take the snapshot
	zfs snapshot "${_snap}"
	#> Upgrade the packages, or restore the snapshot
	#= Run `pkg` (manage packages on FreeBSD or Termux) with `-j "$1" upgrade -y`, writing the output and errors to `$1.upgrade`, and check if that succeeds; may delete data
	if pkg -j "$1" upgrade -y >"/var/log/${name}/$1.upgrade" 2>&1; then
		#> Remove unneeded packages and clear the package cache
		pkg -j "$1" autoremove -qy && pkg -j "$1" clean -qay
		#> Restart the jail's local services
		#= Run `jexec` with `"$1" service -R`
		jexec "$1" service -R
	else
		#> Warn that the jail is being rolled back
		#= Run `warn` with `upgrade of $1 failed…`
		warn "upgrade of $1 failed, rolling back to ${_snap#*@}"
		#> Stop the jail, roll it back and start it again
		service jail stop "$1" && zfs rollback -r "${_snap}" && service jail start "$1"
	fi
}

#> List the jails with their state and disk use
do_list()
{
	#> Define the table's row format
	_fmt='%-16s %-8s %-15s %s\n'
	#> Print the table header
	#= Print `NAME`, `STATE`, `ADDRESS` and `USED` in the format `${_fmt}`
	printf "${_fmt}" NAME STATE ADDRESS USED
	#> Print a row for each defined jail
	for _f in "${_confdir}"/*.conf; do
		#> Get the jail's name from its file name
		#= Get the base name of `${_f}` without the `.conf` suffix
		_j=$(basename "${_f}" .conf)
		#> Work out whether the jail is up or down
		is_running "${_j}" && _state=up || _state=down
		#>> Extract the jail's address from its definition
		#= Get the IP from `${_f}`
		#-
		_ip=$(sed -n 's/.*ip4.addr.*|\([0-9.]*\)".*/\1/p' "${_f}")
		#> Print the jail's row with its disk usage
		printf "${_fmt}" "${_j}" "${_state}" "${_ip}" "$(zfs list -Ho used "${jailkeeper_dataset}/${_j}")"
	done
}

#> Run the daily checks on the jails and host
#= Define `do_daily`, which may delete what `find` finds in the current directory and more
do_daily()
{
	#> Get yesterday's date in syslog form
	#= Get `_yesterday` from `date`
	_yesterday=$(date -v-1d '+%b %e')
	#> Check each running jail
	for _j in $(jls name); do
		#> Print a heading for the jail
		echo; echo "Checking jail ${_j} for vulnerable packages:"
		#> Audit the jail's packages, noting any findings
		pkg -j "${_j}" audit -Fq || _rc=3
		#> Show yesterday's login failures in the jail
		bzcat -f "${_jailroot}/${_j}"/var/log/auth.log* | grep -i "^${_yesterday}.*fail"
		#> Show the jail's listening IPv4 sockets
		sockstat -4l -j "${_j}" | tail -n +2
	done
	#> Show any degraded disk mirrors
	gmirror status -s 2>/dev/null | grep -v COMPLETE
	#> Expire brute-force entries older than a day
	#= Run `pfctl` with `-q -t bruteforce -T expire 86400`
	pfctl -q -t bruteforce -T expire 86400
	#> Rotate the jails' logs
	#= Run `newsyslog`
	newsyslog -f "/usr/local/etc/newsyslog.conf.d/${name}.conf"
	#> Delete exports older than four weeks
	find -x "/var/backups/${name}" -name '*.zfs.xz' -mtime +4w -delete
	#> Return the audit status, or 0
	#= Return with status `${_rc:-0}`
	return ${_rc:-0}
}

#> Abort unless running as root
#= Run `err` unless the script is run as root
[ "$(id -u)" -eq 0 ] || err 77 "only root can manage jails"
#> Abort unless the service is enabled
#= Run `checkyesno` with `${rcvar}`
checkyesno "${rcvar}" || err 1 "set ${rcvar}=YES in /etc/rc.conf first"
#>> Run this script again under a lock, once
if [ -z "${_JK_LOCKED}" ]; then
	#> Replace this process with a locked copy of the script
	exec env _JK_LOCKED=1 lockf -t 0 "/var/run/${name}.lock" "$0" "$@"
fi
#> Take the command, defaulting to `list`
#= Take the command from the first argument, if given
_cmd="${1:-list}"
#> Drop the command from the arguments, if given
#= Drop the first argument if there are arguments
[ $# -gt 0 ] && shift
#> Dispatch to the requested command
#= Choose a branch by the value of `$_cmd`; may delete data
case "${_cmd}" in
bootstrap|network|create|list|daily)
	#> Call the command's function with the remaining arguments
	#= Run `do_${_cmd}` with `$@`
	"do_${_cmd}" "$@"
	;;
destroy|upgrade)
	#> Check the jail's name, then run the command on it
	#= Call `need_jail` and run `do_${_cmd}` with `$1`
	need_jail "$1" && "do_${_cmd}" "$1"
	;;
console)
	#> Open a root login in the jail
	#= Run `jexec` with `-l "$1" /usr/bin/login -f root`, replacing this shell
	exec jexec -l "$1" /usr/bin/login -f root
	;;
export)
	#> Snapshot the jail for export
	#= Create the ZFS snapshot `${jailkeeper_dataset}/$1@export`
	zfs snapshot "${jailkeeper_dataset}/$1@export"
	#> Save the snapshot as a compressed stream
	zfs send "${jailkeeper_dataset}/$1@export" | xz -T0 > "/var/backups/${name}/$1-$(date +%F).zfs.xz"
	#> Destroy the export snapshot
	zfs destroy "${jailkeeper_dataset}/$1@export"
	;;
edit)
	#> Open the jail's definition in an editor
	#= Open `${_confdir}/$1.conf` for editing, if `${EDITOR:-vi}` is `vi`
	${EDITOR:-vi} "${_confdir}/$1.conf"
	;;
*)
	#> Print the usage line to stderr
	#= Print the usage
	#-
	echo "usage: ${0##*/} bootstrap | network | list | daily | {create|destroy|upgrade|console|export|edit} jail" >&2
	exit 64
	;;
esac
