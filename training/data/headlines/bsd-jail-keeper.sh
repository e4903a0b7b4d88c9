#!/bin/sh
#> Load the system's `rc` helper functions
. /etc/rc.subr
name="jailkeeper"
#> Name the variable that enables the service
rcvar="${name}_enable"
#> Load the service's `rc` configuration
load_rc_config "${name}"
#> Default the jails' dataset to `zroot/jails`
: ${jailkeeper_dataset:="zroot/jails"}
#> Default the bridge to `bridge0`
: ${jailkeeper_bridge:="bridge0"}
#> Set the default release mirror
: ${jailkeeper_mirror:="https://download.freebsd.org/releases"}
#> Look up where the jails' dataset is mounted
_jailroot=$(zfs get -H -o value mountpoint "${jailkeeper_dataset}")
#>> Get the host's release without its patch level
_release=$(freebsd-version -u | sed -E 's/-p[0-9]+$//')
#> Get the machine and processor architecture
_arch="$(uname -m)/$(uname -p)"
#> Set the directory for the jail definitions
_confdir="/etc/jail.conf.d"
#> Set the cache directory for this release
_distdir="/var/cache/${name}/${_release}"
#> List the distribution sets to fetch
_sets="base lib32"

#> Check whether a jail is running
is_running()
{
	jls -j "$1" jid >/dev/null 2>&1
}

#>> Abort unless the jail name is plain and defined
need_jail()
{
	#> Reject empty names and unusual characters
	case "$1" in
	""|*[!a-z0-9_]*) err 64 "jail names may hold only letters, digits and underscores" ;;
	esac
	#> Abort if the jail has no definition
	[ -f "${_confdir}/$1.conf" ] || err 1 "there is no jail called $1 in ${_confdir}"
}

