#!/usr/bin/env bash
#> Fail fast on errors, unset variables and broken pipelines
set -o errexit -o nounset -o pipefail
#> Report the line and command of any failure
#= When a command fails, print `line $LINENO: $BASH_COMMAND`
trap 'echo "!! line $LINENO: $BASH_COMMAND" >&2' ERR
#> Mount the new system at `/mnt`
#= Set `target` to `/mnt`
target=/mnt
#> Set the Btrfs mount options
#= Set `btrfs_opts` to `noatime,compress=zstd:1,space_cache=v2,discard=async`
btrfs_opts="noatime,compress=zstd:1,space_cache=v2,discard=async"
#> Map each subvolume to its mount point
#= Set `subvols` to `[@home]=home` and 3 more
declare -A subvols=([@home]=home [@log]=var/log [@pkg]=var/cache/pacman/pkg [@snapshots]=.snapshots)
#> List the base packages
#= Set the packages to `base` and 9 more
packages=(base base-devel linux linux-firmware btrfs-progs networkmanager sudo git neovim zram-generator)
#> Find the directory this script lives in
#+ Set `here` to the absolute path of the script's directory
here=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" &>/dev/null && pwd -P)

#> Print a highlighted message
msg() { printf '\e[1;32m::\e[0m \e[1m%s\e[0m\n' "$*"; }
#> Print an error and quit
oops() { printf '\e[1;31m::\e[0m %s\n' "$*" >&2; exit 1; }
#> Run a command inside the new system
inside() { arch-chroot "$target" "$@"; }

#>> Print a partition's path, adding `p` where needed
#+ If `$disk` ends with a digit, print `${disk}p$1`; otherwise, print `${disk}$1`
part() {
  if [[ $disk == *[0-9] ]]; then echo "${disk}p$1"; else echo "${disk}$1"; fi
}

#> Unmount the target and close the encrypted volume
#-
teardown() {
  #> Flush pending writes to disk
  sync
  #> Unmount everything under the target if mounted
  #= Unmount `$target` if it is a mount point
  mountpoint -q "$target" && umount -R "$target"
  #> Close `cryptroot` if it is open
  #= Close the encrypted device `cryptroot` if `/dev/mapper/cryptroot` is a block device
  [[ -b /dev/mapper/cryptroot ]] && cryptsetup close cryptroot
  return 0
}

#> Require a UEFI boot
#= Exit with an error if `/sys/firmware/efi/efivars` is missing
[[ -d /sys/firmware/efi/efivars ]] || oops "This installer only supports machines booted in UEFI mode."
#> Load the keyboard layout, defaulting to US
#= Run `loadkeys` with `${KEYMAP:-us}`
loadkeys "${KEYMAP:-us}"
#> Connect to Wi-Fi if there is no default route
if ! ip route show default | grep -q .; then
  #> Find the first wireless interface
  #= Extract `wlan` from the wireless interfaces
  #-
  wlan=$(iw dev | awk '$1 == "Interface" { print $2; exit }')
  #> Unblock the Wi-Fi radio
  rfkill unblock wifi
  #> Scan for networks and list them
  #= Run `iwctl` with `station "$wlan" scan` and more
  iwctl station "$wlan" scan && sleep 3 && iwctl station "$wlan" get-networks
  #> Ask for the network name
  read -rp "Network name: " ssid
  #> Connect to the chosen network
  #= Run `iwctl` with `station "$wlan" connect "$ssid"`
  iwctl station "$wlan" connect "$ssid"
fi
#> Turn on network time sync
timedatectl set-ntp true

