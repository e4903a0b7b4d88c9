#!/usr/bin/env bash
#> Enable strict mode and trace every command
#+ Exit on errors, reject unset variables, trace commands and detect pipe failures
set -euxo pipefail
#> Take the node role, defaulting to worker
#= Take the role from the first argument, if given
declare -r ROLE="${1:-worker}"
#> Default the Kubernetes version to 1.31.2
#= Default `KUBE_VERSION` to `1.31.2`
declare -r KUBE_VERSION="${KUBE_VERSION:-1.31.2}"
#>> Drop the patch number to get the release series
#= Set `KUBE_SERIES` to `$KUBE_VERSION` up to its last dot
#+ Set `KUBE_SERIES` to `$KUBE_VERSION` up to its last dot
declare -r KUBE_SERIES="${KUBE_VERSION%.*}"
#> Pin the container runtime and plugin versions
#= Set `CONTAINERD_VERSION`, `RUNC_VERSION` and `CNI_VERSION`
declare -r CONTAINERD_VERSION=1.7.23 RUNC_VERSION=1.2.1 CNI_VERSION=1.6.0
#> Set the default pod network range
#= Default `POD_CIDR` to `10.244.0.0/16`
declare -r POD_CIDR="${POD_CIDR:-10.244.0.0/16}"
#> Set the directory shared between nodes
#= Set `SHARED_DIR` to `$CLUSTER_SHARE`, or `/vagrant/.cluster` if that is empty
declare -r SHARED_DIR="${CLUSTER_SHARE:-/vagrant/.cluster}"
#>> Translate the machine architecture to Go's naming
ARCH="$(uname -m | sed -e 's/x86_64/amd64/' -e 's/aarch64/arm64/')"
#> Get the lowercase short hostname
#= Get the node name from this machine's short host name
NODE_NAME="$(hostname -s | tr '[:upper:]' '[:lower:]')"
#> Create a temporary download directory
DL="$(mktemp -d -p /var/tmp nodeprep.XXXX)"
#> Delete the downloads on exit
#= When the shell exits, delete `${DL}` recursively, without prompting
trap 'rm -rf -- "${DL}"' EXIT

#> Log a message with the time and calling function
#= Define `util::log` to print its arguments as a message to standard error
util::log() {
  echo "[$(date -Is)] [${FUNCNAME[1]}] $*" >&2
}

#> Log a fatal error and exit
util::fatal() {
  util::log "FATAL: $*"
  exit 1
}

#> Download a GitHub release asset
#= Define `util::gh_asset` to download from `github.com`
util::gh_asset() {
  #> Name the repository, tag and asset arguments
  #= Set `repo`, `tag` and `asset`
  local -r repo="$1" tag="$2" asset="$3"
  #> Save the asset in the download directory, with retries
  #= Download a URL on `github.com` to `${DL}/${asset}`
  curl -fsSL --retry 5 --retry-connrefused -o "${DL}/${asset}" "https://github.com/${repo}/releases/download/${tag}/${asset}"
}

#> Check that the machine can be a node
node::preflight() {
  #> Require at least two CPUs
  #= Exit if the number of available processors is less than 2
  [[ "$(nproc)" -ge 2 ]] || util::fatal "at least 2 CPUs are required, found $(nproc)"
  #> Read the total memory in kilobytes
  #= Get `mem_kb` from `/proc/meminfo`
  #-
  mem_kb="$(grep MemTotal /proc/meminfo | tr -dc '0-9')"
  #> Require enough memory
  #= Exit with an error if `mem_kb` is at most 1700000
  ((mem_kb > 1700000)) || util::fatal "at least 1700 MB of memory is required"
  #>> Require cgroup v2
  #= Exit unless the output of `stat -fc %T /sys/fs/cgroup` is `cgroup2fs`
  #-
  if [[ "$(stat -fc %T /sys/fs/cgroup)" != "cgroup2fs" ]]; then
    util::fatal "the unified cgroup hierarchy is not enabled on ${NODE_NAME}"
  fi
  #>> Get the IPv4 address of the cluster interface
  #= Extract the node IP from `ip`
  #-
  NODE_IP="$(ip -o -4 addr show dev "${CLUSTER_IFACE:-eth1}" | awk '{split($4, a, "/"); print a[1]; exit}')"
  #> Log the node's name, address and role
  #= Print `preparing ${NODE_NAME} (${NODE_IP}) as a ${ROLE} node`
  util::log "preparing ${NODE_NAME} (${NODE_IP}) as a ${ROLE} node"
}

