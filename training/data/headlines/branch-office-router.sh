#!/bin/sh
#> Name the service and describe it
#= Set `NAME` and `DESC`
NAME=officegw DESC="branch office gateway"
#> Set the path to `iptables`, waiting for its lock
IPT="/sbin/iptables -w"
#> Default the WAN interface to `eth0`
#= Default `WAN_IF` to `eth0`
WAN_IF=${WAN_IF:-eth0}
#> Default the backup interface to `wwan0`
#= Default `BACKUP_IF` to `wwan0`
BACKUP_IF=${BACKUP_IF:-wwan0}
#> Name the LAN bridge
LAN_BR=br-lan
#> List the ports of the LAN bridge
#= Set `LAN_PORTS` to `eth1 eth2 eth3`
LAN_PORTS="eth1 eth2 eth3"
#> Set the LAN's address range
#= Set `LAN_NET` to `192.168.40.0/24`
LAN_NET=192.168.40.0/24
#> Keep runtime files under `/var/run`
#= Set `RUNDIR` to `/var/run/$NAME`
RUNDIR=/var/run/$NAME
#> Set the blocklist's download address
#= Set the blocklist URL to a URL on `lists.example.com`
BLOCKLIST_URL="https://lists.example.com/firewall/v2/drop-networks.txt"
#> Exit quietly if `dnsmasq` is not installed
#= Exit unless `/usr/sbin/dnsmasq` is executable
[ -x /usr/sbin/dnsmasq ] || exit 0
#> Load the service defaults if present
#= Load `/etc/default/$NAME` if it is readable
[ -r /etc/default/$NAME ] && . /etc/default/$NAME
#> Load the LSB init helpers
. /lib/lsb/init-functions

#>> Print an interface's first IPv4 address
if_addr() {
	#-
	ip -4 -o addr show dev "$1" | awk '{ split($4, a, "/"); print a[1]; exit }'
}

#>> Print an interface's default gateway
if_gw() {
	ip route show default dev "$1" | sed -n 's/.*via \([0-9.]*\).*/\1/p' | head -1
}

