#!/usr/bin/env bash
#> Exit on errors, unset variables and pipeline failures
set -euo pipefail
#> Find the directory that holds this script
#+ Set `SCRIPT_DIR` to the absolute path of the script's directory
SCRIPT_DIR="$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Default the WireGuard interface to `wg0`
#= Default `WG_IFACE` to `wg0`
WG_IFACE="${WG_IFACE:-wg0}"
#> Build the path of the interface's config file
#= Set `WG_CONF` to `${WG_CONFIG_DIR:-/etc/wireguard}/${WG_IFACE}.conf`
WG_CONF="${WG_CONFIG_DIR:-/etc/wireguard}/${WG_IFACE}.conf"
#> Load the gateway defaults if they are readable
#= Load `/etc/default/wg-gateway` if it is readable
[[ -r /etc/default/wg-gateway ]] && source /etc/default/wg-gateway
#> Define a helper that prints an error and exits
die() {
  #> Print the message in red on stderr
  printf '\033[1;31merror:\033[0m %s\n' "$*" >&2
  exit 1
}
#> Require root privileges
#= Exit with an error unless the script is run as root
[[ ${EUID} -eq 0 ]] || die "This installer must be run as root (try sudo)"
#> Parse the command-line options
#-
while [[ $# -gt 0 ]]; do
  #-
  case "$1" in
    --port) WG_PORT="$2"; shift 2 ;;
    --endpoint) ENDPOINT="$2"; shift 2 ;;
    --no-ipv6) IPV6=0; shift ;;
    *) die "Unknown option: $1" ;;
  esac
done
#> Refuse to run inside an OpenVZ container
#= Exit if the kind of virtualization in use is `openvz`
#-
if [[ "$(systemd-detect-virt 2>/dev/null)" == "openvz" ]]; then
  echo "OpenVZ is not supported" >&2
  exit 1
fi
#> Read the distribution ID from `/etc/os-release`
#= Extract the OS ID from `/etc/os-release`
#-
OS_ID="$(awk -F= '$1 == "ID" { gsub(/"/, "", $2); print $2 }' /etc/os-release)"
#> Get the running kernel's major and minor version
#= Extract `KERNEL_VERSION` from the kernel release
KERNEL_VERSION="$(uname -r | cut -d. -f1,2)"
#>> Add the DKMS module on kernels older than 5.6
#= Extend `EXTRA_PACKAGES` if the kernel version is older than `5.6`
#+ Extend `EXTRA_PACKAGES` if the kernel version is older than `5.6`
if [[ "$(printf '%s\n' 5.6 "${KERNEL_VERSION}" | sort -V | head -n1)" != 5.6 ]]; then
  #> Queue `wireguard-dkms` and the running kernel's headers
  #= Add `wireguard-dkms` and `linux-headers-$(uname -r)` to `EXTRA_PACKAGES`
  EXTRA_PACKAGES+=(wireguard-dkms "linux-headers-$(uname -r)")
fi
#> Install WireGuard with the distribution's package manager
#= Choose what to do by `$OS_ID`
case "${OS_ID}" in
  debian | ubuntu | raspbian)
    #> Refresh the apt index, retrying up to three times
    apt-get -o Acquire::Retries=3 update -qq
    #> Install WireGuard, iptables, qrencode and any extra packages
    #= Install packages `wireguard`, `iptables`, `qrencode` and `${EXTRA_PACKAGES[@]}`
    DEBIAN_FRONTEND=noninteractive apt-get install -y wireguard iptables qrencode "${EXTRA_PACKAGES[@]}"
    ;;
  rocky | almalinux)
    #> Enable EPEL, then install the WireGuard tools
    #= Install packages `wireguard-tools` and `qrencode`, among other things
    dnf install -y epel-release && dnf install -y wireguard-tools qrencode
    ;;
  arch)
    #> Install the WireGuard tools and qrencode with pacman
    pacman -S --needed --noconfirm wireguard-tools qrencode
    ;;
  *) die "Unsupported distribution: ${OS_ID}" ;;