#>> List the disks, leaving out loop, optical and RAM devices
mapfile -t disks < <(lsblk -dpno NAME,SIZE,MODEL | grep -Ev 'loop|/sr[0-9]|zram')
#> Quit if no disks were found
#= Exit with an error if the array `disks` is empty
(( ${#disks[@]} )) || oops "No disks were found."
#> Let the user choose a disk
#-
select entry in "${disks[@]}"; do
  #> Take the device path from the chosen entry
  #= Set `disk` to `$entry` up to its first space
  #+ Set `disk` to `$entry` up to its first space
  disk=${entry%% *}
  #> Accept the choice if it is a block device
  #= Leave the loop if the disk is a block device
  [[ -b $disk ]] && break
done
#> Get the disk's size in GiB
#= Compute `size_gib`
size_gib=$(( $(blockdev --getsize64 "$disk") / 1024 ** 3 ))
#> Require a disk of at least 20 GiB
#= Exit with an error if `size_gib` is less than 20
(( size_gib >= 20 )) || oops "$disk has only ${size_gib} GiB; at least 20 are needed."
#> Show the disk's current partitions
lsblk -o NAME,SIZE,FSTYPE,LABEL,MOUNTPOINTS "$disk"
#> Ask the user to confirm by retyping the disk path
read -rp "ALL DATA on $disk will be destroyed. Type its path to continue: " again
#> Quit unless the path matches
#= Exit with an error unless `$again` is `$disk`
[[ $again == "$disk" ]] || oops "That did not match, leaving the disk alone."
#> Ask for the hostname, suggesting `archbox`
read -rep "Hostname: " -i archbox host
#> Ask for the user name
read -rp "User name: " login
#>> Require a valid lowercase user name
#= Exit with an error, depending on `$login`
[[ $login =~ ^[a-z_][a-z0-9_-]{0,31}$ ]] || oops "'$login' is not a valid user name."
#> Read the disk passphrase silently
IFS= read -rsp "Disk passphrase: " passphrase && echo

#> Announce partitioning
#= Print `Partitioning $disk`
msg "Partitioning $disk"
#> Release mounts left from an earlier run
teardown
#> Erase all filesystem signatures from the disk
wipefs --all --force "$disk"
#> Destroy the disk's partition table
#= Destroy the GPT and MBR partition tables of `$disk`
sgdisk --zap-all "$disk"
#>> Create a 1 GiB EFI partition and a root partition
#= Change the partitions of `$disk`
sgdisk -n1:0:+1G -t1:ef00 -c1:ESP -n2:0:0 -t2:8309 -c2:system "$disk"
#> Reread the partition table and wait for devices
#= Make the kernel reread the partition table of `$disk` and more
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
#= Mount `/dev/mapper/cryptroot` on `$target`
mount /dev/mapper/cryptroot "$target"
#> Create the root subvolume and all the others
#= Create the Btrfs subvolume `$target/$sv` for each `sv`
for sv in @ "${!subvols[@]}"; do
  btrfs subvolume create "$target/$sv"
done
#> Unmount the target
#= Unmount `$target`
umount "$target"
#> Mount the root subvolume
#= Mount `/dev/mapper/cryptroot` on `$target`, with options `$btrfs_opts,subvol=@`
mount -o "$btrfs_opts,subvol=@" /dev/mapper/cryptroot "$target"
#> Mount each subvolume at its mount point
#= For each `sv`, mount `/dev/mapper/cryptroot` on `$target/${subvols[$sv]}`, with options `$btrfs_opts,subvol=$sv`
for sv in "${!subvols[@]}"; do
  mount --mkdir -o "$btrfs_opts,subvol=$sv" /dev/mapper/cryptroot "$target/${subvols[$sv]}"
done
#> Mount the EFI partition at `boot`
#= Mount `$esp` on `$target/boot`, with options `fmask=0077,dmask=0077`
mount --mkdir -o fmask=0077,dmask=0077 "$esp" "$target/boot"
#>> Disable copy-on-write for the log directory
chattr +C "$target/var/log"

#> Read the CPU vendor
#= Extract `vendor` from `/proc/cpuinfo`
vendor=$(grep -m1 '^vendor_id' /proc/cpuinfo | awk '{print $3}')
#> Add the microcode package for the CPU
#= Set the packages, depending on `$vendor`
#-
case $vendor in
  GenuineIntel) packages+=(intel-ucode) ;;
  AuthenticAMD) packages+=(amd-ucode) ;;
esac
#> Add the NVIDIA driver if such a card is present
#= May add `nvidia-open` and `nvidia-utils` to the packages
if lspci -mm | grep -E 'VGA|3D' | grep -qi nvidia; then
  packages+=(nvidia-open nvidia-utils)
fi
#> Add power tools if the machine has a battery
#= Add `tlp` and `brightnessctl` to the packages if `compgen` succeeds
compgen -G '/sys/class/power_supply/BAT*' >/dev/null && packages+=(tlp brightnessctl)
#> Add guest tools when running in a VM
#= Set the packages, depending on the kind of virtualization in use
#-
case $(systemd-detect-virt || true) in
  kvm | qemu) packages+=(qemu-guest-agent) ;;
  vmware) packages+=(open-vm-tools) ;;
  oracle) packages+=(virtualbox-guest-utils) ;;
esac
#> Add the extra packages from the list file
#= Extend `packages` if `extra-packages.txt` exists
if [[ -f $here/extra-packages.txt ]]; then
  #>> Append the listed packages, ignoring comments
  #= Extend the packages
  #-
  packages+=($(sed 's/#.*//' "$here/extra-packages.txt" | xargs))
fi

