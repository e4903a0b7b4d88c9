#!/bin/bash
#> Exit on errors, including inside command substitutions
set -e; shopt -s inherit_errexit
#> Default the software prefix to `/opt/lab`
#= Set `SW` to `$LAB_PREFIX`, or `/opt/lab` if that is empty
SW=${LAB_PREFIX:-/opt/lab}
#> Set the source and module file directories
#= Set `SRC` and `MODULEFILES`
SRC=$SW/src MODULEFILES=$SW/modulefiles
#> Default the CUDA version to 12.4
#= Default `CUDA_VER` to `12.4`
CUDA_VER=${CUDA_VER:-12.4}
#> Derive CUDA's install path from its version
#= Set `CUDA_HOME` to `/usr/local/cuda-${CUDA_VER}`
CUDA_HOME=/usr/local/cuda-${CUDA_VER}
#> Pin the Open MPI and HDF5 versions
#= Set `OMPI_VER` to `5.0.5` and set `HDF5_VER` to `1.14.5`
OMPI_VER=5.0.5 HDF5_VER=1.14.5
#> Set the lab's file server
#= Default `NFS_SERVER` to `storage01.lab.example.com`
NFS_SERVER=${NFS_SERVER:-storage01.lab.example.com}
#> Set the path of the user roster
#= Take `ROSTER` from the first argument, if given
ROSTER=${1:-/root/setup/lab-members.csv}
#>> Use all cores but two, and at least one
NJOBS=$(( $(nproc) > 2 ? $(nproc) - 2 : 1 ))
#> Set optimised compiler flags for this machine
export CFLAGS="-O3 -march=native -fPIC" CXXFLAGS="-O3 -march=native -fPIC"

#> Print a numbered step heading
step () {
   #> Advance the step counter
   STEP_NO=$((${STEP_NO:-0} + 1))
   #> Print the step number and title
   #= Print `\n------ [${STEP_NO}] $* ------`
   echo -e "\n------ [${STEP_NO}] $* ------"
}