esac
#> Load the WireGuard kernel module or abort
#= Load kernel module `wireguard`, or else exit with an error
modprobe wireguard 2>/dev/null || die "Cannot load the wireguard module; reboot and retry"
#>> Find the interface that carries the default route
#= Pick `PUBLIC_NIC` from the default route, for IPv4 only
#-
PUBLIC_NIC="$(ip -4 route show default | grep -Po '(?<=dev )\S+' | head -1)"
#> Get the public interface's first global IPv4 address
#= Get the public IP from `ip`
PUBLIC_IP="$(ip -4 -o addr show dev "${PUBLIC_NIC}" scope global | awk '{print $4}' | cut -d/ -f1 | head -1)"
#>> Ask for the public endpoint when the address is private
#= Check if a line matches a pattern in the public IP
#-
if grep -qE '^(10\.|172\.(1[6-9]|2[0-9]|3[01])\.|192\.168\.)' <<<"${PUBLIC_IP}"; then
  #> Explain that the server is behind NAT
  #= Print `This server is behind NAT…`
  echo "This server is behind NAT, so clients need its public name or address."
  #> Prompt for the public endpoint
  #= Prompt for input and read a line into `ENDPOINT`
  read -rp "Public IPv4 address or hostname: " -e -i "${ENDPOINT:-}" ENDPOINT
fi
#> Pick a random high port unless one was given
#= Default `WG_PORT` to `$(shuf -i 49152-65535 -n 1)`
WG_PORT="${WG_PORT:-$(shuf -i 49152-65535 -n 1)}"
#> Check that the port is between 1 and 65535
#= Exit with `Invalid port: ${WG_PORT}`, depending on `$WG_PORT`
[[ ${WG_PORT} =~ ^[0-9]+$ ]] && ((WG_PORT >= 1 && WG_PORT <= 65535)) || die "Invalid port: ${WG_PORT}"
#> Abort if the UDP port is already taken
#= Exit with an error, depending on what `ss` shows
ss -Hlun "sport = :${WG_PORT}" | grep -q . && die "UDP port ${WG_PORT} is already in use"
#> Make new files private to their owner
umask 077
#> Create root-only directories for keys and clients
#= Create the directories `/etc/wireguard/keys` and `/etc/wireguard/clients`
install -d -m 0700 -o root -g root /etc/wireguard/keys /etc/wireguard/clients
#> Generate the server key pair on first run
#= Check if `server.key` is missing or empty
if [[ ! -s /etc/wireguard/keys/server.key ]]; then
  #> Save a new private key and its public key
  #= Take a new WireGuard private key; write a copy to `server.key`; then derive the WireGuard public key from the private key, saving to `server.pub`
  wg genkey | tee /etc/wireguard/keys/server.key | wg pubkey >/etc/wireguard/keys/server.pub
fi
#> Read the server's private key
SERVER_KEY="$(</etc/wireguard/keys/server.key)"
#>> Drop the last octet to get the subnet prefix
#= Set `SUBNET_PREFIX` to `$WG_SERVER_ADDRESS` up to its last dot
#+ Set `SUBNET_PREFIX` to `$WG_SERVER_ADDRESS` up to its last dot
SUBNET_PREFIX="${WG_SERVER_ADDRESS%.*}"
#> Read the public interface's MTU
#= Set `LINK_MTU` to the contents of `/sys/class/net/${PUBLIC_NIC}/mtu`
LINK_MTU="$(cat "/sys/class/net/${PUBLIC_NIC}/mtu")"
#> Set the tunnel MTU 80 bytes below the link's
#= Set `WG_MTU` to the result of `LINK_MTU - 80`
WG_MTU=$((LINK_MTU - 80))
#> Keep a timestamped copy of any existing config
#= Copy `${WG_CONF}` to `${WG_CONF}.$(date +%Y%m%d%H%M%S).bak` if `${WG_CONF}` exists
[[ -f ${WG_CONF} ]] && cp -a "${WG_CONF}" "${WG_CONF}.$(date +%Y%m%d%H%M%S).bak"
#> Write the server's interface configuration
cat >"${WG_CONF}" <<EOF
[Interface]
Address = ${WG_SERVER_ADDRESS}/24
ListenPort = ${WG_PORT}
PrivateKey = ${SERVER_KEY}
MTU = ${WG_MTU}
EOF
#> Enable IPv4 forwarding across reboots
#= Write `net.ipv4.ip_forward = 1` to `70-wireguard.conf`
echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/70-wireguard.conf
#> Forward IPv6 too when it is wanted and available
#= Append to `70-wireguard.conf` if `${IPV6:-1}` equals 1 and `/proc/net/if_inet6` exists
if [[ ${IPV6:-1} -eq 1 && -e /proc/net/if_inet6 ]]; then
  echo 'net.ipv6.conf.all.forwarding = 1' >>/etc/sysctl.d/70-wireguard.conf
