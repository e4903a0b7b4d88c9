#!/bin/bash
#> Reset the elapsed-time counter
SECONDS=0
#> Use the current directory as the kernel directory
#= Set the kernel directory to the current directory
KERNEL_DIR="$(pwd)"
#> Default the device to `marlin`
#= Default `DEVICE` to `marlin`
DEVICE="${DEVICE:-marlin}"
#> Name the device's defconfig
#= Set `DEFCONFIG` to `vendor/${DEVICE}-perf_defconfig`
DEFCONFIG="vendor/${DEVICE}-perf_defconfig"
#> Set the Clang toolchain directory
#= Set `TC_DIR` to `$HOME/toolchains/clang-r498229b`
TC_DIR="$HOME/toolchains/clang-r498229b"
#> Set the AnyKernel3 directory
#= Set `AK3_DIR` to `$KERNEL_DIR/../AnyKernel3`
AK3_DIR="$KERNEL_DIR/../AnyKernel3"
#> Set the directory of the built boot images
#= Set `BOOT_DIR` to `$KERNEL_DIR/out/arch/arm64/boot`
BOOT_DIR=$KERNEL_DIR/out/arch/arm64/boot
#> Name the zip after the device and the current time
ZIPNAME="Ember-${DEVICE}-$(date '+%Y%m%d-%H%M').zip"
#> Get the latest commit's hash and subject
#= Get `COMMIT_HEAD` from `git log`
COMMIT_HEAD=$(git log --oneline -1)
#> Count the processor cores
#+ Set `PROCS` to the number of CPUs
PROCS=$(grep -c ^processor /proc/cpuinfo)
#> Get the total memory in gigabytes
#= Extract `RAM_GB` from `free`
#-
RAM_GB=$(free -g | awk '/^Mem:/{print $2}')
#> Read the distribution name from `/etc/os-release`
#= Get the distro from `/etc/os-release`
DISTRO=$(source /etc/os-release && echo "${PRETTY_NAME}")
#> Build the Telegram bot API address
#= Set `BOT_URL` to a URL on `api.telegram.org`
BOT_URL="https://api.telegram.org/bot${TG_TOKEN}"
#> Define the yellow colour code
yellow='\033[0;33m'
#> Target the `arm64` architecture
export ARCH=arm64 SUBARCH=arm64
#> Set the build user recorded in the kernel
#= Export `KBUILD_BUILD_USER` as `builder`
export KBUILD_BUILD_USER="builder"
#> Record this machine as the build host
#= Set `KBUILD_BUILD_HOST` to this machine's short host name
export KBUILD_BUILD_HOST=$(hostname -s)

#> Send a message to the Telegram chat
#= Define `tg_msg` to send data to `$BOT_URL/sendMessage`
tg_msg() {
	#> Post the text to the chat as HTML
	#= Send `chat_id=$CHAT_ID` and 2 more to `sendMessage` in a `POST` request
	curl -s -X POST "$BOT_URL/sendMessage" -d chat_id="$CHAT_ID" -d parse_mode=html -d text="$1" >/dev/null
}

#> Upload a file to the Telegram chat with its checksum
#= Define `tg_file` to send data to `$BOT_URL/sendDocument`
#-
tg_file() {
	#> Compute the file's MD5 checksum
	#-
	MD5=$(md5sum "$1" | cut -d' ' -f1)
	#> Upload the file with a caption and checksum
	#= Send the form fields `document=@$1` and 2 more to `sendDocument` in a `POST` request
	curl --progress-bar -F document=@"$1" -F chat_id="$CHAT_ID" -F caption="$2 | MD5: $MD5" "$BOT_URL/sendDocument"
}

#>> Run `make` with the LLVM cross-compile settings
kmake() {
	#> Build into `out` with Clang and the given targets
	#= Run `make`
	make -j"$PROCS" O=out CC="ccache clang" LLVM=1 LLVM_IAS=1 CROSS_COMPILE=aarch64-linux-gnu- "$@"
}