#> Announce how many packages will be installed
#= Print `Installing ${#packages[@]} packages…`
msg "Installing ${#packages[@]} packages, this is the slow part"
#> Save the fastest recent HTTPS mirrors
reflector --protocol https --latest 15 --sort rate --save /etc/pacman.d/mirrorlist
#> Enable colour and parallel downloads in pacman
#= Edit `/etc/pacman.conf`
#-
sed -i -E 's/^#(Color|ParallelDownloads)/\1/' /etc/pacman.conf
#> Update the Arch keyring
pacman -Sy --noconfirm --needed archlinux-keyring
#> Install the packages into the target
#= Run `pacstrap` with `-K "$target" "${packages[@]}"`
pacstrap -K "$target" "${packages[@]}"
#>> Generate the fstab without subvolume IDs
#= Append to `$target/etc/fstab` from `genfstab`
genfstab -U "$target" | sed -E 's/,subvolid=[0-9]+//' >> "$target/etc/fstab"
#>> Enable the `multilib` repository in the new system
#-
#= Edit `pacman.conf`, removing text
sed -i '/^#\[multilib\]/,+1 s/^#//' "$target/etc/pacman.conf"

msg "Configuring the new system"
#> Set the new system's time zone
#= Symlink `localtime` to `/usr/share/zoneinfo/${ZONE:-UTC}`
ln -sf "/usr/share/zoneinfo/${ZONE:-UTC}" "$target/etc/localtime"
#> Set the hardware clock from the system time
#= Run `arch-chroot` with `"$target" hwclock --systohc`
inside hwclock --systohc
#> Add the US English locale to the list to generate
#= Append `en_US.UTF-8 UTF-8` to `locale.gen`
echo 'en_US.UTF-8 UTF-8' >> "$target/etc/locale.gen"
#> Generate the locales in the new system
#= Run `arch-chroot` with `"$target" locale-gen`
inside locale-gen
#> Save the console keymap
#= Write `KEYMAP=${KEYMAP:-us}` to `vconsole.conf`
echo "KEYMAP=${KEYMAP:-us}" > "$target/etc/vconsole.conf"
#> Write the hostname
#= Write `$host` to `$target/etc/hostname`
echo "$host" > "$target/etc/hostname"
#> Write the hosts file
cat > "$target/etc/hosts" <<HOSTS
127.0.0.1 localhost
::1       localhost
127.0.1.1 $host.localdomain $host
HOSTS
#> Configure zram at half the memory
#= Write `zram-generator.conf`
printf '[zram0]\nzram-size = ram / 2\ncompression-algorithm = zstd\n' > "$target/etc/systemd/zram-generator.conf"
#> Set the initramfs hooks, including disk encryption
#= Edit the `HOOKS` lines in `mkinitcpio.conf`
#-
sed -i 's/^HOOKS=.*/HOOKS=(systemd autodetect microcode modconf keyboard sd-vconsole block sd-encrypt filesystems)/' "$target/etc/mkinitcpio.conf"
#> Rebuild all initramfs images
#= Call `inside mkinitcpio`
inside mkinitcpio -P

#> Install the systemd-boot loader
#= Call `inside bootctl install`
inside bootctl install
#> Get the encrypted partition's UUID
#= Set `luks_uuid` to the `UUID` of `$luks`
luks_uuid=$(blkid -s UUID -o value "$luks")
#> Build the kernel command line for the encrypted root
#= Form `cmdline` from `$luks_uuid`
cmdline="rd.luks.name=$luks_uuid=cryptroot root=/dev/mapper/cryptroot rootflags=subvol=@ rw quiet"
#> Write the normal and fallback boot entries
#= Write `arch$variant.conf` for each variant
#-
for variant in '' -fallback; do
  #> Write this variant's boot entry
  #= Write `arch$variant.conf`
  printf '%s\n' "title Arch Linux$variant" "linux /vmlinuz-linux" "initrd /initramfs-linux$variant.img" "options $cmdline" \
    > "$target/boot/loader/entries/arch$variant.conf"
done
#> Offer TPM unlocking if the machine has a TPM
if [[ -c /dev/tpmrm0 ]]; then
  #> Ask whether to unlock the disk with the TPM
  #= Ask for confirmation and read one character into `yn`
  read -rn1 -p "Unlock the disk automatically with the TPM? [y/N] " yn
  #> Enrol the TPM if the answer is yes
  #= Run `systemd-cryptenroll`, depending on `$yn`
  [[ ${yn,} == y ]] && PASSWORD=$passphrase systemd-cryptenroll --tpm2-device=auto --tpm2-pcrs=7 "$luks"
fi
#> Back up the LUKS header to root's home
#= Run `cryptsetup luksHeaderBackup`
cryptsetup luksHeaderBackup "$luks" --header-backup-file "$target/root/luks-header-$host.img"
#> Forget the passphrase
unset passphrase