fi
#> Reload all kernel parameters
sysctl --system >/dev/null
#> Define a helper that adds iptables rules only once
ensure_rule() {
  #> Take the table and chain from the arguments
  local table="$1" chain="$2"
  shift 2
  #>> Append the rule unless it already exists
  #= Run `iptables`, or else run `iptables`
  iptables -w -t "${table}" -C "${chain}" "$@" 2>/dev/null || iptables -w -t "${table}" -A "${chain}" "$@"
}
#> Open the VPN port and NAT with firewalld or iptables
if systemctl is-active --quiet firewalld.service; then
  #> Open the WireGuard UDP port permanently
  #= Open port `${WG_PORT}/udp` in the firewall
  firewall-cmd --permanent --zone=public --add-port="${WG_PORT}/udp"
  #> Trust traffic from the VPN subnet
  #= Run `firewall-cmd` (manage the firewalld firewall) with `--permanent --zone=trusted --add-source="${SUBNET_PREFIX}.0/24"`
  firewall-cmd --permanent --zone=trusted --add-source="${SUBNET_PREFIX}.0/24"
  #> Turn on masquerading and reload firewalld
  #= Turn on IPv4 masquerading in firewall zone `public` and more
  firewall-cmd --permanent --zone=public --add-masquerade && firewall-cmd --reload
else
  #> Accept incoming packets on the WireGuard port
  ensure_rule filter INPUT -i "${PUBLIC_NIC}" -p udp --dport "${WG_PORT}" -j ACCEPT
  #> Masquerade VPN traffic leaving the public interface
  ensure_rule nat POSTROUTING -s "${SUBNET_PREFIX}.0/24" -o "${PUBLIC_NIC}" -j MASQUERADE
  #>> Clamp forwarded TCP segments to the path MTU
  iptables -t mangle -A FORWARD -p tcp --tcp-flags SYN,RST SYN -j TCPMSS --clamp-mss-to-pmtu
  #> Save the current firewall rules
  iptables-save >/etc/iptables/rules.v4
fi
#> Start the tunnel now and at every boot
systemctl enable --now "wg-quick@${WG_IFACE}.service"
#> Show the journal and abort if the tunnel is down
#-
if ! wg show "${WG_IFACE}" >/dev/null 2>&1; then
  #> Print the unit's last 30 log lines
  journalctl -u "wg-quick@${WG_IFACE}" -n 30 --no-pager >&2
  die "WireGuard did not start"
fi
#> Install the peer management command
#= Install `${SCRIPT_DIR}/bin/wg-peer` to `/usr/local/sbin/wg-peer` with mode 0755
install -m 0755 "${SCRIPT_DIR}/bin/wg-peer" /usr/local/sbin/wg-peer
#> Record the endpoint and port in the parameters file
#= Write `/etc/wireguard/params`
printf 'ENDPOINT=%q\nWG_PORT=%q\n' "${ENDPOINT:-${PUBLIC_IP}}" "${WG_PORT}" >/etc/wireguard/params

#> Load the saved server parameters
source /etc/wireguard/params
#> Open the peer lock file on descriptor 9
#= Open `/run/lock/wg-peer-${WG_IFACE}.lock` for writing as file descriptor 9
#-
exec 9>"/run/lock/wg-peer-${WG_IFACE}.lock"
#> Wait up to ten seconds for the lock
#= Exit with an error if `flock -w 10 9` fails
flock -w 10 9 || die "Another wg-peer command is still running"
#> Require a client name as the first argument
#= Take `RAW_NAME` from the first argument
#+ Set `RAW_NAME` to the first argument, exiting with an error if that is unset or empty
RAW_NAME="${1:?usage: wg-peer NAME}"
#>> Replace unsafe characters in the name with underscores
#= Derive `CLIENT` from `$RAW_NAME`
#-
CLIENT="${RAW_NAME//[^0-9a-zA-Z_-]/_}"
#> Truncate the client name to 15 characters
#= Set `CLIENT` to the first 15 characters of `$CLIENT`
#+ Set `CLIENT` to the first 15 characters of `$CLIENT`
CLIENT="${CLIENT:0:15}"
#> Refuse a client name that is already configured
#= Exit with `A client called ${CLIENT} already exists` if `grep` succeeds
if grep -qxF "### BEGIN ${CLIENT}" "${WG_CONF}"; then
  die "A client called ${CLIENT} already exists"