#> Install the build packages for this distribution
#-
setup_host() {
	#> Install the packages on Arch or Debian, or warn otherwise
	if [ -f /etc/arch-release ]; then
		#> Upgrade the system and install the build packages
		sudo pacman -Syu --needed --noconfirm base-devel bc cpio ccache dtc pahole zip
	elif [ -f /etc/debian_version ]; then
		#> Enable 32-bit packages
		sudo dpkg --add-architecture i386
		#> Refresh the package lists and install the build packages
		#= Install packages `bc` and 7 more
		sudo apt update && sudo apt install -y bc bison flex libssl-dev libelf-dev device-tree-compiler ccache zip
	else
		#> Warn that dependencies must be installed by hand
		#= Print `Unknown distro ($DISTRO), install the dependencies yourself`
		echo -e "${yellow}Unknown distro ($DISTRO), install the dependencies yourself\033[0m"
	fi
	#>> Add swap on machines with less than 16 GB of memory
	#-
	if [ "$RAM_GB" -lt 16 ] && ! swapon --show | grep -q /swapfile; then
		#> Allocate a 12 GB swap file
		#= Allocate 12 GiB of disk space for `/swapfile`
		sudo fallocate -l 12G /swapfile
		#> Restrict the swap file to its owner
		#= Set the permissions on `/swapfile` to mode 0600, as root
		sudo chmod 0600 /swapfile
		#> Format and enable the swap file
		#= Format `/swapfile` as swap space and enable swapping to `/swapfile`
		sudo mkswap /swapfile && sudo swapon /swapfile
	fi
	#> Limit the compiler cache to 30 GB
	ccache -M 30G
}

#> Fetch the toolchain and AnyKernel3
fetch_tools() {
	#> Download Clang if its directory is missing
	#= Check if `$TC_DIR` is missing; may delete files
	if ! [ -d "$TC_DIR" ]; then
		#> Say that Clang is being downloaded
		#= Print `Clang not found! Downloading to $TC_DIR...`
		echo "Clang not found! Downloading to $TC_DIR..."
		#> Create the toolchain directory
		mkdir -p "$TC_DIR"
		#> Download the Clang archive over several connections
		#= Download `https://mirror.example.com/toolchains/$(basename "$TC_DIR").tar.gz` as `clang.tar.gz`
		aria2c -x16 -s16 -d /tmp -o clang.tar.gz "https://mirror.example.com/toolchains/$(basename "$TC_DIR").tar.gz"
		#> Unpack Clang, exiting on failure
		#= Extract the archive `/tmp/clang.tar.gz` into `$TC_DIR`, or else exit
		#-
		if ! tar -C "$TC_DIR" -zxf /tmp/clang.tar.gz; then
			#> Say that extraction failed
			echo "Extraction failed! Aborting..."
			exit 1
		fi
		#> Delete the downloaded Clang archive
		rm /tmp/clang.tar.gz
	fi
	#> Reset the AnyKernel3 checkout, or clone it
	if [ -d "$AK3_DIR/.git" ]; then
		#> Discard local changes and match the device's remote branch
		git -C "$AK3_DIR" fetch origin && git -C "$AK3_DIR" reset --hard "origin/$DEVICE"
		#> Delete untracked and ignored files from AnyKernel3
		git -C "$AK3_DIR" clean -fdx
	else
		#> Clone the device's branch of AnyKernel3
		#= Clone `https://git.example.com/ember/AnyKernel3.git`
		git clone -q --depth=1 -b "$DEVICE" https://git.example.com/ember/AnyKernel3.git "$AK3_DIR"
	fi
	#> Put the toolchain first on `PATH`
	#= Add `$TC_DIR/bin` to the front of the exported variable `PATH`
	export PATH="$TC_DIR/bin:$PATH"
	#>> Get Clang's version line without its URL
	#= Get the compiler string by running `clang` and `perl`
	COMPILER_STRING=$(clang --version | head -n 1 | perl -pe 's/\(http.*?\)//gs' | sed -e 's/  */ /g')
}

