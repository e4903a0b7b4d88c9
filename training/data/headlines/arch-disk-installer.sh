#!/usr/bin/env bash
#> Fail fast on errors, unset variables and broken pipelines
set -o errexit -o nounset -o pipefail
#> Report the line and command of any failure
trap 'echo "!! line $LINENO: $BASH_COMMAND" >&2' ERR
#> Mount the new system at `/mnt`
target=/mnt
#> Set the Btrfs mount options
btrfs_opts="noatime,compress=zstd:1,space_cache=v2,discard=async"
#> Map each subvolume to its mount point
declare -A subvols=([@home]=home [@log]=var/log [@pkg]=var/cache/pacman/pkg [@snapshots]=.snapshots)
#> List the base packages
packages=(base base-devel linux linux-firmware btrfs-progs networkmanager sudo git neovim zram-generator)
#> Find the directory this script lives in
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" &>/dev/null && pwd -P)

#> Print a highlighted message
msg() { printf '\e[1;32m::\e[0m \e[1m%s\e[0m\n' "$*"; }
#> Print an error and quit
oops() { printf '\e[1;31m::\e[0m %s\n' "$*" >&2; exit 1; }
#> Run a command inside the new system
inside() { arch-chroot "$target" "$@"; }

#>> Print a partition's path, adding `p` where needed
part() {
  if [[ $disk == *[0-9] ]]; then echo "${disk}p$1"; else echo "${disk}$1"; fi
}

#> Unmount the target and close the encrypted volume
teardown() {
  #> Flush pending writes to disk
  sync
  #> Unmount everything under the target if mounted
  mountpoint -q "$target" && umount -R "$target"
  #> Close `cryptroot` if it is open
  [[ -b /dev/mapper/cryptroot ]] && cryptsetup close cryptroot
  return 0
}

#> Require a UEFI boot
[[ -d /sys/firmware/efi/efivars ]] || oops "This installer only supports machines booted in UEFI mode."
#> Load the keyboard layout, defaulting to US
loadkeys "${KEYMAP:-us}"
#> Connect to Wi-Fi if there is no default route
if ! ip route show default | grep -q .; then
  #> Find the first wireless interface
  wlan=$(iw dev | awk '$1 == "Interface" { print $2; exit }')
  #> Unblock the Wi-Fi radio
  rfkill unblock wifi
  #> Scan for networks and list them
  iwctl station "$wlan" scan && sleep 3 && iwctl station "$wlan" get-networks
  #> Ask for the network name
  read -rp "Network name: " ssid
  #> Connect to the chosen network
  iwctl station "$wlan" connect "$ssid"
fi
#> Turn on network time sync
timedatectl set-ntp true

#>> List the disks, leaving out loop, optical and RAM devices
mapfile -t disks < <(lsblk -dpno NAME,SIZE,MODEL | grep -Ev 'loop|/sr[0-9]|zram')
#> Quit if no disks were found
(( ${#disks[@]} )) || oops "No disks were found."
#> Let the user choose a disk
select entry in "${disks[@]}"; do
  #> Take the device path from the chosen entry
  disk=${entry%% *}
  #> Accept the choice if it is a block device
  [[ -b $disk ]] && break
done
#> Get the disk's size in GiB
size_gib=$(( $(blockdev --getsize64 "$disk") / 1024 ** 3 ))
#> Require a disk of at least 20 GiB
(( size_gib >= 20 )) || oops "$disk has only ${size_gib} GiB; at least 20 are needed."
#> Show the disk's current partitions
lsblk -o NAME,SIZE,FSTYPE,LABEL,MOUNTPOINTS "$disk"
#> Ask the user to confirm by retyping the disk path
read -rp "ALL DATA on $disk will be destroyed. Type its path to continue: " again
#> Quit unless the path matches
[[ $again == "$disk" ]] || oops "That did not match, leaving the disk alone."
#> Ask for the hostname, suggesting `archbox`
read -rep "Hostname: " -i archbox host
#> Ask for the user name
read -rp "User name: " login
#>> Require a valid lowercase user name
[[ $login =~ ^[a-z_][a-z0-9_-]{0,31}$ ]] || oops "'$login' is not a valid user name."
#> Read the disk passphrase silently
IFS= read -rsp "Disk passphrase: " passphrase && echo

#> Announce partitioning
msg "Partitioning $disk"
#> Release mounts left from an earlier run
teardown
#> Erase all filesystem signatures from the disk
wipefs --all --force "$disk"
#> Destroy the disk's partition table
sgdisk --zap-all "$disk"
#>> Create a 1 GiB EFI partition and a root partition
sgdisk -n1:0:+1G -t1:ef00 -c1:ESP -n2:0:0 -t2:8309 -c2:system "$disk"
#> Reread the partition table and wait for devices
partprobe "$disk" && udevadm settle
#> Get the paths of the two partitions
esp=$(part 1) luks=$(part 2)
#> Format the EFI partition as FAT32
mkfs.fat -F 32 -n ESP "$esp"
#> Format the system partition with LUKS2 encryption
printf %s "$passphrase" | cryptsetup luksFormat --type luks2 --batch-mode --key-file - "$luks"
#> Unlock the encrypted partition as `cryptroot`
printf %s "$passphrase" | cryptsetup open --allow-discards --persistent --key-file - "$luks" cryptroot
#> Format the unlocked volume as Btrfs
mkfs.btrfs --force --label arch /dev/mapper/cryptroot
#> Mount the new filesystem at the target
mount /dev/mapper/cryptroot "$target"
#> Create the root subvolume and all the others
for sv in @ "${!subvols[@]}"; do
  btrfs subvolume create "$target/$sv"
done
#> Unmount the target
umount "$target"
#> Mount the root subvolume
mount -o "$btrfs_opts,subvol=@" /dev/mapper/cryptroot "$target"
#> Mount each subvolume at its mount point
for sv in "${!subvols[@]}"; do
  mount --mkdir -o "$btrfs_opts,subvol=$sv" /dev/mapper/cryptroot "$target/${subvols[$sv]}"
done
#> Mount the EFI partition at `boot`
mount --mkdir -o fmask=0077,dmask=0077 "$esp" "$target/boot"
#>> Disable copy-on-write for the log directory
chattr +C "$target/var/log"

#> Read the CPU vendor
vendor=$(grep -m1 '^vendor_id' /proc/cpuinfo | awk '{print $3}')
#> Add the microcode package for the CPU
case $vendor in
  GenuineIntel) packages+=(intel-ucode) ;;
  AuthenticAMD) packages+=(amd-ucode) ;;
esac
#> Add the NVIDIA driver if such a card is present
if lspci -mm | grep -E 'VGA|3D' | grep -qi nvidia; then
  packages+=(nvidia-open nvidia-utils)
fi
#> Add power tools if the machine has a battery
compgen -G '/sys/class/power_supply/BAT*' >/dev/null && packages+=(tlp brightnessctl)
#> Add guest tools when running in a VM
case $(systemd-detect-virt || true) in
  kvm | qemu) packages+=(qemu-guest-agent) ;;
  vmware) packages+=(open-vm-tools) ;;
  oracle) packages+=(virtualbox-guest-utils) ;;