#> Turn off swap and tune the kernel for Kubernetes
#= Define `node::kernel` to turn off all swap, edit `/etc/fstab` and delete `/swap.img`
#-
node::kernel() {
  #> Turn off all swap
  swapoff -a
  #>> Comment out the swap entries in `/etc/fstab`
  #-
  sed -ri '/^[^#].*\sswap\s/ s/^/#/' /etc/fstab
  #> Delete the swap image
  rm -f /swap.img
  #> List the kernel modules to load at boot
  #= Write `/etc/modules-load.d/kubernetes.conf`
  printf '%s\n' overlay br_netfilter ip_vs ip_vs_rr nf_conntrack >/etc/modules-load.d/kubernetes.conf
  #> Load the listed modules now
  #= Take the items listed in `kubernetes.conf` and load kernel module named by each one
  xargs -a /etc/modules-load.d/kubernetes.conf -n1 modprobe
  #> Write the forwarding, bridge and inotify settings
  #= Write `/etc/sysctl.d/99-kubernetes.conf`
  cat <<'EOF' >/etc/sysctl.d/99-kubernetes.conf
net.bridge.bridge-nf-call-iptables = 1
net.ipv4.ip_forward = 1
fs.inotify.max_user_instances = 8192
EOF
  #> Apply the Kubernetes sysctl settings
  #= Load the kernel parameters in `99-kubernetes.conf`
  sysctl -q -p /etc/sysctl.d/99-kubernetes.conf
  #> Mount the BPF filesystem unless already mounted
  #= Mount `/sys/fs/bpf` unless it is mounted
  findmnt /sys/fs/bpf >/dev/null || mount -t bpf bpffs /sys/fs/bpf
}

#> Put containerd's data on the data disk, if present
node::data_disk() {
  local dev="${DATA_DEVICE:-/dev/vdb}"
  #> Skip when there is no such block device
  #= Return successfully unless `${dev}` is a block device
  [[ -b "${dev}" ]] || return 0
  #>> Format the disk only if it has no signature
  #= If `blkid` fails, create the logical volume `containerd`; may wipe data
  #-
  if ! blkid "${dev}" &>/dev/null; then
    #> Create an LVM volume group on the disk
    #= Initialize `${dev}` for LVM and create volume group `nodedata` on `${dev}`
    pvcreate "${dev}" && vgcreate nodedata "${dev}"
    #> Give 80% of the free space to containerd
    #= Create logical volume `containerd` in volume group `nodedata`
    lvcreate --yes -l 80%FREE -n containerd nodedata
    #> Format the containerd volume as XFS
    mkfs.xfs -n ftype=1 /dev/nodedata/containerd
  fi
  #> Create containerd's data directory
  mkdir -p /var/lib/containerd
  #> Add the volume to `/etc/fstab` if missing
  #= Append to `/etc/fstab` unless a line matches `nodedata` in `/etc/fstab`
  grep -q nodedata /etc/fstab || echo "/dev/nodedata/containerd /var/lib/containerd xfs defaults,nofail 0 2" >>/etc/fstab
  #> Mount everything in the fstab
  mount -a
}