fi
#> Define a function that prints the first unused address
next_free_address() {
  local octet
  #> Scan hosts 2 to 254 for an unassigned address
  #= May print `${SUBNET_PREFIX}.${octet}` in a loop
  #-
  for octet in {2..254}; do
    #> Skip addresses that are already in the config
    #= Skip this round if a line contains `${SUBNET_PREFIX}.${octet}/32` in `${WG_CONF}`
    grep -qF "${SUBNET_PREFIX}.${octet}/32" "${WG_CONF}" && continue
    echo "${SUBNET_PREFIX}.${octet}"
    return 0
  done
  return 1
}
#> Allocate an address or abort if the subnet is full
#= Get the client IP from `next_free_address`, or else exit
CLIENT_IP="$(next_free_address)" || die "No free addresses left in ${SUBNET_PREFIX}.0/24"
#> Generate the client's private key
#= Get a new WireGuard private key
CLIENT_KEY="$(wg genkey)"
#> Derive the client's public key
#= Get `CLIENT_PUB` from `wg pubkey`
CLIENT_PUB="$(wg pubkey <<<"${CLIENT_KEY}")"
#> Generate a pre-shared key
#= Set `CLIENT_PSK` to a new WireGuard pre-shared key
CLIENT_PSK="$(wg genpsk)"
#>> Use systemd-resolved's upstream list when the stub is active
#= Choose `RESOLV_CONF`
if grep -q '^nameserver 127.0.0.53' /etc/resolv.conf; then
  RESOLV_CONF=/run/systemd/resolve/resolv.conf
else
  RESOLV_CONF=/etc/resolv.conf