esac
#> Add the extra packages from the list file
if [[ -f $here/extra-packages.txt ]]; then
  #>> Append the listed packages, ignoring comments
  packages+=($(sed 's/#.*//' "$here/extra-packages.txt" | xargs))
fi

#> Announce how many packages will be installed
msg "Installing ${#packages[@]} packages, this is the slow part"
#> Save the fastest recent HTTPS mirrors
reflector --protocol https --latest 15 --sort rate --save /etc/pacman.d/mirrorlist
#> Enable colour and parallel downloads in pacman
sed -i -E 's/^#(Color|ParallelDownloads)/\1/' /etc/pacman.conf
#> Update the Arch keyring
pacman -Sy --noconfirm --needed archlinux-keyring
#> Install the packages into the target
pacstrap -K "$target" "${packages[@]}"
#>> Generate the fstab without subvolume IDs
genfstab -U "$target" | sed -E 's/,subvolid=[0-9]+//' >> "$target/etc/fstab"
#>> Enable the `multilib` repository in the new system
sed -i '/^#\[multilib\]/,+1 s/^#//' "$target/etc/pacman.conf"

msg "Configuring the new system"
#> Set the new system's time zone
ln -sf "/usr/share/zoneinfo/${ZONE:-UTC}" "$target/etc/localtime"
#> Set the hardware clock from the system time
inside hwclock --systohc
#> Add the US English locale to the list to generate
echo 'en_US.UTF-8 UTF-8' >> "$target/etc/locale.gen"
#> Generate the locales in the new system
inside locale-gen
#> Save the console keymap
echo "KEYMAP=${KEYMAP:-us}" > "$target/etc/vconsole.conf"
#> Write the hostname
echo "$host" > "$target/etc/hostname"
#> Write the hosts file
cat > "$target/etc/hosts" <<HOSTS
127.0.0.1 localhost
::1       localhost
127.0.1.1 $host.localdomain $host
HOSTS
#> Configure zram at half the memory
printf '[zram0]\nzram-size = ram / 2\ncompression-algorithm = zstd\n' > "$target/etc/systemd/zram-generator.conf"
#> Set the initramfs hooks, including disk encryption
sed -i 's/^HOOKS=.*/HOOKS=(systemd autodetect microcode modconf keyboard sd-vconsole block sd-encrypt filesystems)/' "$target/etc/mkinitcpio.conf"
#> Rebuild all initramfs images
inside mkinitcpio -P