#> Load the kernel modules and tune the network stack
#= Define `kernel_setup` to write `ip_forward` and more; may load the kernel module `$mod` and change the offload features of `$WAN_IF`
#-
kernel_setup() {
	#> Load the VLAN, connection tracking and shaping modules
	for mod in 8021q nf_conntrack nf_nat_ftp sch_htb sch_fq_codel; do
		#> Load the module, warning if that fails
		modprobe -q $mod || log_warning_msg "kernel module $mod is not available"
	done
	#> Turn on IPv4 forwarding
	#= Write `1` to `/proc/sys/net/ipv4/ip_forward`
	echo 1 > /proc/sys/net/ipv4/ip_forward
	#> Set loose reverse-path filtering on every interface
	#= Write `2` to `$f` for each `f`
	for f in /proc/sys/net/ipv4/conf/*/rp_filter; do echo 2 > $f; done
	#> Set the connection tracking limit and enable SYN cookies
	sysctl -q -w net.netfilter.nf_conntrack_max=131072 net.ipv4.tcp_syncookies=1
	#> Turn off offloading on the WAN interface
	ethtool -K $WAN_IF gro off gso off tso off 2>/dev/null
}

#> Bring up the LAN bridge and guest VLAN
links_up() {
	#> Create the LAN bridge unless it exists
	#= Run `ip link add name` unless `/sys/class/net/$LAN_BR` exists
	[ -d /sys/class/net/$LAN_BR ] || ip link add name $LAN_BR type bridge stp_state 1
	#> Attach each LAN port to the bridge
	#= For each port, remove all addresses from interface `$port` and more
	for port in $LAN_PORTS; do
		#> Remove all addresses from the port
		#= Remove all addresses from interface `$port`
		ip addr flush dev $port
		#> Add the port to the bridge and bring it up
		ip link set dev $port master $LAN_BR up
	done
	#> Give the bridge its address
	#= Run `ip addr replace` with `192.168.40.1/24`
	ip addr replace 192.168.40.1/24 broadcast + dev $LAN_BR
	#> Bring the bridge up
	ip link set $LAN_BR up
	#> Create the guest VLAN on the bridge
	ip link add link $LAN_BR name guest0 type vlan id ${GUEST_VLAN:-30}
	#> Give the guest interface its address and bring it up
	ifconfig guest0 192.168.30.1 netmask 255.255.255.0 up
	#> Request a DHCP lease for the WAN, failing without one
	#-
	if ! dhclient -1 -pf $RUNDIR/dhclient.pid -lf /var/lib/dhcp/$WAN_IF.leases $WAN_IF; then
		#> Report that no lease was offered
		log_failure_msg "no DHCP lease was offered on $WAN_IF, check the modem"
		return 1
	fi
	#> Announce the bridge's address to the LAN
	#= Run `arping`
	arping -q -U -c 3 -I $LAN_BR 192.168.40.1
}

#> Rebuild the firewall rules
firewall() {
	#> Clear the rules and custom chains in each table
	#= Loop over `filter`, `nat` and `mangle`, with each in `t`
	for t in filter nat mangle; do
		$IPT -t $t -F; $IPT -t $t -X
	done
	#> Drop incoming traffic by default
	$IPT -P INPUT DROP
	#> Drop forwarded traffic by default
	$IPT -P FORWARD DROP
	#> Accept loopback traffic
	$IPT -A INPUT -i lo -j ACCEPT
	#> Accept incoming traffic for established connections
	$IPT -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
	#> Forward traffic for established connections
	$IPT -A FORWARD -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
	#> Drop WAN traffic from blocklisted networks
	$IPT -A INPUT -i $WAN_IF -m set --match-set blocklist src -j DROP
	#> Allow SSH from the LAN
	$IPT -A INPUT -i $LAN_BR -s $LAN_NET -p tcp --dport 22 -j ACCEPT
	#> Allow DNS, DHCP and NTP except from the WAN
	$IPT -A INPUT ! -i $WAN_IF -p udp -m multiport --dports 53,67,123 -j ACCEPT
	#> Accept up to five pings a second
	$IPT -A INPUT -p icmp --icmp-type echo-request -m limit --limit 5/second -j ACCEPT
	#> Keep guests out of the LAN
	$IPT -A FORWARD -i guest0 -d $LAN_NET -j REJECT --reject-with icmp-net-prohibited
	#> Allow and masquerade outbound traffic on both uplinks
	for up in $WAN_IF $BACKUP_IF; do
		$IPT -A FORWARD -o $up -j ACCEPT
		#> Masquerade traffic leaving through the uplink
		$IPT -t nat -A POSTROUTING -o $up -j MASQUERADE
	done
	#>> Clamp the TCP segment size to the path MTU
	$IPT -t mangle -A FORWARD -p tcp --tcp-flags SYN,RST SYN -j TCPMSS --clamp-mss-to-pmtu
	#> Set up each port forward listed in the config
	#= For each line, append a firewall rule to chain `FORWARD` that accepts `$proto` packets to port `${dest#*:}` of `${dest%:*}`, if `$IPT` is `/sbin/iptables -w`, among other things
	sed -e 's/#.*//' -e '/^[ 	]*$/d' /etc/$NAME/forwards | while read proto ext dest; do
		#> Redirect the external port to its destination
		$IPT -t nat -A PREROUTING -i $WAN_IF -p $proto --dport $ext -j DNAT --to-destination $dest
		#> Let the redirected traffic through
		$IPT -A FORWARD -p $proto -d ${dest%:*} --dport ${dest#*:} -j ACCEPT
	done
	#> Log the remaining incoming packets at a limited rate
	$IPT -A INPUT -m limit --limit 3/min -j LOG --log-prefix "$NAME drop: " --log-level info
	#> Drop all forwarded IPv6 traffic by default
	#= Set the default action of IPv6 firewall chain `FORWARD` to `DROP`
	ip6tables -P FORWARD DROP
	#> Save the rules to `rules.v4`
	iptables-save > /etc/iptables/rules.v4
}

#> Download the blocklist and swap it in
#= Define `blocklist` to download `drop-networks.txt` from `lists.example.com`
blocklist() {
	#> Create the `blocklist` set if it is missing
	#= Create the IP set `blocklist`
	ipset -exist create blocklist hash:net maxelem 65536
	#> Download the blocklist, or keep the old one
	#= Download the blocklist URL, or else return
	wget -q -T 30 -t 2 -O $RUNDIR/drop.txt "$BLOCKLIST_URL" || return 0
	#> Prepare an empty staging set
	#= Run `ipset flush staging` and more
	ipset -exist create staging hash:net maxelem 65536 && ipset flush staging
	#>> Load the listed networks into the staging set
	#= Take only the matches of `^[0-9]+(\.[0-9]+){3}/[0-9]+` in `drop.txt`, add `"add staging "` to the start of each line, then restore IP sets from standard input
	egrep -o '^[0-9]+(\.[0-9]+){3}/[0-9]+' $RUNDIR/drop.txt | sed 's/^/add staging /' | ipset -exist restore
	#>> Swap in the new blocklist and destroy the old one
	#= Swap the contents of IP sets `staging` and `blocklist`; on success, delete IP set `staging`
	ipset swap staging blocklist && ipset destroy staging
}

#> Limit the upload rate on the WAN
shaper() {
	#> Use 95% of the uplink's speed
	#= Set `rate` to the expression `${UPLINK_KBIT:-20000} \* 95 / 100`
	rate=`expr ${UPLINK_KBIT:-20000} \* 95 / 100`
	#> Remove any existing traffic shaping
	tc qdisc del dev $WAN_IF root 2>/dev/null || :
	#> Add an HTB queue to the WAN interface
	tc qdisc add dev $WAN_IF root handle 1: htb default 20
	#> Cap the default class at the computed rate
	tc class add dev $WAN_IF parent 1: classid 1:20 htb rate ${rate}kbit burst 15k
	#> Use `fq_codel` for the default class
	tc qdisc add dev $WAN_IF parent 1:20 handle 20: fq_codel
}

#> Configure and start `dnsmasq`
#= Define `dhcp_start` to start the daemon `/usr/sbin/dnsmasq` and more
dhcp_start() {
	#> Write the DHCP ranges and local domain
	#= Write `dnsmasq.conf`
	cat > $RUNDIR/dnsmasq.conf <<-END
	domain=branch.example.com
	dhcp-range=192.168.40.100,192.168.40.220,12h
	dhcp-range=192.168.30.20,192.168.30.250,1h
	END
	#>> Turn `/etc/ethers` entries into static leases
	#= Append to `dnsmasq.conf`
	#-
	awk '/^[0-9a-fA-F]/ { print "dhcp-host=" tolower($1) "," $2 }' /etc/ethers >> $RUNDIR/dnsmasq.conf
	#> Fail if the generated config is invalid
	#= Run `dnsmasq`, or else return with status 1
	dnsmasq --test -C $RUNDIR/dnsmasq.conf 2>/dev/null || return 1
	#> Start `dnsmasq` as a daemon
	start-stop-daemon --start --quiet --oknodo --pidfile $RUNDIR/dnsmasq.pid --exec /usr/sbin/dnsmasq -- -C $RUNDIR/dnsmasq.conf -x $RUNDIR/dnsmasq.pid
}

#>> Route through the backup link while the WAN is down
#= Define `failover`, which may write `/var/run/officegw/active` and update DNS records
failover() {
	#>> Measure the packet loss over the WAN
	#= Get `loss` from `ping`
	#-
	loss=`ping -n -q -c 5 -W 2 -I $WAN_IF probe.example.com | sed -n 's/.* \([0-9]*\)% packet loss.*/\1/p'`
	#> Prefer the backup link at 60% loss or more
	#= Set `want`, depending on `$loss`
	if [ "${loss:-100}" -ge 60 ]; then want=$BACKUP_IF; else want=$WAN_IF; fi
	#> Return if that link is already active
	#= Return successfully if `$want` is the output of `cat $RUNDIR/active 2>/dev/null`
	[ "$want" = "`cat $RUNDIR/active 2>/dev/null`" ] && return 0
	#> Log the switch to syslog
	logger -s -t $NAME "packet loss on $WAN_IF is ${loss:-100}%, routing through $want"
	#> Point the default route at the chosen link
	ip route replace default via `if_gw $want` dev $want metric 1
	#> Flush the connection tracking table
	#= Forget all tracked network connections
	conntrack -F >/dev/null 2>&1
	#> Record the active link
	#= Write `$want` to `$RUNDIR/active`
	echo $want > $RUNDIR/active
	#> Update dynamic DNS with the link's address
	#= Call `ddns`, which may update DNS records
	ddns "`if_addr $want`"
}

#>> Update the gateway's DNS record if its address changed
ddns() {
	#> Look up the currently published address
	#= Pick `published` from `dig`
	published=`dig +short +time=3 @ns1.example.com gw.branch.example.com A | tail -1`
	#> Return if the record is already right
	#= Return successfully if `$published` is `$1`
	test "x$published" = "x$1" && return 0
	#> Replace the gateway's A record
	nsupdate -k /etc/$NAME/ddns.key <<-END
	server ns1.example.com
	update delete gw.branch.example.com A
	update add gw.branch.example.com 120 A $1
	send
	END
}

#> Carry out the requested service action
case "$1" in
  start)
	#> Announce that the service is starting
	#= Begin the status line `Starting $DESC` for `$NAME`
	log_daemon_msg "Starting $DESC" "$NAME"
	#> Create the runtime directory
	#= Create directory `$RUNDIR` with mode 755
	mkdir -p -m 755 $RUNDIR
	#> Set up the links, firewall, shaping and DHCP in turn
	kernel_setup; links_up && blocklist && firewall && shaper && dhcp_start
	#> Report whether the start succeeded
	log_end_msg $?
	;;
  stop)
	#> Stop `dnsmasq`, killing it after 10 seconds
	#= Stop the daemon with PID file `dnsmasq.pid`
	start-stop-daemon --stop --quiet --retry TERM/10/KILL/5 --pidfile $RUNDIR/dnsmasq.pid
	#> Release the WAN's DHCP lease
	dhclient -r -pf $RUNDIR/dhclient.pid $WAN_IF
	#> Delete the guest VLAN and the LAN bridge
	ip link delete guest0; ip link delete $LAN_BR type bridge
	#> Remove the PID files and the active link record
	rm -f $RUNDIR/*.pid $RUNDIR/active
	;;
  restart|force-reload)
	#> Stop the service, pause and start it again
	#= Run `$0 stop`
	$0 stop; sleep 2; $0 start
	;;
  reload)
	#> Send `dnsmasq` a hangup signal if its PID is recorded
	test -s $RUNDIR/dnsmasq.pid && kill -HUP `cat $RUNDIR/dnsmasq.pid`
	;;
  check)
	failover
	;;
  wake)
	#> Look up the host's MAC address in `/etc/ethers`
	#= Extract `mac` from `/etc/ethers`
	mac=`grep -iw "$2" /etc/ethers | cut -f1 -d' '`
	#> Send a wake-on-LAN packet to the host
	#= Run `etherwake` with `${mac:?no such host in /etc/ethers}`
	etherwake -i $LAN_BR "${mac:?no such host in /etc/ethers}"
	;;
  capture)
	#> Capture a minute of non-SSH traffic on the WAN
	timeout 60 tcpdump -n -i $WAN_IF -s 256 -w /var/tmp/wan-`date +%H%M%S`.pcap 'not port 22'
	;;
  status)
	#> Show the WAN's address and gateway
	#= Print ``uplink $WAN_IF: address `if_addr $WAN_IF`, gateway…``
	echo "uplink $WAN_IF: address `if_addr $WAN_IF`, gateway `if_gw $WAN_IF`"
	#> Show how many DHCP leases there are
	#= Print ``DHCP leases handed out: `wc -l…``
	echo "DHCP leases handed out: `wc -l < /var/lib/misc/dnsmasq.leases`"
	#> List the local addresses of listening sockets
	#= Extract text from the listening TCP and UDP sockets
	#-
	netstat -lntu | awk 'NR > 2 { print $1, $4 }' | sort -u
	#> Exit with the status of `dnsmasq`
	status_of_proc -p $RUNDIR/dnsmasq.pid /usr/sbin/dnsmasq dnsmasq && exit 0 || exit $?
	;;
  *)
	#> Print the usage line to stderr
	#= Print the usage
	echo "Usage: /etc/init.d/$NAME {start|stop|restart|reload|check|wake|capture|status}" >&2
	exit 3
	;;
esac