#> Download and unpack a source archive, then enter it
get_source () {
   #> Take the archive name from the URL
   #= Set `archive`
   #+ Set `archive` to the last component of the path in the first argument
   local archive=${1##*/}
   #> Download the archive unless it is already there
   #= Download `$1` into `$SRC`, skipping existing files
   wget -nc -q --show-progress -P "$SRC" "$1"
   #>> Read the archive's top-level directory name
   #= Extract `top` from the list of files in the archive `$SRC/$archive`
   local top=$(tar tf "$SRC/$archive" | head -1 | cut -f1 -d/)
   #> Delete any earlier unpacked copy
   #= Delete `${SRC:?}/${top:?}`
   rm -rf "${SRC:?}/${top:?}"
   #> Unpack the archive and enter its directory
   #= Extract the archive `$SRC/$archive` into `$SRC`
   tar xf "$SRC/$archive" -C "$SRC" && cd "$SRC/$top"
}

#> Write an environment module for an installed package
#= Define `write_module` to write `$MODULEFILES/$1/$2.lua` and symlink `$MODULEFILES/$1/default` to `$2.lua`
#-
write_module () {
   #> Create the package's module directory
   mkdir -p "$MODULEFILES/$1"
   #> Write a module file that adds its binaries and libraries
   #= Write `$MODULEFILES/$1/$2.lua`
   cat > "$MODULEFILES/$1/$2.lua" <<EOF
prepend_path("PATH", "$3/bin")
prepend_path("LD_LIBRARY_PATH", "$3/lib")
EOF
   #> Make this version the default module
   #= Symlink `$MODULEFILES/$1/default` to `$2.lua`
   ln -sf "$2.lua" "$MODULEFILES/$1/default"
}

#> Exit unless this is a Rocky or Alma system
#= Exit with an error if `grep -qiE 'rocky|alma' /etc/os-release` fails
#-
if ! grep -qiE 'rocky|alma' /etc/os-release; then
   #> Say which systems are supported
   #= Print `This script was written for Rocky Linux and AlmaLinux…`
   echo "This script was written for Rocky Linux and AlmaLinux 9 only." 1>&2
   exit 1
fi
#> Count the NVIDIA display devices
#= Get `NGPU` from `lspci`
NGPU=$(lspci -d 10de: | grep -cE 'VGA|3D' || true)
#> Show the detected hardware
#= Print `Found $NGPU GPU(s), $(nproc) cores…`
#-
echo "Found $NGPU GPU(s), $(nproc) cores and $(free -g | awk '/Mem/ {print $2}') GB of memory"
#> Create the source, module and log directories
#= Create directories `$SRC`, `$MODULEFILES` and `$SW/logs`
mkdir -p $SRC $MODULEFILES $SW/logs

#> Start the system packages step
#= Print `System packages`
step "System packages"
#> Enable the EPEL and CRB repositories
#= Install package `epel-release` and enable repository `crb`
dnf -y install epel-release && dnf config-manager --set-enabled crb
#> Install the development tools group
dnf -y groupinstall "Development Tools"
#> Install the headers for the running kernel
dnf -y install kernel-devel-$(uname -r) kernel-headers-$(uname -r)
#> Install the build, storage and scheduler packages
#= Install packages `gcc-gfortran`, `cmake`, `Lmod`, `hwloc-devel`, `nfs-utils` and 6 more
dnf -y install gcc-gfortran cmake Lmod hwloc-devel nfs-utils autofs mdadm quota munge slurm slurm-slurmd
#> Switch to the throughput tuning profile
#= Run `tuned-adm profile throughput-performance`
tuned-adm profile throughput-performance
#> Stop the machine from sleeping or hibernating
#= Block units `sleep.target`, `suspend.target` and `hibernate.target` from being started
systemctl mask sleep.target suspend.target hibernate.target

#> Install the driver and CUDA if there are GPUs
#= Install package `cuda-toolkit-${CUDA_VER/./-}` and more if `$NGPU` is greater than 0
if [ "$NGPU" -gt 0 ]; then
   step "NVIDIA driver and CUDA $CUDA_VER"
   #> Exit if Secure Boot is enabled
   #-
   #= Exit with an error if `mokutil` shows `enabled`
   if mokutil --sb-state 2>/dev/null | grep -q enabled; then
      #> Ask for Secure Boot to be turned off
      #= Print `Secure Boot would block the driver…`
      echo "Secure Boot would block the driver. Turn it off in the BIOS and run this again."
      exit 2
   fi
   #> Blacklist nouveau and ask for a reboot if it is loaded
   #= Write `/etc/modprobe.d/blacklist-nouveau.conf` and more if `lsmod` shows a match of `^nouveau`
   if lsmod | grep -q ^nouveau; then
      #> Blacklist the nouveau driver
      #= Write `/etc/modprobe.d/blacklist-nouveau.conf`
      echo -e "blacklist nouveau\noptions nouveau modeset=0" > /etc/modprobe.d/blacklist-nouveau.conf
      #> Keep nouveau out of every kernel's early boot
      #= Run `grubby` with `--update-kernel=ALL --args="rd.driver.blacklist=nouveau"`
      grubby --update-kernel=ALL --args="rd.driver.blacklist=nouveau"
      #> Rebuild the initramfs
      #= Build an initramfs
      dracut --force
      #> Ask for a reboot and exit
      #= Print `Reboot now, then start this script a second time.`
      echo "Reboot now, then start this script a second time."; exit 0
   fi
   #> Add the CUDA repository from the lab's mirror
   dnf config-manager --add-repo https://mirror.lab.example.com/cuda/rhel9/$(arch)/cuda-rhel9.repo
   #> Install the DKMS build of the NVIDIA driver
   dnf -y module install nvidia-driver:latest-dkms
   #> Install the CUDA toolkit for the chosen version
   dnf -y install cuda-toolkit-${CUDA_VER/./-}
   #> Lock the driver packages at their current version
   dnf versionlock add 'nvidia-driver*' 'kmod-nvidia*'
   #> Enable and start the NVIDIA persistence daemon
   systemctl enable --now nvidia-persistenced
   #>> Get the first GPU's compute capability without the dot
   #= Get `SM` from `nvidia-smi`
   SM=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n1 | tr -d .)
   #> Compile and run the GPU smoke test
   $CUDA_HOME/bin/nvcc -arch=sm_$SM -o /tmp/saxpy /root/setup/saxpy.cu && /tmp/saxpy
   #> Add a module for CUDA
   #= Call `write_module cuda`
   write_module cuda $CUDA_VER $CUDA_HOME
   #> Enable CUDA support for the MPI build
   #= Set `MPI_CUDA` to `--with-cuda=$CUDA_HOME`
   MPI_CUDA="--with-cuda=$CUDA_HOME"