#> Install the systemd-boot loader
inside bootctl install
#> Get the encrypted partition's UUID
luks_uuid=$(blkid -s UUID -o value "$luks")
#> Build the kernel command line for the encrypted root
cmdline="rd.luks.name=$luks_uuid=cryptroot root=/dev/mapper/cryptroot rootflags=subvol=@ rw quiet"
#> Write the normal and fallback boot entries
for variant in '' -fallback; do
  #> Write this variant's boot entry
  printf '%s\n' "title Arch Linux$variant" "linux /vmlinuz-linux" "initrd /initramfs-linux$variant.img" "options $cmdline" \
    > "$target/boot/loader/entries/arch$variant.conf"
done
#> Offer TPM unlocking if the machine has a TPM
if [[ -c /dev/tpmrm0 ]]; then
  #> Ask whether to unlock the disk with the TPM
  read -rn1 -p "Unlock the disk automatically with the TPM? [y/N] " yn
  #> Enrol the TPM if the answer is yes
  [[ ${yn,} == y ]] && PASSWORD=$passphrase systemd-cryptenroll --tpm2-device=auto --tpm2-pcrs=7 "$luks"
fi
#> Back up the LUKS header to root's home
cryptsetup luksHeaderBackup "$luks" --header-backup-file "$target/root/luks-header-$host.img"
#> Forget the passphrase
unset passphrase

#> Create the user with admin and media groups
inside useradd --create-home --groups wheel,video,audio --shell /bin/bash "$login"
#> Keep asking until the user's password is set
until inside passwd "$login"; do echo "Let's try that again."; done
#> Lock the root password
inside passwd --lock root
#> Let the `wheel` group use sudo
echo '%wheel ALL=(ALL:ALL) ALL' > "$target/etc/sudoers.d/wheel"
#> Enable networking, time sync and maintenance units
systemctl --root="$target" enable NetworkManager systemd-timesyncd fstrim.timer systemd-boot-update
#> Copy the overlay files into the new system, if any
[[ -d $here/overlay ]] && cp -rT --no-preserve=ownership "$here/overlay" "$target"
#> Fetch the user's dotfiles if a repository is given
if [[ -n ${DOTFILES_REPO:-} ]]; then
  #> Clone the dotfiles as the new user
  inside sudo -u "$login" git clone --depth 1 --recurse-submodules "$DOTFILES_REPO" "/home/$login/.dotfiles"
fi
#> Ask which desktop to install
read -rp "Desktop (gnome, plasma, sway or none): " desktop
#> Choose the desktop's packages and login manager
case ${desktop,,} in
  gnome) de_pkgs=(gnome gnome-tweaks) greeter=gdm ;;
  plasma) de_pkgs=(plasma-meta konsole dolphin) greeter=sddm ;;
  sway) de_pkgs=(sway foot waybar greetd) greeter=greetd ;;
  *) de_pkgs=() ;;
esac
#> Install the desktop if one was chosen
if (( ${#de_pkgs[@]} )); then
  #> Install the desktop with audio and fonts
  inside pacman -S --noconfirm --needed "${de_pkgs[@]}" pipewire-pulse wireplumber noto-fonts
  #> Enable the login manager
  inside systemctl enable "$greeter.service"
  #> Create the user's standard folders
  inside runuser -l "$login" -c xdg-user-dirs-update
fi
#> Set up Bluetooth if an adapter is present
if [[ -d /sys/class/bluetooth ]]; then
  #> Install the Bluetooth stack and enable it
  inside pacman -S --noconfirm bluez bluez-utils && inside systemctl enable bluetooth
fi
#> Make `makepkg` build on all CPU cores
sed -i "s/^#MAKEFLAGS=.*/MAKEFLAGS=\"-j$(nproc)\"/" "$target/etc/makepkg.conf"
#> Blacklist the PC speaker module
echo 'blacklist pcspkr' > "$target/etc/modprobe.d/nobeep.conf"
#> Set up Secure Boot if the firmware is in setup mode
if bootctl status 2>/dev/null | grep -q 'Secure Boot: disabled (setup)'; then
  #> Install `sbctl` in the new system
  inside pacman -S --noconfirm sbctl
  #> Create Secure Boot keys and enrol them alongside Microsoft's
  inside sbctl create-keys && inside sbctl enroll-keys --microsoft
  #> Sign the kernel and the boot loader
  for image in /boot/vmlinuz-linux /boot/EFI/systemd/systemd-bootx64.efi; do inside sbctl sign --save "$image"; done
fi
#> Show the firmware's boot order and Linux entries
efibootmgr | grep -E '^BootOrder|Linux'
#> Save the list of explicitly installed packages
inside pacman -Qqe > "$target/root/packages-at-install.txt"
#> Delete the cached package files
find "$target/var/cache/pacman/pkg" -type f -name '*.pkg.tar.*' -delete
#> Take a read-only snapshot of the fresh install
btrfs subvolume snapshot -r "$target" "$target/.snapshots/fresh-install"
#> Unmount and lock the disk
teardown
#> Count down ten seconds
for ((n = 10; n > 0; n--)); do
  #> Show the seconds left before the reboot
  printf '\rFinished. Remove the USB stick; rebooting in %2d s (Ctrl-C to stay)' "$n"
  sleep 1
done
#> Reboot the machine
systemctl reboot