#> Install and configure containerd, runc and the CNI plugins
node::runtime() {
  #> Name the containerd bundle for this architecture
  #= Form `bundle` from the containerd version and the architecture
  local bundle="containerd-${CONTAINERD_VERSION}-linux-${ARCH}.tar.gz"
  #> Download the containerd bundle
  #= Call `util::gh_asset` to download from `github.com`
  util::gh_asset containerd/containerd "v${CONTAINERD_VERSION}" "${bundle}"
  #> Download the bundle's checksum
  #= Call `util::gh_asset` to download from `github.com`
  util::gh_asset containerd/containerd "v${CONTAINERD_VERSION}" "${bundle}.sha256sum"
  #> Verify the bundle's checksum
  (cd "${DL}" && sha256sum -c "${bundle}.sha256sum")
  #> Unpack containerd into `/usr/local`
  #= Extract the archive `${DL}/${bundle}` into `/usr/local`
  tar Cxzf /usr/local "${DL}/${bundle}"
  #> Download runc
  #= Call `util::gh_asset` to download from `github.com`
  util::gh_asset opencontainers/runc "v${RUNC_VERSION}" "runc.${ARCH}"
  #> Install the runc binary
  #= Install `runc.${ARCH}` to `/usr/local/sbin/runc` with mode 0755
  install -o root -g root -m 0755 "${DL}/runc.${ARCH}" /usr/local/sbin/runc
  #> Download the CNI plugins
  #= Call `util::gh_asset` to download from `github.com`
  util::gh_asset containernetworking/plugins "v${CNI_VERSION}" "cni-plugins-linux-${ARCH}-v${CNI_VERSION}.tgz"
  #> Create the CNI and containerd config directories
  mkdir -p /opt/cni/bin /etc/containerd
  #> Unpack the CNI plugins
  tar -xzf "${DL}"/cni-plugins-*.tgz -C /opt/cni/bin
  #> Write containerd's default config with systemd cgroups enabled
  #= Write `/etc/containerd/config.toml` from `containerd config default`
  containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >/etc/containerd/config.toml
  #> Install the containerd service unit
  #= Write `…/system/containerd.service`
  #-
  install -D -m 0644 "${BASH_SOURCE%/*}/files/containerd.service" /usr/local/lib/systemd/system/containerd.service
  #> Reload systemd
  systemctl daemon-reload
  #> Start containerd and enable it at boot
  systemctl enable --now containerd
  #> Preload the bundled images
  #-
  #= For each image, may run `ctr`
  for image in "${SHARED_DIR}"/images/*.tar; do
    #> Skip the pattern if nothing matched
    #= Skip this round if the image is missing
    [[ -e "${image}" ]] || continue
    #> Import the image into the Kubernetes namespace
    #= Run `ctr` with `--namespace k8s.io images import "${image}"`
    ctr --namespace k8s.io images import "${image}"
  done
}

#> Install the pinned Kubernetes packages
node::packages() {
  #> Refresh the package index quietly
  apt-get -qq update
  #> Install the networking and storage helpers
  #= Install packages `conntrack` and 5 more
  apt-get -qq install -y conntrack socat ipset ipvsadm nfs-common open-iscsi
  #>> Find the package revision for the wanted version
  #= Extract `pkg_rev` from `apt-cache madison kubeadm`
  #-
  pkg_rev="$(apt-cache madison kubeadm | awk -v v="${KUBE_VERSION}-" 'index($3, v) == 1 {print $3; exit}')"
  #> Stop if the version is not in the repository
  #= Exit with an error if no package revision is set
  [[ -n "${pkg_rev}" ]] || util::fatal "kubeadm ${KUBE_VERSION} is not in the v${KUBE_SERIES} repository"
  #> Install kubelet, kubeadm and kubectl at that revision
  #= Install packages `kubelet=${pkg_rev}` and 2 more
  apt-get install -y --allow-change-held-packages {kubelet,kubeadm,kubectl}="${pkg_rev}"
  #> Hold the Kubernetes packages at their version
  #= Hold packages `kubelet`, `kubeadm` and `kubectl` at the current version
  apt-mark hold kubelet kubeadm kubectl
  #> Tell the kubelet which IP address to use
  #= Write a line for `KUBELET_EXTRA_ARGS` to `/etc/default/kubelet`
  echo "KUBELET_EXTRA_ARGS=--node-ip=${NODE_IP}" >/etc/default/kubelet
  #> Point `crictl` at containerd's socket
  #= Run `crictl` with `config --set runtime-endpoint=unix:///run/containerd/containerd.sock`
  crictl config --set runtime-endpoint=unix:///run/containerd/containerd.sock
}

#> Create the cluster and publish the join command
cluster::init() {
  #> Skip if the control plane is already set up
  #= Return if `/etc/kubernetes/admin.conf` exists
  #-
  if [[ -f /etc/kubernetes/admin.conf ]]; then
    util::log "control plane already initialised, skipping kubeadm init"
    return
  fi
  #> Pull the control plane images
  #= Run `kubeadm config images pull`
  kubeadm config images pull --kubernetes-version "v${KUBE_VERSION}"
  #> Initialise the control plane and log the output
  #= Run `kubeadm init`, saving to `kubeadm-init.log`
  kubeadm init --apiserver-advertise-address "${NODE_IP}" --pod-network-cidr "${POD_CIDR}" \
    --node-name "${NODE_NAME}" --upload-certs | tee /var/log/kubeadm-init.log
  #> Use the admin kubeconfig
  #= Export `KUBECONFIG` as `/etc/kubernetes/admin.conf`
  export KUBECONFIG=/etc/kubernetes/admin.conf
  #> Give the `vagrant` user a private copy of the kubeconfig
  #= Install `${KUBECONFIG}` to `~vagrant/.kube/config` with mode 0600
  install -D -o vagrant -g vagrant -m 0600 "${KUBECONFIG}" ~vagrant/.kube/config
  #> Install Cilium with Helm and wait for it
  helm upgrade --install cilium "${SHARED_DIR}/charts/cilium.tgz" -n kube-system --set ipam.mode=kubernetes --wait
  #> Wait up to five minutes for the node to be ready
  kubectl wait --for=condition=Ready "node/${NODE_NAME}" --timeout=300s
  #> Allow workloads on the control plane when there are no workers
  #= Run `kubectl taint nodes` if `${WORKER_COUNT:-0}` equals 0
  if [[ "${WORKER_COUNT:-0}" -eq 0 ]]; then
    #>> Remove the control-plane taint from all nodes
    #= Run `kubectl taint` (change nodes' taints) with `nodes --all node-role.kubernetes.io/control-plane-`
    kubectl taint nodes --all node-role.kubernetes.io/control-plane-
  fi
  #> Save a two-hour join command for the workers
  #= Run `kubeadm token create`, saving to `join.sh`
  kubeadm token create --ttl 2h --print-join-command >"${SHARED_DIR}/join.sh"
  #> Install kubectl's Bash completion
  kubectl completion bash >/etc/bash_completion.d/kubectl
}

#> Join this node to the cluster
#= Define `cluster::join` to run `join.sh`
cluster::join() {
  #> Set a deadline ten minutes from now
  local -i deadline=$((SECONDS + 600))
  #> Wait for the join command to appear
  #= Wait until `join.sh` exists and is not empty
  #-
  while [[ ! -s "${SHARED_DIR}/join.sh" ]]; do
    #> Give up once the deadline passes
    #= Exit with an error if `SECONDS` is at least `deadline`
    ((SECONDS < deadline)) || util::fatal "timed out waiting for the control plane's join command"
    sleep 5
  done
  #> Run the shared join command
  #= Run the Bash script `join.sh`
  bash "${SHARED_DIR}/join.sh"
}

#> Drain, upgrade and restore this node
cluster::upgrade() {
  #> Get the node's current kubelet version
  #= Set `running` to `{.status.nodeInfo.kubeletVersion}` from node `${NODE_NAME}`
  running="$(kubectl get node "${NODE_NAME}" -o jsonpath='{.status.nodeInfo.kubeletVersion}')"
  #> Return if the node is already at the wanted version
  #= Return successfully if `$running` is `v${KUBE_VERSION}`
  [[ "${running}" != "v${KUBE_VERSION}" ]] || return 0
  #> Switch the apt source to the new release series
  #-
  #= Replace a match of `/v1\.[0-9]+/` with `/v${KUBE_SERIES}/` in `kubernetes.list`
  sed -i -E "s|/v1\.[0-9]+/|/v${KUBE_SERIES}/|" /etc/apt/sources.list.d/kubernetes.list
  #> Evict the node's pods, deleting their `emptyDir` data
  #= Mark node `${NODE_NAME}` as unschedulable and evict the pods, leaving daemon set pods, deleting their local data, waiting up to 10 minutes
  kubectl drain "${NODE_NAME}" --ignore-daemonsets --delete-emptydir-data --timeout=10m
  #> Install the Kubernetes packages
  #= Call `node::packages` to install the packages `conntrack`, `socat` and more
  node::packages
  #> Upgrade the control plane, or just this worker
  #= May run `kubeadm upgrade apply` and more
  if [[ -d /var/lib/etcd/member ]]; then
    #> Snapshot etcd before upgrading
    #= Run `etcdctl snapshot save` with `etcd-before-${KUBE_VERSION}.db`
    ETCDCTL_API=3 etcdctl snapshot save "/var/backups/etcd-before-${KUBE_VERSION}.db"
    #> Upgrade the control plane without prompting
    #= Run `kubeadm upgrade apply`
    kubeadm upgrade apply --yes "v${KUBE_VERSION}"
  else
    kubeadm upgrade node
  fi
  #> Restart the kubelet
  systemctl restart kubelet
  #> Let pods be scheduled on the node again
  #= Mark node `${NODE_NAME}` as schedulable again
  kubectl uncordon "${NODE_NAME}"
}

#> Wipe Kubernetes state from this node
cluster::reset() {
  #> Undo the kubeadm setup without prompting
  kubeadm reset --force --cleanup-tmp-dir
  #> Delete the CNI config, etcd data and kubeconfig
  #= Delete `/etc/cni/net.d`, `/var/lib/etcd` and `~vagrant/.kube`
  rm -rf /etc/cni/net.d /var/lib/etcd ~vagrant/.kube
  #>> Drop the Kubernetes and Cilium firewall rules
  iptables-save | grep -Ev 'KUBE-|CILIUM' | iptables-restore
  #> Clear the IPVS tables
  #= Run `ipvsadm` with `--clear`
  ipvsadm --clear
  #> Delete Cilium's network interfaces
  #= Delete interface `${link}` for each link in `cilium_host` and `cilium_vxlan`
  for link in cilium_host cilium_vxlan; do ip link delete "${link}" 2>/dev/null || true; done
}

#> Configure the image mirror, if one is set
node::mirror() {
  #> Skip when no mirror is configured
  #= Return if no image mirror is set
  [[ -n "${IMAGE_MIRROR:-}" ]] || return 0
  #> Set the directory for the default mirror config
  #= Set the hosts directory to `/etc/containerd/certs.d/_default`
  local -r hosts_dir=/etc/containerd/certs.d/_default
  #> Create the hosts directory
  #= Create directory `${hosts_dir}`
  install -d "${hosts_dir}"
  #> Write a hosts file that pulls through the mirror
  #= Write `hosts.toml`
  printf '[host."%s"]\n  capabilities = ["pull", "resolve"]\n' "${IMAGE_MIRROR}" >"${hosts_dir}/hosts.toml"
  #> Restart containerd if it is running
  systemctl try-restart containerd
}

#> Add the cluster's nodes to `/etc/hosts`
node::hosts() {
  #>> Delete the previously managed block from `/etc/hosts`
  #+ Delete the lines from one that starts with `# BEGIN nodeprep` to one that starts with `# END nodeprep` in `/etc/hosts`, editing in place
  sed -i '/^# BEGIN nodeprep/,/^# END nodeprep/d' /etc/hosts
  #> Format the node inventory as host entries
  #= Extract the entries from `inventory.json`
  #-
  entries="$(jq -r '.nodes[] | "\(.ip) \(.name)"' "${SHARED_DIR}/inventory.json")"
  #> Append the entries between markers
  printf '# BEGIN nodeprep\n%s\n# END nodeprep\n' "${entries}" >>/etc/hosts
  #> Log how many entries were added
  #= Print `added $(wc -l <<<"${entries}") cluster nodes to /etc/hosts`
  util::log "added $(wc -l <<<"${entries}") cluster nodes to /etc/hosts"
}

#> Set up host names and the image mirror
#= Call `node::hosts` (to edit `/etc/hosts`) and call `node::mirror`
node::hosts && node::mirror
#> Step the clock to the correct time, ignoring failure
#= Run `chronyc` with `-a makestep`, ignoring failure
chronyc -a makestep >/dev/null || true
#> Run the preflight checks
node::preflight
#> Set up, upgrade or reset the node by role
#= Choose what to do by `$ROLE`
case "${ROLE}" in
  control | worker)
    #> Prepare the kernel, disk, runtime and packages
    #= Run `node::${stage}` for each `stage` in `kernel` and 3 more
    for stage in kernel data_disk runtime packages; do "node::${stage}"; done
    #> Create the cluster or join it, by role
    #= Call `cluster::init` or call `cluster::join` to run `join.sh`
    if [[ "${ROLE}" == control ]]; then cluster::init; else cluster::join; fi
    ;;
  upgrade | reset) "cluster::${ROLE}" ;;
  *)
    #> Reject an unknown role
    #= Exit with `unknown role '${ROLE}', expected control…`
    util::fatal "unknown role '${ROLE}', expected control, worker, upgrade or reset"
    ;;
esac
#> Record what was provisioned as JSON
#-
jq -n --arg role "${ROLE}" --arg version "${KUBE_VERSION}" '{$role, $version, at: (now | todate)}' >/etc/nodeprep.json