#>> Print the first free address in the jail network
next_address()
{
	#> Try the host numbers from 10 to 250
	for _i in $(jot - 10 250); do
		#> Print the address and return if no jail uses it
		if ! grep -qsw "10\.77\.0\.${_i}" "${_confdir}"/*.conf; then
			echo "10.77.0.${_i}"
			return
		fi
	done
	#> Abort because no address is left
	err 1 "the jail network 10.77.0.0/24 has no addresses left"
}

#> Download and prepare the release template
do_bootstrap()
{
	#> Set the template's path for this release
	_tmpl="${_jailroot}/templates/${_release}"
	#> Create the download cache
	mkdir -p "${_distdir}"
	#> Download the release manifest, or abort
	fetch -q -o "${_distdir}/MANIFEST" "${jailkeeper_mirror}/${_arch}/${_release}/MANIFEST" || err 1 "cannot reach the mirror"
	#> Create the template's compressed dataset
	zfs create -p -o compression=lz4 "${jailkeeper_dataset}/templates/${_release}"
	#> Download, verify and unpack each distribution set
	for _set in ${_sets}; do
		#> Download the set unless the cached copy is current
		fetch -m -o "${_distdir}/${_set}.txz" "${jailkeeper_mirror}/${_arch}/${_release}/${_set}.txz"
		#> Look up the set's checksum in the manifest
		_want=$(awk -v f="${_set}.txz" '$1 == f { print $2 }' "${_distdir}/MANIFEST")
		#> Delete the download and abort on a checksum mismatch
		if [ "$(sha256 -q "${_distdir}/${_set}.txz")" != "${_want}" ]; then
			#> Delete the corrupt download
			rm -f "${_distdir}/${_set}.txz"
			#> Abort with a checksum error
			err 1 "checksum mismatch for ${_set}.txz, please try again"
		fi
		#> Unpack the set into the template
		tar -xpf "${_distdir}/${_set}.txz" -C "${_tmpl}" --unlink
	done
	#> Copy the host's resolver and time zone settings
	cp /etc/resolv.conf /etc/localtime "${_tmpl}/etc/"
	#> Disable Sendmail and set the syslog flags in the template
	sysrc -q -f "${_tmpl}/etc/rc.conf" sendmail_enable=NONE syslogd_flags="-ss"
	#>> Comment out the template's `adjkerntz` cron job
	sed -i '' -e '/adjkerntz/s/^/#/' "${_tmpl}/etc/crontab"
	#> Apply the latest updates to the template
	env PAGER=cat freebsd-update -b "${_tmpl}" --not-running-from-cron fetch install
	#> Record the template's files and checksums
	mtree -c -K sha256digest -p "${_tmpl}" > "${_distdir}/template.mtree"
	#> Snapshot the template as `clean`
	zfs snapshot "${jailkeeper_dataset}/templates/${_release}@clean"
}

#> Prepare the host's bridge and packet filter
do_network()
{
	#> Load the `if_epair` module unless it is loaded
	kldstat -q -m if_epair || kldload if_epair
	#> Create the bridge if it does not exist
	if ! ifconfig "${jailkeeper_bridge}" >/dev/null 2>&1; then
		#> Create the bridge with the gateway address
		ifconfig "${jailkeeper_bridge}" create inet 10.77.0.1/24 description "jail network" up
	fi
	#> Find the interface of the default route
	_ext=$(route -n get default | awk '/interface:/ { print $2 }')
	#> Turn on IP forwarding
	sysctl net.inet.ip.forwarding=1 >/dev/null
	#> Load a NAT rule for the jail network
	echo "nat on ${_ext} from 10.77.0.0/24 to any -> (${_ext})" | pfctl -q -a "${name}" -f -
	#> Enable the packet filter if it is off
	pfctl -s info | grep -q '^Status: Enabled' || pfctl -e
}

#> Create and start a jail from the template
do_create()
{
	#> Take the jail's name and derive its path
	_j="$1"; _path="${_jailroot}/$1"
	#> Abort if the jail's path already exists
	[ ! -e "${_path}" ] || err 1 "${_path} already exists, choose another name"
	#> Pick a free address, or exit
	_ip=$(next_address) || exit 1
	#> Clone the template with a disk quota
	zfs clone -o quota="${QUOTA:-20G}" "${jailkeeper_dataset}/templates/${_release}@clean" "${jailkeeper_dataset}/${_j}"
	#> Write the jail's definition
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
	printf '/usr/ports\t%s/usr/ports\tnullfs\tro\t0 0\n' "${_path}" > "/etc/fstab.${_j}"
	#> Add the jail to the hosts file
	echo "${_ip} ${_j}.jails.example.com ${_j}" >> /etc/hosts
	#> Lock the jail's root account
	pw -R "${_path}" lock root
	#> Add the jail to the list started at boot
	sysrc jail_list+="${_j}" >/dev/null
	#> Start the jail, or abort
	service jail start "${_j}" || err 1 "${_j} was created but would not start"
	#> Limit the jail's memory use
	rctl -a "jail:${_j}:memoryuse:deny=${MEMORY:-2g}"
	#> Install the base packages in the jail
	env ASSUME_ALWAYS_YES=yes pkg -j "${_j}" install -q ca_root_nss doas ${PACKAGES}
	#> Say that the jail is ready
	info "jail ${_j} is up at ${_ip}; enter it with: $0 console ${_j}"
}

#> Destroy a jail and all its data
do_destroy()
{
	#> Ask the user to retype the jail's name
	printf 'This erases everything in %s. Type its name to go on: ' "$1"
	read _reply
	#> Return unless the name matches
	[ "${_reply}" = "$1" ] || return 1
	#> Stop the jail if it is running
	is_running "$1" && service jail stop "$1"
	#>> Unmount everything under the jail, deepest first
	mount -p | awk -v p="${_jailroot}/$1/" 'index($2, p) == 1 { print $2 }' | sort -r | xargs -n 1 umount -f
	#> Clear the immutable flags on the jail's files
	chflags -R noschg "${_jailroot}/$1"
	#> Destroy the jail's dataset and its snapshots
	zfs destroy -r "${jailkeeper_dataset}/$1"
	#> Delete the jail's definition and mount table
	rm -f "${_confdir}/$1.conf" "/etc/fstab.$1"
	#> Remove the jail from the hosts file
	sed -i '' "/[[:space:]]$1\$/d" /etc/hosts
	#> Take the jail off the boot list
	sysrc jail_list-="$1" >/dev/null
	#> Remove the jail's resource limits
	rctl -r "jail:$1" 2>/dev/null
}

#>> Upgrade a jail's packages, rolling back on failure
do_upgrade()
{
	#> Name a timestamped pre-upgrade snapshot
	_snap="${jailkeeper_dataset}/$1@preupgrade-$(date +%Y%m%d%H%M)"
	#> Take the snapshot
	zfs snapshot "${_snap}"
	#> Upgrade the packages, or restore the snapshot
	if pkg -j "$1" upgrade -y >"/var/log/${name}/$1.upgrade" 2>&1; then
		#> Remove unneeded packages and clear the package cache
		pkg -j "$1" autoremove -qy && pkg -j "$1" clean -qay
		#> Restart the jail's local services
		jexec "$1" service -R
	else
		#> Warn that the jail is being rolled back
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
	printf "${_fmt}" NAME STATE ADDRESS USED
	#> Print a row for each defined jail
	for _f in "${_confdir}"/*.conf; do
		#> Get the jail's name from its file name
		_j=$(basename "${_f}" .conf)
		#> Work out whether the jail is up or down
		is_running "${_j}" && _state=up || _state=down
		#>> Extract the jail's address from its definition
		_ip=$(sed -n 's/.*ip4.addr.*|\([0-9.]*\)".*/\1/p' "${_f}")
		#> Print the jail's row with its disk usage
		printf "${_fmt}" "${_j}" "${_state}" "${_ip}" "$(zfs list -Ho used "${jailkeeper_dataset}/${_j}")"
	done
}