#> Apply the queued patches and picks
apply_queue() {
	#> Apply each patch listed in the series file
	#-
	grep -v '^#' patches/series | while read -r PATCH; do
		#>> Skip patches that are already applied
		#= Skip this round if `git apply` succeeds
		git apply --reverse --check "patches/$PATCH" 2>/dev/null && continue
		#> Apply the patch, backing out and exiting on failure
		git am -3 "patches/$PATCH" || { git am --abort; exit 1; }
	done
	#> Cherry-pick each extra commit
	#= For each `SHA`, apply the changes of `$SHA` to the current branch
	for SHA in ${EXTRA_PICKS//,/ }; do
		#> Cherry-pick the commit, noting its origin
		git cherry-pick -x "$SHA"
	done
	#> Add the Wi-Fi driver to the Makefile if missing
	#= Append to `drivers/Makefile` unless a line matches `rtl8812au` in `drivers/Makefile`
	grep -q "rtl8812au" drivers/Makefile || echo 'obj-$(CONFIG_88XXAU) += rtl8812au/' >> drivers/Makefile
	#>> Source the driver's Kconfig before `endmenu`
	#+ Insert the line `source "drivers/rtl8812au/Kconfig"` before each line that starts with `endmenu` in `drivers/Kconfig`
	sed -i '/^endmenu/i source "drivers/rtl8812au/Kconfig"' drivers/Kconfig
}

#> Generate and adjust the kernel configuration
#= Define `configure` to run `scripts/config`, `Makefile` and more; may call `kmake` and 2 more
configure() {
	#> Generate the configuration from the defconfig
	kmake "$DEFCONFIG"
	#> Set the local version to include the CI run number
	#= Run `scripts/config` with `--file out/.config --set-str LOCALVERSION "-Ember-r${CI_RUN_NUMBER:-0}"`
	scripts/config --file out/.config --set-str LOCALVERSION "-Ember-r${CI_RUN_NUMBER:-0}"
	#> Enable ThinLTO or merge the debug options
	#= Run `scripts/config` or `merge_config.sh`, depending on the variant
	#-
	if [[ "$VARIANT" != "debug" ]]; then
		#> Enable ThinLTO and disable debug info
		#= Run `scripts/config`
		scripts/config --file out/.config -e LTO_CLANG_THIN -d DEBUG_INFO
	else
		#> Merge the debug options into the configuration
		#= Run `merge_config.sh`
		scripts/kconfig/merge_config.sh -m -O out out/.config kernel/configs/debug.config
		#> Add `-debug` to the zip name
		ZIPNAME="${ZIPNAME%.zip}-debug.zip"
	fi
	#> Fill in new options with their defaults
	kmake olddefconfig
	#> Get the kernel version
	#= Run the `make` target `kernelversion`, and keep the output in `KERVER`
	KERVER=$(make -s kernelversion)
}

#> Compile the kernel and report a failure
#= Define `compile` to send data to `$BOT_URL/sendMessage` and more
compile() {
	#> Announce the build's details on Telegram
	#= Call `tg_msg`
	tg_msg "<b>Build started</b>%0ADevice: $DEVICE%0AKernel: $KERVER%0ACompiler: $COMPILER_STRING%0AHead: $COMMIT_HEAD"
	#> Build the image, device trees and modules, saving errors
	#= Call `kmake` to run `make` (build targets from a makefile) with `-j"$PROCS" O=out CC="ccache clang" LLVM=1 LLVM_IAS=1 CROSS_COMPILE=aarch64-linux-gnu- "$@"`
	kmake Image.gz dtbs modules 2> >(tee error.log >&2)
	#> Upload the error log and exit if no image was built
	#= Check if `Image.gz` is missing
	if [ ! -f "$BOOT_DIR/Image.gz" ]; then
		#> Show the first five compiler errors with context
		grep -m5 -B2 -A4 'error:' error.log
		#> Send the error log to Telegram
		#= Call `tg_file` to send data to `$BOT_URL/sendDocument`
		tg_file error.log "Build failed after $((SECONDS / 60)) minute(s)"
		exit 1
	fi
	#> Install stripped modules into the staging folder
	kmake INSTALL_MOD_PATH=modstage INSTALL_MOD_STRIP=1 modules_install
	#>> Join all device tree blobs into one file
	find "$BOOT_DIR/dts" -name '*.dtb' | sort | xargs cat > "$BOOT_DIR/dtb"
	#> Pack the overlays into `dtbo.img`
	python3 scripts/mkdtboimg.py create "$BOOT_DIR/dtbo.img" --page_size=4096 "$BOOT_DIR"/dts/vendor/*.dtbo
}

#> Build and sign the flashable zip
package() {
	#> Copy the kernel and device tree images into AnyKernel3
	#= Copy `$BOOT_DIR/Image.gz` and 2 more into `$AK3_DIR`
	cp "$BOOT_DIR"/{Image.gz,dtb,dtbo.img} "$AK3_DIR"
	#> Copy the kernel modules into AnyKernel3
	#= Find `.ko` files under `out/modstage` and copy each one into `…/lib/modules`
	find out/modstage -type f -iname '*.ko' -exec cp {} "$AK3_DIR/modules/vendor/lib/modules/" \;
	#> Enter the AnyKernel3 directory or exit
	#= Change to `$AK3_DIR`, or else exit
	cd "$AK3_DIR" || exit 1
	#> Set the kernel string in `anykernel.sh`
	#-
	#= Edit the `kernel.string` lines in `anykernel.sh`
	sed -i "s/^kernel.string=.*/kernel.string=Ember $KERVER for $DEVICE/" anykernel.sh
	#> Zip everything except Git files and the readme
	zip -r9 "$KERNEL_DIR/unsigned.zip" . -x '.git*' README.md '*placeholder'
	#> Return to the kernel directory
	#= Change to the kernel directory
	cd "$KERNEL_DIR"
	#> Sign the zip
	java -jar tools/zipsigner-3.0.jar unsigned.zip "$ZIPNAME"
	#> Delete the unsigned zip and the error log
	rm -f unsigned.zip error.log
}

#> Repack the stock boot image with the new kernel
#= Define `repack_boot` to run `unpack_bootimg`, `mkbootimg` and `avbtool`; may delete files
repack_boot() {
	#> Create a temporary directory
	#= Set `UNPACK` to a new temporary directory
	UNPACK=$(mktemp -d)
	#> Unpack the device's stock boot image
	#= Run `unpack_bootimg`
	unpack_bootimg --boot_img "stock/$DEVICE/boot.img" --out "$UNPACK"
	#> Build `boot.img` from the new kernel and stock ramdisk
	mkbootimg --header_version 3 --kernel "$BOOT_DIR/Image.gz" --ramdisk "$UNPACK/ramdisk" -o out/boot.img
	#> Add a verified-boot hash footer to the image
	avbtool add_hash_footer --image out/boot.img --partition_name boot --partition_size $((96 * 1024 * 1024))
	#> Delete the unpacked files
	#= Delete `$UNPACK` recursively
	rm -r "$UNPACK"
}

#> Flash the boot image after confirmation
#= Define `flash` to ask "Flash boot.img to the connected $DEVICE? (y/n)" and more
flash() {
	#> Ask whether to flash the connected device
	read -rp "Flash boot.img to the connected $DEVICE? (y/n) " REPLY
	#> Return unless the answer is yes
	#= Return if `$REPLY` is neither `y` nor `Y`
	#+ Return if `$REPLY` is neither `y` nor `Y`
	[[ $REPLY =~ ^[Yy]$ ]] || return
	#> Reboot the device into its bootloader
	#= Run `adb reboot bootloader`
	adb reboot bootloader
	#> Read the connected device's product name
	#= Extract `PRODUCT` from `fastboot getvar product`
	PRODUCT=$(fastboot getvar product 2>&1 | awk '/^product:/ {print $2}')
	#> Refuse to flash a different device
	#-
	#= Return failure if `$PRODUCT` is not `$DEVICE`
	if [ "$PRODUCT" != "$DEVICE" ]; then
		#> Report that the wrong device is connected
		#= Print `This image is for $DEVICE but the connected phone…`
		echo "This image is for $DEVICE but the connected phone is a $PRODUCT"
		return 1
	fi
	#> Flash the boot partition and reboot
	#= Run `fastboot` with `flash boot out/boot.img` and run `fastboot` with `reboot`
	fastboot flash boot out/boot.img && fastboot reboot
}

#> Handle the clean and regenerate options
#= May delete `out` and `./*.zip`, among other things
case "$1" in
-c | --clean)
	#> Delete the output directory and old zips
	#= Delete `out` and `./*.zip`
	rm -rf out ./*.zip
	#> Confirm that the output was cleaned
	echo "Cleaned the output folder."
	;;
-r | --regen)
	#> Generate a minimal defconfig
	kmake "$DEFCONFIG" savedefconfig
	#> Copy the new defconfig over the device's one
	cp out/defconfig "arch/arm64/configs/$DEFCONFIG"
	#> Commit the regenerated defconfig with a sign-off
	git commit -asm "arm64: configs: $DEVICE: Regenerate"
	exit
	;;
esac

#> Exit unless run from the top of a kernel tree
#= Exit unless `Kbuild` exists and `arch/arm64` exists
#-
if [ ! -f Kbuild ] || [ ! -d arch/arm64 ]; then
	echo "Run this script from the root of the kernel source."
	exit 1
fi
#> Set up the host when running in CI
#= If `$CI` is set, call `setup_host` to set up host; may wipe data
[ -n "$CI" ] && setup_host
#> Fetch the tools
fetch_tools
#> Apply the patch queue
#= Call `apply_queue`, which may apply patches as commits and more
apply_queue
#> Configure, compile and package the kernel
#= Call `configure` and `compile`; on success, call `package` to write `$KERNEL_DIR/../AnyKernel3` and `$AK3_DIR/modules/vendor/lib/modules/`, delete `unsigned.zip` and `error.log` and more
configure && compile && package
#> Repack the boot image if a stock one exists
#= Call `repack_boot` if `stock/$DEVICE/boot.img` exists
test -f "stock/$DEVICE/boot.img" && repack_boot
#> Publish the zip in CI, otherwise offer to flash
#= Check if `$CI` is set; may delete data
if [ -n "$CI" ]; then
	#> Send the zip to Telegram with the build time
	#= Call `tg_file` to send data to `$BOT_URL/sendDocument`
	tg_file "$ZIPNAME" "Build took $((SECONDS / 60))m $((SECONDS % 60))s"
	#> Copy the zip to the device's remote builds folder
	#= Upload files to `builds:ember/$DEVICE/`
	rclone copy "$ZIPNAME" "builds:ember/$DEVICE/" --progress
	#> Delete remote builds older than 60 days
	rclone delete --min-age 60d "builds:ember/$DEVICE/"
	#> Write the update manifest for the device
	#-
	jq -n --arg f "$ZIPNAME" --argjson s "$(stat -c%s "$ZIPNAME")" '{filename: $f, size: $s}' > "ota/$DEVICE.json"
else
	#> Show the zip's full path
	echo -e "\nZip: $(realpath "$ZIPNAME")"
	flash
fi