fi
#> Join the configured name servers with commas
#-
#= Get the client DNS with `paste`
CLIENT_DNS="$(awk '/^nameserver/ {print $2}' "${RESOLV_CONF}" | paste -sd, -)"
#>> Wrap a bare IPv6 endpoint in brackets
#= May set `ENDPOINT` to `[${ENDPOINT}]`
[[ ${ENDPOINT} == *:* && ${ENDPOINT} != \[* ]] && ENDPOINT="[${ENDPOINT}]"
#> Route all traffic through the tunnel by default
#= Default `ALLOWED_IPS` to `0.0.0.0/0,::/0`
ALLOWED_IPS="${ALLOWED_IPS:-0.0.0.0/0,::/0}"
#> Look up the invoking user's home directory
OWNER_HOME="$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)"
#> Name the client profile in that home directory
#= Set `PROFILE` to `${OWNER_HOME}/${WG_IFACE}-client-${CLIENT}.conf`
PROFILE="${OWNER_HOME}/${WG_IFACE}-client-${CLIENT}.conf"
#> Export the client settings
#= Export `CLIENT_IP` and 6 more
export CLIENT_IP CLIENT_KEY CLIENT_PSK CLIENT_DNS ENDPOINT WG_PORT ALLOWED_IPS
#> Render the client profile from its template
#= Write `${PROFILE}`
envsubst <"${SCRIPT_DIR}/templates/client.conf.in" >"${PROFILE}"
#> Append the new peer to the server config
cat >>"${WG_CONF}" <<EOF
### BEGIN ${CLIENT}
[Peer]
PublicKey = ${CLIENT_PUB}
PresharedKey = ${CLIENT_PSK}
AllowedIPs = ${CLIENT_IP}/32
### END ${CLIENT}
EOF
#>> Apply the config without restarting the tunnel
#= Reconfigure the WireGuard interface `${WG_IFACE}`
wg syncconf "${WG_IFACE}" <(wg-quick strip "${WG_IFACE}")
#> Hand the profile to the invoking user
#= Set the owner of `${PROFILE}` to `${SUDO_USER:-root}:`
chown "${SUDO_USER:-root}:" "${PROFILE}"
#> Show the profile as a QR code on terminals
if [[ -t 1 ]] && command -v qrencode &>/dev/null; then
  qrencode -t ansiutf8 -l L <"${PROFILE}"
fi
#> Say where the client profile was saved
#= Print `Client ${CLIENT} added. Its profile is in ${PROFILE}`
echo -e "\n${GREEN}Client ${CLIENT} added.${NC} Its profile is in ${PROFILE}"

#> Collect the client names from the server config
mapfile -t CLIENTS < <(sed -n 's/^### BEGIN //p' "${WG_CONF}" | sort)
#> Exit early when there are no clients
#= Exit if the array `CLIENTS` is empty
((${#CLIENTS[@]})) || { echo "There are no clients yet."; exit 0; }
#> Print a numbered list of clients
#= Rework `${CLIENTS[@]}`
printf '%s\n' "${CLIENTS[@]}" | nl -s ') ' -w 3
#> Keep asking until a valid client number is entered
#= Prompt for input and read a line into `CHOICE` in a loop
#-
until [[ ${CHOICE:-} =~ ^[0-9]+$ ]] && ((CHOICE >= 1 && CHOICE <= ${#CLIENTS[@]})); do
  read -rp "Client to revoke [1-${#CLIENTS[@]}]: " CHOICE
done
#> Look up the chosen client's name
#= Set `CLIENT` to item `CHOICE - 1` of `CLIENTS`
CLIENT="${CLIENTS[CHOICE - 1]}"
#>> Extract the public key from the client's peer block
#= Extract the peer key from `${WG_CONF}`
#-
PEER_KEY="$(sed -n "/^### BEGIN ${CLIENT}\$/,/^### END/p" "${WG_CONF}" | awk '/^PublicKey/ {print $3}')"
#> Remove the peer from the running interface
wg set "${WG_IFACE}" peer "${PEER_KEY}" remove
#>> Delete the client's block from the server config
#-
sed -i "/^### BEGIN ${CLIENT}\$/,/^### END ${CLIENT}\$/d" "${WG_CONF}"
#> Overwrite and delete the client's stored profile
#= Overwrite and then delete `/etc/wireguard/clients/${CLIENT}.conf`
shred -u "/etc/wireguard/clients/${CLIENT}.conf" 2>/dev/null || true
#> Log the revocation to syslog
logger -t wg-peer -p auth.notice "revoked ${CLIENT} (${PEER_KEY}) on ${WG_IFACE}"
#> Compute the timestamp of 90 days ago
CUTOFF="$(date -d '90 days ago' +%s)"
#> Report peers whose last handshake predates the cutoff
#= For each line, may print `${key} last seen $(date -d "@${seen}" +%F)`
while read -r key seen; do
  #> Skip peers that have never connected
  #= Skip this round if `$seen` equals 0
  [[ ${seen} -eq 0 ]] && continue
  #> Print the peer and its last date if stale
  #= May print `${key} last seen $(date -d "@${seen}" +%F)`
  ((seen < CUTOFF)) && printf '%s last seen %s\n' "${key}" "$(date -d "@${seen}" +%F)"
done < <(wg show "${WG_IFACE}" latest-handshakes)
#>> Total the bytes transferred by all peers
#= Pass the output of `wg show` through `awk` and `numfmt`
#-
wg show "${WG_IFACE}" transfer | awk '{sum += $2 + $3} END {print sum + 0}' | numfmt --to=iec
#> Count the configured peers
#= Get the peer count from `${WG_CONF}`
#+ Get the number of lines in `${WG_CONF}` that start with `[Peer]`
PEER_COUNT="$(grep -c '^\[Peer\]' "${WG_CONF}" || true)"

#> Ask for confirmation before uninstalling
read -rp "Remove WireGuard and all ${PEER_COUNT} client keys? [y/N] " REPLY
#> Exit unless the answer is yes
#= Exit, depending on `$REPLY`
#-
[[ ${REPLY,,} =~ ^y(es)?$ ]] || exit 0
#> Archive the WireGuard configuration in `/root`
#= Create the tar archive `/root/wireguard-backup-$(date +%F).tar.gz` from `wireguard` in `/etc`
tar -C /etc -czf "/root/wireguard-backup-$(date +%F).tar.gz" wireguard
#> Stop and disable the tunnel, ignoring failures
#= Disable and stop `wg-quick@${WG_IFACE}.service`
systemctl disable --now "wg-quick@${WG_IFACE}.service" 2>/dev/null || true
#> Delete the interface if it still exists
#= Delete interface `${WG_IFACE}` if interface `${WG_IFACE}` exists
ip link show "${WG_IFACE}" &>/dev/null && ip link delete dev "${WG_IFACE}"
#>> Delete every NAT rule that mentions the VPN subnet
iptables -t nat -S POSTROUTING | grep -F "${SUBNET_PREFIX}.0/24" | sed 's/^-A/-D/' | xargs -r -L1 iptables -t nat
#> Purge the WireGuard and qrencode packages
#= Purge the packages `wireguard`, `wireguard-tools` and `qrencode`
apt-get purge -y --auto-remove wireguard wireguard-tools qrencode
#> Delete the WireGuard configuration, sysctl file and peer command
#= Delete `/etc/wireguard` and 2 more
rm -rf /etc/wireguard /etc/sysctl.d/70-wireguard.conf /usr/local/sbin/wg-peer