fi

#> Start the scratch space step
#= Print `Scratch space`
step "Scratch space"
#> Build the scratch array unless it is mounted
if ! mountpoint -q /scratch; then
   #> Show the disks and their filesystems
   #= List the block devices
   lsblk -d -o NAME,SIZE,MODEL,FSTYPE
   #> Ask which disks to erase for scratch
   #= Ask `Disks to ERASE and use…` and read the array `DISKS`
   read -r -a DISKS -p "Disks to ERASE and use for /scratch (e.g. /dev/nvme1n1 /dev/nvme2n1): "
   #> Stripe the chosen disks into a RAID 0 array
   mdadm --create /dev/md/scratch --run --level=0 --raid-devices=${#DISKS[@]} "${DISKS[@]}"
   #> Save the array's definition
   mdadm --detail --scan >> /etc/mdadm.conf
   #> Format the array as XFS
   mkfs.xfs -f -L scratch /dev/md/scratch
   #> Mount scratch at boot with user quotas
   #= Append to `/etc/fstab`
   echo "LABEL=scratch /scratch xfs noatime,uquota,nofail 0 0" >> /etc/fstab
   #> Create and mount `/scratch`
   #= Create directory `/scratch` and mount `/scratch` as set in `/etc/fstab`
   mkdir -p /scratch && mount /scratch
fi
#> Let everyone write to scratch, with the sticky bit
chmod 1777 /scratch
#>> Have scratch files deleted after 30 days
#= Write `/etc/tmpfiles.d/scratch.conf`
echo "d /scratch 1777 root root 30d" > /etc/tmpfiles.d/scratch.conf
#> Warn if the file server does not export the datasets
#= May print `WARNING: $NFS_SERVER does not export the datasets`
showmount -e $NFS_SERVER | grep -q /export/datasets || echo "WARNING: $NFS_SERVER does not export the datasets"
#> Register an automount map for `/data`
#= Write `/etc/auto.master.d/data.autofs`
echo "/data /etc/auto.data --timeout=600" > /etc/auto.master.d/data.autofs
#> Map the datasets share read-only
#= Write `/etc/auto.data`
echo "datasets -ro,hard,nfsvers=4.2 $NFS_SERVER:/export/datasets" > /etc/auto.data
#> Enable and start the automounter
systemctl enable --now autofs

step "Open MPI $OMPI_VER"
#> Set Open MPI's install prefix
#= Set `OMPI_DIR` to `$SW/openmpi/$OMPI_VER`
OMPI_DIR=$SW/openmpi/$OMPI_VER
#> Build Open MPI unless it is installed
if [ ! -x $OMPI_DIR/bin/mpicc ]; then
   #> Fetch the Open MPI source
   #= Call `get_source` to download a URL on `download.open-mpi.org` and delete `${SRC:?}/${top:?}`
   get_source https://download.open-mpi.org/release/open-mpi/v${OMPI_VER%.*}/openmpi-$OMPI_VER.tar.bz2
   #> Configure Open MPI with Slurm support, logging the output
   #= Run `./configure`, writing the output and errors to `openmpi-configure.log`
   ./configure --prefix=$OMPI_DIR --with-slurm $MPI_CUDA > $SW/logs/openmpi-configure.log 2>&1
   #> Compile in parallel, logging the output
   #= Run the default `make` target, with up to `$NJOBS` jobs at once, writing the output and errors to `openmpi-make.log`
   make -j$NJOBS > $SW/logs/openmpi-make.log 2>&1
   #> Install the build with symbols stripped
   make install-strip
fi
#> Add a module for Open MPI
#= Call `write_module openmpi`
write_module openmpi $OMPI_VER $OMPI_DIR
#> Put Open MPI's libraries first on the library path
#= Export `LD_LIBRARY_PATH` as `$OMPI_DIR/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}`
export LD_LIBRARY_PATH=$OMPI_DIR/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

step "HDF5 $HDF5_VER"
#> Fetch the HDF5 source from the lab's mirror
#= Call `get_source` to download `hdf5-$HDF5_VER.tar.gz` and delete `${SRC:?}/${top:?}`
get_source https://mirror.lab.example.com/sources/hdf5-$HDF5_VER.tar.gz
#> Configure a parallel release build of HDF5
CC=$OMPI_DIR/bin/mpicc cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DHDF5_ENABLE_PARALLEL=ON -DCMAKE_INSTALL_PREFIX=$SW/hdf5/$HDF5_VER
#> Build and install HDF5
cmake --build build --parallel $NJOBS --target install
#> Make the HDF5 tools find Open MPI's libraries
#= For each `BIN`, may run `patchelf`
#-
for BIN in $SW/hdf5/$HDF5_VER/bin/h5*; do
   #> Skip files that are not ELF binaries
   #= Skip this round if `file` shows no match of `^ELF`
   file -b $BIN | grep -q ^ELF || continue
   #> Add Open MPI to the binary's library search path
   patchelf --add-rpath $OMPI_DIR/lib $BIN
done
write_module hdf5 $HDF5_VER $SW/hdf5/$HDF5_VER
#> Go back to the home directory
cd ~

step "Python"
#> Install Miniforge if it is missing
#= Check if `$SW/miniforge` is missing
if [ ! -d $SW/miniforge ]; then
   #> Download the Miniforge installer for this platform
   #= Download a URL on `github.com` to `miniforge.sh`
   curl -Lo $SRC/miniforge.sh "https://github.com/conda-forge/miniforge/releases/latest/download/Miniforge3-$(uname)-$(uname -m).sh"
   #> Run the Miniforge installer unattended
   #= Run the Bash script `miniforge.sh`, passing `-b -p $SW/miniforge`
   bash $SRC/miniforge.sh -b -p $SW/miniforge
fi
#> Load conda into this shell
#= Load `conda.sh`
source $SW/miniforge/etc/profile.d/conda.sh
#> Stop conda from activating its base environment
#= Set the Conda setting `auto_activate_base` to `false`
conda config --system --set auto_activate_base false
#> Create or update each shared environment
for YML in /root/setup/envs/*.yml; do
   #> Read the environment's name from its file
   #= Extract the environment name from `$YML`
   #-
   ENV_NAME=$(awk '/^name:/ {print $2}' $YML)
   #> Update the environment, removing unlisted packages
   conda env update --quiet --prune -n $ENV_NAME -f $YML
   #> Register the environment as a Jupyter kernel
   conda run -n $ENV_NAME python -m ipykernel install --prefix /usr/local --name $ENV_NAME
done
#> Clear conda's caches
conda clean -afy
#> Make the lab's modules available to all users
#= Write `/etc/profile.d/z-lab-modules.sh`
echo "module use $MODULEFILES" > /etc/profile.d/z-lab-modules.sh

step "Accounts"
#> Create the `lab` group if needed
#= Create group `lab`, unless it exists
groupadd -f -g 3000 lab
#> Create an account for each new member of the roster
#= For each line, may create user `$LOGIN` and more
tail -n +2 "$ROSTER" | while IFS=, read -r LOGIN FULLNAME UIDNUM EXPIRY; do
   #> Skip members who already have an account
   #= Skip this round if user `$LOGIN` exists
   getent passwd $LOGIN > /dev/null && continue
   #> Create the member's account with its expiry date
   #= Create user `$LOGIN`
   useradd -m -u $UIDNUM -g lab -c "$FULLNAME" -e "$EXPIRY" $LOGIN
   #> Generate a temporary password
   #= Get the temporary password from `mkpasswd-expect`
   TEMP_PW=$(mkpasswd-expect -l 14 -s 0)
   #> Set the temporary password
   echo "$LOGIN:$TEMP_PW" | chpasswd
   #> Force a password change at first login
   chage -d 0 $LOGIN
   #> Create the member's private scratch directory
   #= Create directory `/scratch/$LOGIN` with mode 700, owned by `$LOGIN`
   install -d -o $LOGIN -g lab -m 700 /scratch/$LOGIN
   #> Limit the member to 1 TB of scratch
   #= Run `xfs_quota` with `limit bsoft=900g bhard=1t $LOGIN`
   xfs_quota -x -c "limit bsoft=900g bhard=1t $LOGIN" /scratch
   #> Save the login and temporary password privately
   (umask 077; printf '%s\t%s\n' $LOGIN "$TEMP_PW" >> /root/new-accounts.tsv)
done
#> Let lab members lock unlimited memory
#= Write `/etc/security/limits.d/lab.conf`
printf '@lab %s memlock unlimited\n' soft hard > /etc/security/limits.d/lab.conf
#> Make the software readable by all but not writable
chmod -R a+rX,go-w $SW

step "Slurm"
#> Copy the munge key from the head node
#= Download `root@head.lab.example.com:/etc/munge/munge.key`
scp -p root@head.lab.example.com:/etc/munge/munge.key /etc/munge/
#> Make the munge key readable only by `munge`
chown munge: /etc/munge/munge.key; chmod 400 /etc/munge/munge.key
#> Get this node's hardware line for Slurm
#= Pick the node line from `slurmd`
NODE_LINE=$(slurmd -C | head -1)
#> Add this node and its GPUs to `slurm.conf` if missing
#= May append `$NODE_LINE Gres=gpu:$NGPU` to `/etc/slurm/slurm.conf`
#-
grep -q "^NodeName=$(hostname -s) " /etc/slurm/slurm.conf || echo "$NODE_LINE Gres=gpu:$NGPU" >> /etc/slurm/slurm.conf
#> Enable and start munge and the Slurm daemon
systemctl enable --now munge slurmd
#> Check that munge can encode and decode a credential
munge -n | unmunge | grep -q 'STATUS:.*Success'
#> Put this node into service
#= Run `scontrol update`, ignoring failure
scontrol update NodeName=$(hostname -s) State=RESUME || true

#> Start the containers step
#= Print the message `Containers`
step "Containers"
#> Install Apptainer and Podman
dnf -y install apptainer podman
#> Let containers use the GPUs, if there are any
#= Install package `nvidia-container-toolkit` and more if `$NGPU` is greater than 0
if [ "$NGPU" -gt 0 ]; then
   #> Install the NVIDIA container toolkit
   dnf -y install nvidia-container-toolkit
   #> Generate the CDI description of the GPUs
   #= Run `nvidia-ctk cdi generate`
   nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml
   #> Allow containers to use devices under SELinux
   #= Turn on the SELinux switch `container_use_devices` permanently
   setsebool -P container_use_devices on
fi
#> Bind scratch and data into Apptainer containers
#= Run `apptainer config global` with `bind path`
apptainer config global --set "bind path" /scratch,/data
#> Keep each user's Apptainer cache on scratch
#= Write a line for `APPTAINER_CACHEDIR` to `apptainer-cache.sh`
echo 'export APPTAINER_CACHEDIR=/scratch/$USER/.apptainer' > /etc/profile.d/apptainer-cache.sh
#> Create the shared images directory
mkdir -p $SW/images
#> Build the container images that are out of date
#-
#= For each `DEF`, may run `apptainer build`
for DEF in /root/setup/containers/*.def; do
   #> Name the image after its definition file
   SIF=$SW/images/$(basename ${DEF%.def}).sif
   #> Skip images newer than their definition
   #= Skip this round if `$SIF` is newer than `$DEF`
   [ $SIF -nt $DEF ] && continue
   #> Build the image, replacing any old one
   #= Run `apptainer build`
   apptainer build --force $SIF $DEF 2>&1 | tee $SW/logs/$(basename $SIF).log
done

step "Licensed software"
#> Find the latest solver ISO on the datasets share
#= Pick `ISO` from `ls`
ISO=$(ls -v /data/datasets/installers/flowsolver-*.iso 2>/dev/null | tail -n 1)
#> Install the solver if an ISO was found
#= Check if `$ISO` is set; may delete files
if [ -n "$ISO" ]; then
   #>> Extract the version number from the ISO's name
   #= Get the solver version from the base name of `$ISO`
   #-
   SOLVER_VER=$(basename $ISO | grep -oP '\d+(\.\d+)+')
   #> Create a temporary mount point
   #= Create a temporary directory
   MNT=$(mktemp -d)
   #> Mount the ISO read-only
   #= Mount `$ISO` on `$MNT`, with options `loop,ro`
   mount -o loop,ro "$ISO" $MNT
   #> Run the solver's installer silently
   #= Run `$MNT/install`
   $MNT/install -mode silent -agreeToLicense yes -destinationFolder $SW/flowsolver/$SOLVER_VER
   #> Unmount the ISO and remove the mount point
   #= Unmount `$MNT`; on success, delete directory `$MNT` if empty
   umount $MNT && rmdir $MNT
   #> Point the solver at the licence server
   #= Write `network.lic`
   printf 'SERVER %s ANY 27000\nUSE_SERVER\n' licenses.lab.example.com > $SW/flowsolver/$SOLVER_VER/network.lic
   #> Add a module for the solver
   #= Call `write_module flowsolver`
   write_module flowsolver $SOLVER_VER $SW/flowsolver/$SOLVER_VER
else
   #> Say that the solver is skipped
   #= Print `No FlowSolver image was found on the share…`
   echo "No FlowSolver image was found on the share, skipping it."
fi

step "Health checks"
#> Install the disk, sensor and benchmark tools
#= Install packages `smartmontools`, `lm_sensors`, `fio` and `stress-ng`
dnf -y install smartmontools lm_sensors fio stress-ng
#> Detect the hardware sensors without prompts
#= Run `sensors-detect`, saving to `sensors-detect.log`
sensors-detect --auto > $SW/logs/sensors-detect.log
#> Have disk warnings mailed to the lab's admins
#= Edit the `DEVICESCAN` lines in `smartd.conf`
#-
sed -i 's/^DEVICESCAN.*/DEVICESCAN -a -m lab-admins@example.com/' /etc/smartmontools/smartd.conf
#> Check the health of each disk
#= For each `DEV`, may print `WARNING: $DEV failed its health check`
for DEV in $(smartctl --scan | cut -d' ' -f1); do
   #> Warn if the disk does not pass its SMART check
   #= May print `WARNING: $DEV failed its health check`
   smartctl -H $DEV | grep -qE 'PASSED|OK' || echo "WARNING: $DEV failed its health check"
done
#> Measure the write bandwidth of scratch
#= Extract `WRITE_KBS` from `fio`
WRITE_KBS=$(fio --name=probe --directory=/scratch --size=4G --rw=write --bs=1M --direct=1 --output-format=json | jq '.jobs[0].write.bw')
#> Delete the benchmark files
rm -f /scratch/probe.*
#> Show the scratch write speed
#= Print `Scratch writes at $((WRITE_KBS / 1024)) MB/s`
echo "Scratch writes at $((WRITE_KBS / 1024)) MB/s"
#> Stress the CPUs for a minute and log the results
#= Run `stress-ng`, writing the output and errors to `burn-in.log`
stress-ng --cpu $NJOBS --timeout 60s --metrics-brief &> $SW/logs/burn-in.log
#> Read the machine's serial number
#= Set `SERVICE_TAG` to the machine's `system-serial-number`
SERVICE_TAG=$(dmidecode -s system-serial-number)
#> Add this machine to the inventory file
#= Append to `/root/setup/inventory.csv`
echo "$(hostname -s),$SERVICE_TAG,$NGPU,$(date -I)" >> /root/setup/inventory.csv

#> Write a login banner with the hostname
figlet -w 100 "$(hostname -s)" > /etc/motd
#> Delete the unpacked sources, keeping the archives
#= Find the directories directly in `$SRC`, and delete them
find $SRC -mindepth 1 -maxdepth 1 -type d -exec rm -rf {} +
#> Report the total time and where the passwords are
#= Print `Setup took $(date -ud @$SECONDS +%T)…`
echo "Setup took $(date -ud @$SECONDS +%T). New passwords are in /root/new-accounts.tsv"
