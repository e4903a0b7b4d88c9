#!/usr/bin/env bash
#> Fail on unset variables and broken pipelines
set -uo pipefail

#> Get the program's name
progname=${0##*/}
#> Default to the system libvirt connection
export LIBVIRT_DEFAULT_URI=${LIBVIRT_DEFAULT_URI:-qemu:///system}
#> Choose the directory for lab disks
pool_dir=${LAB_POOL_DIR:-/var/lib/libvirt/images/lab}
#> Keep base images under the pool directory
base_dir=$pool_dir/base
#> Set the path of the lab's SSH key
ssh_key=$HOME/.ssh/id_ed25519_lab
#> Set the default CPUs, memory and disk size
vcpus=2 memory_mb=2048 disk_gb=20
#> Name the lab network
net_name=labnet
#> Use the lab key and skip SSH host key checks
ssh_opts=(-i "$ssh_key" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR)
#> Map each distribution to its cloud image URL
declare -A image_urls=(
	[noble]=https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img
	[bookworm]=https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-generic-amd64.qcow2
)

#> Load the user's `.labrc` if readable
[[ -r ~/.labrc ]] && source ~/.labrc

#> Print a progress message
msg() { printf '\e[1m:: %s\e[0m\n' "$*"; }
#> Print an error and exit
croak() { printf '%s: %s\n' "$progname" "$*" >&2; exit 1; }

#> Check whether a VM is defined
vm_exists() {
	virsh dominfo "$1" &>/dev/null
}

#>> Derive a stable MAC address from the VM's name
vm_mac() {
	printf '%s' "$1" | md5sum | sed -E 's/^(..)(..)(..).*/52:54:00:\1:\2:\3/'
}

#> Print a VM's IPv4 address from its lease
vm_ip() {
	#>> Pick out the IPv4 address without its prefix length
	virsh -q domifaddr "$1" --source lease | awk '$3 == "ipv4" { sub(/\/.*/, "", $4); print $4; exit }'
}

#> Check that the host can run lab machines
check_host() {
	#> Require hardware virtualization
	grep -Eq '\b(vmx|svm)\b' /proc/cpuinfo || croak "this CPU does not offer hardware virtualization"
	#> Load the KVM module if `/dev/kvm` is missing
	[[ -c /dev/kvm ]] || sudo modprobe -a kvm "kvm_$(grep -qw vmx /proc/cpuinfo && echo intel || echo amd)"
	#> Require membership of the `libvirt` group
	if ! id -nG | grep -qw libvirt; then
		#> Explain how to join the group
		croak "add yourself to the libvirt group: sudo usermod -aG libvirt $USER"
	fi
	#> Start `libvirtd` unless it is running
	systemctl is-active --quiet libvirtd || sudo systemctl start libvirtd
	#> Generate the lab SSH key if it is missing
	[[ -f $ssh_key ]] || ssh-keygen -q -t ed25519 -N '' -C "lab@$(hostname)" -f "$ssh_key"
	#> Create the image directories, owned by this user
	sudo install -d -o "$USER" -g libvirt -m 2775 "$pool_dir" "$base_dir"
}

#> Define and start the lab network if missing
ensure_network() {
	#> Return if the network already exists
	virsh net-list --all --name | grep -qx "$net_name" && return
	#> Announce the new network
	msg "Defining the NAT network $net_name on 192.168.150.0/24"
	#> Define a NAT network with DHCP
	virsh net-define /dev/stdin <<-XML
		<network><name>$net_name</name><forward mode='nat'/>
		<ip address='192.168.150.1' prefix='24'><dhcp><range start='192.168.150.10' end='192.168.150.200'/></dhcp></ip>
		</network>
	XML
	#> Start the network now and at boot
	virsh net-start "$net_name" && virsh net-autostart "$net_name"
}

#> Download and customize a base image unless cached
fetch_base() {
	#> Look up the distribution's image URL
	local url=${image_urls[$1]:-}
	#> Stop on an unknown distribution
	[[ $url ]] || croak "unknown distribution '$1' (choose from: ${!image_urls[*]})"
	#> Set the path of the base image
	base_image=$base_dir/$1.qcow2
	#> Return if the base image is already there
	[[ -s $base_image ]] && return
	#> Download the image over four connections
	aria2c --continue -x4 --dir "$base_dir" --out "$1.download" "$url" || croak "download of $url failed"
	#> Add the guest agent and set the time zone in the image
	virt-customize -a "$base_dir/$1.download" --install qemu-guest-agent --timezone UTC --truncate /etc/machine-id
	#> Move the finished image into place
	mv -- "$base_dir/$1.download" "$base_image"
	#> Make the base image read-only
	chmod a-w "$base_image"
}

#> Build a VM's cloud-init seed image
make_seed() {
	local name=$1 tmp
	#> Create a temporary directory or return
	tmp=$(mktemp -d) || return
	#> Write user data with the `lab` user and its key
	cat >"$tmp/user-data" <<-YAML
		#cloud-config
		users: [{name: lab, sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: ["$(<"$ssh_key.pub")"]}]
	YAML
	#> Write the instance ID and host name
	printf 'instance-id: %s\nlocal-hostname: %s\n' "$(uuidgen)" "$name" >"$tmp/meta-data"
	#> Build the seed ISO with whichever tool is available
	if command -v cloud-localds >/dev/null; then
		#> Build the seed with `cloud-localds`
		cloud-localds "$pool_dir/$name-seed.iso" "$tmp/user-data" "$tmp/meta-data"
	else
		#> Pack the files into an ISO labelled `cidata`
		genisoimage -quiet -output "$pool_dir/$name-seed.iso" -volid cidata -joliet -rock "$tmp"/{user,meta}-data
	fi
	#> Delete the temporary directory
	rm -r "$tmp"
}

#> Wait for a VM to accept SSH connections
await_ssh() {
	#> Set a deadline three minutes from now
	local until=$((SECONDS + 180))
	while ((SECONDS < until)); do
		#> Look up the VM's address
		addr=$(vm_ip "$1")
		#> Return once an SSH login works
		[[ $addr ]] && ssh "${ssh_opts[@]}" -o ConnectTimeout=3 "lab@$addr" true 2>/dev/null && return
		sleep 3
	done
	#> Give up and suggest the console
	croak "$1 did not answer on SSH; look at it with: virsh console $1"
}

#> Create and boot a new VM
do_create() {
	#> Take the VM's name and distribution
	local name=${1:?name required} distro=${2:-noble}
	#> Stop if the VM already exists
	vm_exists "$name" && croak "a machine called $name already exists"
	#> Get the available memory in megabytes
	avail_mb=$(awk '/MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
	#> Stop if there is not enough memory
	((memory_mb < avail_mb)) || croak "asked for $memory_mb MB but only $avail_mb MB are available"
	#> Make sure the lab network exists
	ensure_network
	#> Fetch the distribution's base image
	fetch_base "$distro"
	#>> Create a disk backed by the base image
	qemu-img create -q -f qcow2 -F qcow2 -b "$base_image" "$pool_dir/$name.qcow2" "${disk_gb}G"
	#> Build the VM's seed image
	make_seed "$name"
	#> Define and boot the VM without a display
	virt-install --name "$name" --vcpus "$vcpus" --memory "$memory_mb" --import --osinfo detect=on,require=off \
		--disk "$pool_dir/$name.qcow2,bus=virtio" --disk "$pool_dir/$name-seed.iso,device=cdrom" \
		--network "network=$net_name,mac=$(vm_mac "$name")" --graphics none --noautoconsole
	#> Wait for SSH on the new VM
	await_ssh "$name"
	#> Wait for cloud-init to finish in the guest
	ssh "${ssh_opts[@]}" "lab@$addr" 'cloud-init status --wait >/dev/null'
	#> Add the VM to `/etc/hosts`
	printf '%s\t%s.lab\n' "$addr" "$name" | sudo tee -a /etc/hosts >/dev/null
	#> Say how to connect to the VM
	msg "$name is ready at $addr; connect with: $progname ssh $name"
}

#> Shut a VM down, forcing it off after a minute
do_halt() {
	#> Ask the VM to shut down
	virsh -q shutdown "$1" --mode agent,acpi
	#> Poll until the VM is off
	for _ in {1..30}; do
		#> Return once the VM is shut off
		[[ $(virsh domstate "$1") == 'shut off' ]] && return
		sleep 2
	done
	#> Force the VM off
	virsh -q destroy "$1"
}

#> Delete the named VMs and their disks
do_remove() {
	for name; do
		#> Skip machines that do not exist
		vm_exists "$name" || { msg "no machine called $name, skipping"; continue; }
		#> Force the VM off, hiding errors
		virsh -q destroy "$name" 2>/dev/null
		#> Delete the VM's definition, NVRAM and snapshot metadata
		virsh -q undefine "$name" --nvram --snapshots-metadata
		#> Delete the VM's disk and seed image
		rm -f -- "$pool_dir/$name.qcow2" "$pool_dir/$name-seed.iso"
		#> Remove the VM from `/etc/hosts`
		sudo sed -i "/[[:space:]]$name\.lab\$/d" /etc/hosts
		#> Forget the VM's SSH host key
		ssh-keygen -R "$name.lab" &>/dev/null
	done
}

#> Export a VM as a Vagrant box
do_box() {
	#> Choose the output file for the box
	local out=${2:-$PWD/$1-$(date +%Y.%m.%d).box}
	#> Shut the VM down
	do_halt "$1"
	#> Create a work directory in the pool
	work=$(mktemp -d -p "$pool_dir")
	#> Flatten the VM's disk into a standalone image
	sudo qemu-img convert -O qcow2 "$pool_dir/$1.qcow2" "$work/box.img"
	#>> Strip machine-specific data, keeping users' SSH directories
	sudo virt-sysprep -a "$work/box.img" --operations defaults,-ssh-userdir
	#> Release the image's unused space
	sudo virt-sparsify --in-place "$work/box.img"
	#> Write the box metadata
	echo "{\"provider\": \"libvirt\", \"format\": \"qcow2\", \"virtual_size\": $disk_gb}" >"$work/metadata.json"
	#> Pack and compress the box
	tar -C "$work" --sparse -cf - metadata.json box.img | pigz -9 >"$out"
	#> Delete the work directory
	sudo rm -rf "$work"
	#> Report the box's path and checksum
	msg "Wrote $out (sha256 $(sha256sum <"$out" | cut -c1-16)...)"
}

#>> Delete base images that no disk uses
do_gc() {
	#> Collect the backing files of all lab disks
	in_use=$(for d in "$pool_dir"/*.qcow2; do qemu-img info -U --output=json "$d" | jq -r '."backing-filename" // empty'; done)
	for img in "$base_dir"/*.qcow2; do
		#> Delete the base image unless it is in use
		grep -qxF "$img" <<<"$in_use" || rm -vf "$img"
	done
}

#> Normalize the options with `getopt`
parsed=$(getopt -n "$progname" -o +c:m:d: -l cpus:,memory:,disk: -- "$@") || exit 2
#> Replace the arguments with the parsed ones
eval set -- "$parsed"
#> Read the CPU, memory and disk options
while [[ $1 != -- ]]; do
	case $1 in
	-c | --cpus) vcpus=$2 ;;
	-m | --memory)
		#> Convert the memory size to megabytes
		memory_mb=$(($(numfmt --from=iec "$2") / 1024 / 1024))
		;;
	-d | --disk) disk_gb=${2%[Gg]} ;;
	esac
	#> Move past the option and its value
	shift 2
done
#> Take the verb, defaulting to `ls`
verb=${2:-ls}
#> Drop the separator and the verb
shift $(($# > 1 ? 2 : 1))

#> Check the host
check_host
#> Run the requested verb
case $verb in
create) do_create "$@" ;;
halt) do_halt "$1" ;;
rm) do_remove "$@" ;;
box) do_box "$@" ;;
gc) do_gc ;;
ls)
	#> Print the table heading
	printf '%-20s %-10s %s\n' NAME STATE ADDRESS
	#> List every VM with its state and address
	virsh list --all --name | sed '/^$/d' | while read -r vm; do
		#> Print the VM's row
		printf '%-20s %-10s %s\n' "$vm" "$(virsh domstate "$vm")" "$(vm_ip "$vm" 2>/dev/null)"
	done
	;;
ssh)
	#> Connect to the VM over SSH
	exec ssh "${ssh_opts[@]}" "lab@$(vm_ip "$1")" "${@:2}"
	;;
push)
	#> Copy the files to the VM's home directory
	scp -r "${ssh_opts[@]}" "${@:2}" "lab@$(vm_ip "$1"):"
	;;
snap)
	#> Snapshot the VM, named by time by default
	virsh snapshot-create-as "$1" "${2:-snap-$(date +%s)}" --atomic
	;;
revert)
	#> Revert the VM to its current snapshot and run it
	virsh snapshot-revert "$1" --current --running
	;;
grow)
	#> Resize the VM's disk
	virsh blockresize "$1" vda "${disk_gb}G"
	#> Grow the guest's partition and filesystem
	ssh "${ssh_opts[@]}" "lab@$(vm_ip "$1")" 'sudo growpart /dev/vda 1 && sudo resize2fs /dev/vda1'
	;;
*)
	#> Reject the unknown verb
	croak "unknown verb '$verb'"
	;;
esac