#> Create the user with admin and media groups
#= Call `inside useradd`
inside useradd --create-home --groups wheel,video,audio --shell /bin/bash "$login"
#> Keep asking until the user's password is set
#= Print a message repeatedly until `inside passwd "$login"` succeeds
until inside passwd "$login"; do echo "Let's try that again."; done
#> Lock the root password
#= Run `arch-chroot` with `"$target" passwd --lock root`
inside passwd --lock root
#> Let the `wheel` group use sudo
#= Write `$target/etc/sudoers.d/wheel`
echo '%wheel ALL=(ALL:ALL) ALL' > "$target/etc/sudoers.d/wheel"
#> Enable networking, time sync and maintenance units
#= Enable the services `NetworkManager` and 3 more
systemctl --root="$target" enable NetworkManager systemd-timesyncd fstrim.timer systemd-boot-update
#> Copy the overlay files into the new system, if any
#= Copy `$here/overlay` to `$target` if `$here/overlay` exists
[[ -d $here/overlay ]] && cp -rT --no-preserve=ownership "$here/overlay" "$target"
#> Fetch the user's dotfiles if a repository is given
#= Check if `$DOTFILES_REPO` is set
if [[ -n ${DOTFILES_REPO:-} ]]; then
  #> Clone the dotfiles as the new user
  inside sudo -u "$login" git clone --depth 1 --recurse-submodules "$DOTFILES_REPO" "/home/$login/.dotfiles"
fi
#> Ask which desktop to install
read -rp "Desktop (gnome, plasma, sway or none): " desktop
#> Choose the desktop's packages and login manager
#-
#= Choose what to do by `$desktop` in lower case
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
  #= Run `arch-chroot` with `"$target" systemctl enable "$greeter.service"`
  inside systemctl enable "$greeter.service"
  #> Create the user's standard folders
  #= Run `arch-chroot` with `"$target" runuser -l "$login" -c xdg-user-dirs-update`
  inside runuser -l "$login" -c xdg-user-dirs-update
fi
#> Set up Bluetooth if an adapter is present
#= Call `inside pacman` and more if `/sys/class/bluetooth` exists
if [[ -d /sys/class/bluetooth ]]; then
  #> Install the Bluetooth stack and enable it
  #= Call `inside systemctl enable bluetooth` and more
  inside pacman -S --noconfirm bluez bluez-utils && inside systemctl enable bluetooth
fi
#> Make `makepkg` build on all CPU cores
#= Edit the `MAKEFLAGS` lines in `makepkg.conf`
#-
sed -i "s/^#MAKEFLAGS=.*/MAKEFLAGS=\"-j$(nproc)\"/" "$target/etc/makepkg.conf"
#> Blacklist the PC speaker module
#= Write `blacklist pcspkr` to `nobeep.conf`
echo 'blacklist pcspkr' > "$target/etc/modprobe.d/nobeep.conf"
#> Set up Secure Boot if the firmware is in setup mode
#= Call `inside pacman` and more, depending on what `bootctl status` shows
if bootctl status 2>/dev/null | grep -q 'Secure Boot: disabled (setup)'; then
  #> Install `sbctl` in the new system
  #= Run `arch-chroot` with `"$target" pacman -S --noconfirm sbctl`
  inside pacman -S --noconfirm sbctl
  #> Create Secure Boot keys and enrol them alongside Microsoft's
  #= Call `inside sbctl create-keys` and more
  inside sbctl create-keys && inside sbctl enroll-keys --microsoft
  #> Sign the kernel and the boot loader
  #= For each image, call `inside sbctl sign`
  for image in /boot/vmlinuz-linux /boot/EFI/systemd/systemd-bootx64.efi; do inside sbctl sign --save "$image"; done
fi
#> Show the firmware's boot order and Linux entries
efibootmgr | grep -E '^BootOrder|Linux'
#> Save the list of explicitly installed packages
#= Run `arch-chroot` with `"$target" pacman -Qqe`, saving to `packages-at-install.txt`
inside pacman -Qqe > "$target/root/packages-at-install.txt"
#> Delete the cached package files
#= Delete the files under `$target/var/cache/pacman/pkg` named `'*.pkg.tar.*'`
find "$target/var/cache/pacman/pkg" -type f -name '*.pkg.tar.*' -delete
#> Take a read-only snapshot of the fresh install
#= Take a read-only snapshot of `$target` at `fresh-install`
btrfs subvolume snapshot -r "$target" "$target/.snapshots/fresh-install"
#> Unmount and lock the disk
teardown
#> Count down ten seconds
#= Wait for 1 second in a loop
for ((n = 10; n > 0; n--)); do
  #> Show the seconds left before the reboot
  #= Print `Finished. Remove the USB stick; rebooting…`
  printf '\rFinished. Remove the USB stick; rebooting in %2d s (Ctrl-C to stay)' "$n"
  sleep 1
done
#> Reboot the machine
systemctl reboot