#> Run the daily checks on the jails and host
do_daily()
{
	#> Get yesterday's date in syslog form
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
	pfctl -q -t bruteforce -T expire 86400
	#> Rotate the jails' logs
	newsyslog -f "/usr/local/etc/newsyslog.conf.d/${name}.conf"
	#> Delete exports older than four weeks
	find -x "/var/backups/${name}" -name '*.zfs.xz' -mtime +4w -delete
	#> Return the audit status, or 0
	return ${_rc:-0}
}

#> Abort unless running as root
[ "$(id -u)" -eq 0 ] || err 77 "only root can manage jails"
#> Abort unless the service is enabled
checkyesno "${rcvar}" || err 1 "set ${rcvar}=YES in /etc/rc.conf first"
#>> Run this script again under a lock, once
if [ -z "${_JK_LOCKED}" ]; then
	#> Replace this process with a locked copy of the script
	exec env _JK_LOCKED=1 lockf -t 0 "/var/run/${name}.lock" "$0" "$@"
fi
#> Take the command, defaulting to `list`
_cmd="${1:-list}"
#> Drop the command from the arguments, if given
[ $# -gt 0 ] && shift
#> Dispatch to the requested command
case "${_cmd}" in
bootstrap|network|create|list|daily)
	#> Call the command's function with the remaining arguments
	"do_${_cmd}" "$@"
	;;
destroy|upgrade)
	#> Check the jail's name, then run the command on it
	need_jail "$1" && "do_${_cmd}" "$1"
	;;
console)
	#> Open a root login in the jail
	exec jexec -l "$1" /usr/bin/login -f root
	;;
export)
	#> Snapshot the jail for export
	zfs snapshot "${jailkeeper_dataset}/$1@export"
	#> Save the snapshot as a compressed stream
	zfs send "${jailkeeper_dataset}/$1@export" | xz -T0 > "/var/backups/${name}/$1-$(date +%F).zfs.xz"
	#> Destroy the export snapshot
	zfs destroy "${jailkeeper_dataset}/$1@export"
	;;
edit)
	#> Open the jail's definition in an editor
	${EDITOR:-vi} "${_confdir}/$1.conf"
	;;
*)
	#> Print the usage line to stderr
	echo "usage: ${0##*/} bootstrap | network | list | daily | {create|destroy|upgrade|console|export|edit} jail" >&2
	exit 64
	;;
esac
