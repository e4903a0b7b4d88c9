#!/usr/bin/env bash
#> Fail on unset variables and broken pipelines
#+ Treat unset variables as errors and fail a pipeline if any of its commands fails
set -uo pipefail

#> Get the program's name
#+ Set `progname` to the script's file name
progname=${0##*/}
#> Default to the system libvirt connection
#= Default `LIBVIRT_DEFAULT_URI` to `qemu:///system`
export LIBVIRT_DEFAULT_URI=${LIBVIRT_DEFAULT_URI:-qemu:///system}
#> Choose the directory for lab disks
#= Take the pool directory from `$LAB_POOL_DIR` or a default
pool_dir=${LAB_POOL_DIR:-/var/lib/libvirt/images/lab}
#> Keep base images under the pool directory
#= Set the base directory to `$pool_dir/base`
base_dir=$pool_dir/base
#> Set the path of the lab's SSH key
#= Set `ssh_key` to `$HOME/.ssh/id_ed25519_lab`
ssh_key=$HOME/.ssh/id_ed25519_lab
#> Set the default CPUs, memory and disk size
#= Set `vcpus`, `memory_mb` and `disk_gb`
vcpus=2 memory_mb=2048 disk_gb=20
#> Name the lab network
#= Set `net_name` to `labnet`
net_name=labnet
#> Use the lab key and skip SSH host key checks
#= Set the SSH options
ssh_opts=(-i "$ssh_key" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR)
#> Map each distribution to its cloud image URL
#= Set the image urls
declare -A image_urls=(
	[noble]=https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img
	[bookworm]=https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-generic-amd64.qcow2
)

#> Load the user's `.labrc` if readable
#= Load `~/.labrc` if it is readable
[[ -r ~/.labrc ]] && source ~/.labrc

#> Print a progress message
msg() { printf '\e[1m:: %s\e[0m\n' "$*"; }
#> Print an error and exit
croak() { printf '%s: %s\n' "$progname" "$*" >&2; exit 1; }

#> Check whether a VM is defined
#= Define `vm_exists` to print the details of virtual machine `$1`, discarding all output
vm_exists() {
	virsh dominfo "$1" &>/dev/null
}

#>> Derive a stable MAC address from the VM's name
vm_mac() {
	#-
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
	#= Exit with an error unless a line matches `\b(vmx|svm)\b` in `/proc/cpuinfo`
	grep -Eq '\b(vmx|svm)\b' /proc/cpuinfo || croak "this CPU does not offer hardware virtualization"
	#> Load the KVM module if `/dev/kvm` is missing
	[[ -c /dev/kvm ]] || sudo modprobe -a kvm "kvm_$(grep -qw vmx /proc/cpuinfo && echo intel || echo amd)"
	#> Require membership of the `libvirt` group
	#= Exit with an error if `id` does not show `libvirt`
	if ! id -nG | grep -qw libvirt; then
		#> Explain how to join the group
		#= Exit with `add yourself to the libvirt group…`
		croak "add yourself to the libvirt group: sudo usermod -aG libvirt $USER"
	fi
	#> Start `libvirtd` unless it is running
	#= Start service `libvirtd` if it is not active
	systemctl is-active --quiet libvirtd || sudo systemctl start libvirtd
	#> Generate the lab SSH key if it is missing
	[[ -f $ssh_key ]] || ssh-keygen -q -t ed25519 -N '' -C "lab@$(hostname)" -f "$ssh_key"
	#> Create the image directories, owned by this user
	#= Create directories `$pool_dir` and `$base_dir` with mode 2775
	sudo install -d -o "$USER" -g libvirt -m 2775 "$pool_dir" "$base_dir"
}

#> Define and start the lab network if missing
ensure_network() {
	#> Return if the network already exists
	#= Return if `virsh net-list` shows a match of `$net_name`
	virsh net-list --all --name | grep -qx "$net_name" && return
	#> Announce the new network
	#= Print `Defining the NAT network $net_name on 192.168.150.0/24`
	msg "Defining the NAT network $net_name on 192.168.150.0/24"
	#> Define a NAT network with DHCP
	#= Run `virsh net-define`, with input from the here-document
	virsh net-define /dev/stdin <<-XML
		<network><name>$net_name</name><forward mode='nat'/>
		<ip address='192.168.150.1' prefix='24'><dhcp><range start='192.168.150.10' end='192.168.150.200'/></dhcp></ip>
		</network>
	XML
	#> Start the network now and at boot
	#= Run `virsh net-start` and `virsh net-autostart`
	virsh net-start "$net_name" && virsh net-autostart "$net_name"
}

#> Download and customize a base image unless cached
fetch_base() {
	#> Look up the distribution's image URL
	#= Set the URL
	local url=${image_urls[$1]:-}
	#> Stop on an unknown distribution
	#= Exit with an error if no URL is set
	[[ $url ]] || croak "unknown distribution '$1' (choose from: ${!image_urls[*]})"
	#> Set the path of the base image
	#= Set `base_image` to `$base_dir/$1.qcow2`
	base_image=$base_dir/$1.qcow2
	#> Return if the base image is already there
	#= Return if `$base_image` exists and is not empty
	[[ -s $base_image ]] && return
	#> Download the image over four connections
	#= Download `$url` as `$1.download`, or else exit with an error
	aria2c --continue -x4 --dir "$base_dir" --out "$1.download" "$url" || croak "download of $url failed"
	#> Add the guest agent and set the time zone in the image
	virt-customize -a "$base_dir/$1.download" --install qemu-guest-agent --timezone UTC --truncate /etc/machine-id
	#> Move the finished image into place
	#= Move `$1.download` to `$base_image`
	mv -- "$base_dir/$1.download" "$base_image"
	#> Make the base image read-only
	#= Remove write permission for everyone from the base image
	chmod a-w "$base_image"
}

#> Build a VM's cloud-init seed image
#= Define `make_seed` to make the seed; may delete files
make_seed() {
	local name=$1 tmp
	#> Create a temporary directory or return
	#= Create a temporary directory, or else return
	tmp=$(mktemp -d) || return
	#> Write user data with the `lab` user and its key
	#= Write `$tmp/user-data`
	cat >"$tmp/user-data" <<-YAML
		#cloud-config
		users: [{name: lab, sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: ["$(<"$ssh_key.pub")"]}]
	YAML
	#> Write the instance ID and host name
	#= Write `$tmp/meta-data`
	printf 'instance-id: %s\nlocal-hostname: %s\n' "$(uuidgen)" "$name" >"$tmp/meta-data"
	#> Build the seed ISO with whichever tool is available
	#= Run `cloud-localds` or `genisoimage`
	#-
	if command -v cloud-localds >/dev/null; then
		#> Build the seed with `cloud-localds`
		#= Run `cloud-localds`
		cloud-localds "$pool_dir/$name-seed.iso" "$tmp/user-data" "$tmp/meta-data"
	else
		#> Pack the files into an ISO labelled `cidata`
		#= Make the ISO image `$name-seed.iso` from `$tmp/user-data` and `$tmp/meta-data`
		genisoimage -quiet -output "$pool_dir/$name-seed.iso" -volid cidata -joliet -rock "$tmp"/{user,meta}-data
	fi
	#> Delete the temporary directory
	#= Delete `$tmp` recursively
	rm -r "$tmp"
}

#> Wait for a VM to accept SSH connections
await_ssh() {
	#> Set a deadline three minutes from now
	#= Set `until` to the result of `SECONDS + 180`
	local until=$((SECONDS + 180))
	#-
	while ((SECONDS < until)); do
		#> Look up the VM's address
		#= Get the address from `vm_ip`
		addr=$(vm_ip "$1")
		#> Return once an SSH login works
		[[ $addr ]] && ssh "${ssh_opts[@]}" -o ConnectTimeout=3 "lab@$addr" true 2>/dev/null && return
		sleep 3
	done
	#> Give up and suggest the console
	#= Exit with `$1 did not answer on SSH…`
	croak "$1 did not answer on SSH; look at it with: virsh console $1"
}

#> Create and boot a new VM
do_create() {
	#> Take the VM's name and distribution
	#-
	local name=${1:?name required} distro=${2:-noble}
	#> Stop if the VM already exists
	#= Exit with an error if `vm_exists "$name"` succeeds
	vm_exists "$name" && croak "a machine called $name already exists"
	#> Get the available memory in megabytes
	#= Extract `avail_mb` from `/proc/meminfo`
	#-
	avail_mb=$(awk '/MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
	#> Stop if there is not enough memory
	#= Exit with an error if `memory_mb` is at least `avail_mb`
	((memory_mb < avail_mb)) || croak "asked for $memory_mb MB but only $avail_mb MB are available"
	#> Make sure the lab network exists
	#= Call `ensure_network`
	ensure_network
	#> Fetch the distribution's base image
	#= Call `fetch_base` to fetch the base; may delete data
	fetch_base "$distro"
	#>> Create a disk backed by the base image
	#= Create the `qcow2` disk image `$name.qcow2` of `${disk_gb}` GiB
	qemu-img create -q -f qcow2 -F qcow2 -b "$base_image" "$pool_dir/$name.qcow2" "${disk_gb}G"
	#> Build the VM's seed image
	#= Call `make_seed` with `$name` to make the seed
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
	#= Append to `/etc/hosts`
	printf '%s\t%s.lab\n' "$addr" "$name" | sudo tee -a /etc/hosts >/dev/null
	#> Say how to connect to the VM
	#= Print `$name is ready at $addr…`
	msg "$name is ready at $addr; connect with: $progname ssh $name"
}

#> Shut a VM down, forcing it off after a minute
do_halt() {
	#> Ask the VM to shut down
	#= Run `virsh` with `-q shutdown "$1" --mode agent,acpi`
	virsh -q shutdown "$1" --mode agent,acpi
	#> Poll until the VM is off
	#-
	for _ in {1..30}; do
		#> Return once the VM is shut off
		#= Return if the output of `virsh domstate "$1"` is `shut off`
		[[ $(virsh domstate "$1") == 'shut off' ]] && return
		sleep 2
	done
	#> Force the VM off
	virsh -q destroy "$1"
}

#> Delete the named VMs and their disks
#= Define `do_remove`, which may delete `$pool_dir/$name.qcow2` and `$pool_dir/$name-seed.iso`, and edit `/etc/hosts` and `~/.ssh/known_hosts`
do_remove() {
	for name; do
		#> Skip machines that do not exist
		#= Skip this round if `vm_exists` fails
		vm_exists "$name" || { msg "no machine called $name, skipping"; continue; }
		#> Force the VM off, hiding errors
		#= Cut the power of virtual machine `$name`
		virsh -q destroy "$name" 2>/dev/null
		#> Delete the VM's definition, NVRAM and snapshot metadata
		virsh -q undefine "$name" --nvram --snapshots-metadata
		#> Delete the VM's disk and seed image
		#= Delete `$pool_dir/$name.qcow2` and `$pool_dir/$name-seed.iso`
		rm -f -- "$pool_dir/$name.qcow2" "$pool_dir/$name-seed.iso"
		#> Remove the VM from `/etc/hosts`
		#-
		#= Delete the lines that match `[[:space:]]$name\.lab$` in `/etc/hosts`
		sudo sed -i "/[[:space:]]$name\.lab\$/d" /etc/hosts
		#> Forget the VM's SSH host key
		ssh-keygen -R "$name.lab" &>/dev/null
	done
}

#> Export a VM as a Vagrant box
#= Define `do_box` to write `$out` and more; may delete files
do_box() {
	#> Choose the output file for the box
	#= Take `out` from the second argument, if given
	local out=${2:-$PWD/$1-$(date +%Y.%m.%d).box}
	#> Shut the VM down
	#= Call `do_halt`, which may stop the virtual machine `$1`
	do_halt "$1"
	#> Create a work directory in the pool
	#= Set `work` to a new temporary directory in `$pool_dir`
	work=$(mktemp -d -p "$pool_dir")
	#> Flatten the VM's disk into a standalone image
	#= Convert `$1.qcow2` to the `qcow2` image `box.img`
	sudo qemu-img convert -O qcow2 "$pool_dir/$1.qcow2" "$work/box.img"
	#>> Strip machine-specific data, keeping users' SSH directories
	#= Run `sudo virt-sysprep`
	sudo virt-sysprep -a "$work/box.img" --operations defaults,-ssh-userdir
	#> Release the image's unused space
	#= Run `virt-sparsify` with `--in-place "$work/box.img"`
	sudo virt-sparsify --in-place "$work/box.img"
	#> Write the box metadata
	#= Write `$work/metadata.json`
	echo "{\"provider\": \"libvirt\", \"format\": \"qcow2\", \"virtual_size\": $disk_gb}" >"$work/metadata.json"
	#> Pack and compress the box
	tar -C "$work" --sparse -cf - metadata.json box.img | pigz -9 >"$out"
	#> Delete the work directory
	#= Delete `$work`, as root
	sudo rm -rf "$work"
	#> Report the box's path and checksum
	#= Print `Wrote $out (sha256 $(sha256sum <"$out" | cut -c1-16)...)`
	msg "Wrote $out (sha256 $(sha256sum <"$out" | cut -c1-16)...)"
}

#>> Delete base images that no disk uses
#= Define `do_gc`, which may delete `$img`
do_gc() {
	#> Collect the backing files of all lab disks
	in_use=$(for d in "$pool_dir"/*.qcow2; do qemu-img info -U --output=json "$d" | jq -r '."backing-filename" // empty'; done)
	for img in "$base_dir"/*.qcow2; do
		#> Delete the base image unless it is in use
		#= May delete `$img`
		grep -qxF "$img" <<<"$in_use" || rm -vf "$img"
	done
}

#> Normalize the options with `getopt`
#= Get `parsed` from `getopt`, or else exit
parsed=$(getopt -n "$progname" -o +c:m:d: -l cpus:,memory:,disk: -- "$@") || exit 2
#> Replace the arguments with the parsed ones
eval set -- "$parsed"
#> Read the CPU, memory and disk options
#+ Parse the options
while [[ $1 != -- ]]; do
	#-
	case $1 in
	-c | --cpus) vcpus=$2 ;;
	-m | --memory)
		#> Convert the memory size to megabytes
		memory_mb=$(($(numfmt --from=iec "$2") / 1024 / 1024))
		;;
	#-
	-d | --disk) disk_gb=${2%[Gg]} ;;
	esac
	#> Move past the option and its value
	shift 2
done
#> Take the verb, defaulting to `ls`
#= Take `verb` from the second argument, if given
verb=${2:-ls}
#> Drop the separator and the verb
shift $(($# > 1 ? 2 : 1))

#> Check the host
#= Call `check_host`
check_host
#> Run the requested verb
#= May delete data and more, depending on `$verb`
case $verb in
create) do_create "$@" ;;
halt) do_halt "$1" ;;
rm) do_remove "$@" ;;
box) do_box "$@" ;;
gc) do_gc ;;
ls)
	#> Print the table heading
	#= Print `NAME`, `STATE` and `ADDRESS` in the format `%-20s %-10s %s\n`
	printf '%-20s %-10s %s\n' NAME STATE ADDRESS
	#> List every VM with its state and address
	#= Print `$vm` and 2 more in the format `%-20s %-10s %s\n` for each line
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
	#= Run `virsh snapshot-create-as`
	virsh snapshot-create-as "$1" "${2:-snap-$(date +%s)}" --atomic
	;;
revert)
	#> Revert the VM to its current snapshot and run it
	virsh snapshot-revert "$1" --current --running
	;;
grow)
	#> Resize the VM's disk
	#= Run `virsh blockresize`
	virsh blockresize "$1" vda "${disk_gb}G"
	#> Grow the guest's partition and filesystem
	ssh "${ssh_opts[@]}" "lab@$(vm_ip "$1")" 'sudo growpart /dev/vda 1 && sudo resize2fs /dev/vda1'
	;;
*)
	#> Reject the unknown verb
	#= Exit with `unknown verb '$verb'`
	croak "unknown verb '$verb'"
	;;
esac
