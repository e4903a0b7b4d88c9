#!/usr/bin/env bash
#> Stop at the first error
#= Exit on errors
set -e
#> Remember the starting directory
#= Set `CWD` to the current directory
CWD=$(pwd)
#> Default the target to `aarch64-linux-musl`
#= Default `TRIPLE` to `aarch64-linux-musl`
TRIPLE=${TRIPLE:-aarch64-linux-musl}
#> Take the architecture from the target triple
#= Set `ARCH` to `$TRIPLE` up to its first `-`
#+ Set `ARCH` to `$TRIPLE` up to its first `-`
ARCH=${TRIPLE%%-*}
#> Set the directory for downloaded sources
#= Set `DISTFILES` to `$CWD/contrib/distfiles`
DISTFILES="$CWD/contrib/distfiles"
#> Set the work directory for this target
#= Set `WRK` to `$CWD/contrib/work/$TRIPLE`
WRK="$CWD/contrib/work/$TRIPLE"
#> Set the sysroot for this target
#= Set `SYSROOT` to `$CWD/contrib/sysroot/$TRIPLE`
SYSROOT="$CWD/contrib/sysroot/$TRIPLE"
#> Pin the zlib version
#= Set the zlib version to `1.3.1`
ZLIB_VER="1.3.1"
#> Pin the OpenSSL version
#= Set `OPENSSL_VER` to `3.2.1`
OPENSSL_VER="3.2.1"
#> Use the GNU mirror unless overridden
#= Default `GNU_MIRROR` to `https://ftp.gnu.org/gnu`
GNU_MIRROR=${GNU_MIRROR:-https://ftp.gnu.org/gnu}
#> Run one more make job than there are CPUs
#= Export `MAKEFLAGS` as `-j$(( $(getconf _NPROCESSORS_ONLN) + 1 ))`
#-
export MAKEFLAGS="-j$(( $(getconf _NPROCESSORS_ONLN) + 1 ))"
#> Use the target's compiler and archive tools
#= Export `CC`, `AR` and `RANLIB`
export CC="${TRIPLE}-gcc" AR="${TRIPLE}-ar" RANLIB="${TRIPLE}-ranlib"
#> Set the compiler flags for small, hardened code
#= Export `CFLAGS`
export CFLAGS="-Os -fPIC -fstack-protector-strong -ffunction-sections -I$SYSROOT/include"
#> Link statically against the sysroot's libraries
#= Export `LDFLAGS` as `-static -Wl,--gc-sections -L$SYSROOT/lib`
export LDFLAGS="-static -Wl,--gc-sections -L$SYSROOT/lib"
#> Make `pkg-config` look only in the sysroot
#= Form `PKG_CONFIG_LIBDIR` from `$SYSROOT`
export PKG_CONFIG_LIBDIR="$SYSROOT/lib/pkgconfig:$SYSROOT/share/pkgconfig"
#>> Use the last commit's time as the build timestamp
#= Set `SOURCE_DATE_EPOCH` to the Unix time of the latest commit
export SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)

#> Print a message tagged with the target
msg() { echo "[$TRIPLE] $*"; }

#> Print an error and exit
#-
bail() { echo "ERROR: $*" >&2; exit 1; }

#>> Run a command, showing its log only if it fails
quietly()
{
    #> Run the command, showing the log's end and exiting on failure
    #= Run the arguments as a command, appending the output and errors to `build.log`, and check if that fails
    #-
    if ! "$@" >> "$WRK/build.log" 2>&1; then
        #> Show the last 40 lines of the build log
        #= Print the last 40 lines of `build.log`
        tail -n 40 "$WRK/build.log"
        #> Exit, naming the command that failed
        #= Exit with `command failed: $*…`
        bail "command failed: $* (full log in $WRK/build.log)"
    fi
}

#> Download, verify, unpack and patch a source archive
prepare()
{
    local name=$1 url=$2
    #> Name the local file after the URL's last part
    #= Set `file` to `$DISTFILES/${url##*/}`
    #-
    local file="$DISTFILES/${url##*/}"
    #> Download the file if it is missing
    #= Check if `$file` is missing
    if [ ! -f "$file" ]; then
        #> Say which URL is being fetched
        #= Print `fetching $url`
        msg "fetching $url"
        #>> Download to a partial file, then rename it
        #= Download `$url` to `$file.part` and move `$file.part` to `$file`
        curl -fL --retry 3 --connect-timeout 20 -o "$file.part" "$url" && mv "$file.part" "$file"
    fi
    #> Look up the file's expected checksum
    #= Extract `want` from `SHA512SUMS`
    #-
    want=$(grep " ${url##*/}\$" "$CWD/contrib/SHA512SUMS" | cut -d ' ' -f 1)
    #> Compute the file's SHA-512 checksum
    #= Extract `have` from `sha512sum`
    have=$(sha512sum "$file" | awk '{ print $1 }')
    #> Exit if the checksums differ
    #= Exit with an error if `$want` is not `$have`
    [ "$want" = "$have" ] || bail "checksum mismatch for $(basename "$file")"
    #> Delete the package's old work directory
    #= Delete `${WRK:?}/$name`
    rm -rf "${WRK:?}/$name"
    #> Create the package's work directory and enter it
    #= Create directory `$WRK/$name`; if that succeeds, change to `$WRK/$name`
    mkdir -p "$WRK/$name" && cd "$WRK/$name"
    #> Unpack the archive here without its top directory
    #= Extract the archive `$file` into the current directory
    tar xf "$file" --strip-components 1 --no-same-owner
    #> Apply the package's patches
    for p in "$CWD/contrib/patches/$name"/*.patch; do
        #> Skip if the patch does not exist
        [ -e "$p" ] || continue
        #> Apply the patch or exit
        patch -Np1 -i "$p" || bail "${p##*/} no longer applies to $name"
    done
    #> Replace `config.sub` files with the system's copy
    find . -name config.sub -exec cp -f /usr/share/misc/config.sub {} \;
}

#> Build and install zlib
#= Define `do_zlib` to call `prepare zlib "https://zlib.net/fossils/zlib-$ZLIB_VER.tar.gz"` and `quietly`; may download `zlib-1.3.1.tar.gz`; may delete files
do_zlib()
{
    #> Prepare the zlib sources
    #= Call `prepare` to delete `${WRK:?}/zlib`; may download `zlib-$ZLIB_VER.tar.gz`, and apply the patch `$p`, stripping one leading directory from paths
    prepare zlib "https://zlib.net/fossils/zlib-$ZLIB_VER.tar.gz"
    #> Configure a static build for the sysroot
    #= Call `quietly` with `./configure`
    CHOST=$TRIPLE quietly ./configure --prefix="$SYSROOT" --static
    #> Build and install quietly
    #= Call `quietly make install`
    quietly make install
}

#> Build and install OpenSSL
#= Define `do_openssl` to call `prepare openssl` and `./Configure`; may download `openssl-3.2.1.tar.gz`; may delete files
do_openssl()
{
    #> Prepare the OpenSSL sources
    #= Call `prepare` to delete `${WRK:?}/openssl`; may download `openssl-$OPENSSL_VER.tar.gz`, and apply the patch `$p`, stripping one leading directory from paths
    prepare openssl "https://www.openssl.org/source/openssl-$OPENSSL_VER.tar.gz"
    #> Map the architecture to an OpenSSL target
    #= Set `ossl_target`, depending on the architecture
    #-
    case $ARCH in
        x86_64) ossl_target=linux-x86_64 ;;
        aarch64) ossl_target=linux-aarch64 ;;
        arm*) ossl_target=linux-armv4 ;;
        *) bail "no OpenSSL target known for $ARCH" ;;
    esac
    #> Configure OpenSSL without shared libraries or tests
    #= Run `./Configure`
    ./Configure "$ossl_target" no-shared no-tests no-ssl3 --prefix="$SYSROOT" --libdir=lib --openssldir=/etc/ssl
    #> Build the libraries and install the development files
    #= Run the `make` target `build_libs` and run the `make` target `install_dev`
    make build_libs && make install_dev
}

#> Build and install ncurses
do_ncurses()
{
    #> Prepare the ncurses sources from the GNU mirror
    prepare ncurses "$GNU_MIRROR/ncurses/ncurses-6.4.tar.gz"
    #> Configure a static, wide-character build for the target
    #= Run `./configure`
    ./configure --host="$TRIPLE" \
        --prefix="$SYSROOT" \
        --enable-widec \
        --without-shared --without-ada --without-manpages
    #> Install the libraries and headers
    make install.libs install.includes
    #> Link `libncurses.a` to the wide-character library
    #= Symlink `libncurses.a` to `libncursesw.a`, where `libncursesw.a` counts from the link's directory
    ln -sf libncursesw.a "$SYSROOT/lib/libncurses.a"
}

#> Build and install libevent
#= Define `do_libevent` to clone `https://github.com/libevent/libevent.git` and more
do_libevent()
{
    #> Shallow-clone the pinned libevent release
    #= Clone `https://github.com/libevent/libevent.git`
    git clone --depth 1 --branch release-2.1.12-stable https://github.com/libevent/libevent.git "$WRK/libevent"
    #> Enter the libevent directory or exit
    cd "$WRK/libevent" || exit
    #> Regenerate the configure script
    #= Regenerate the Autotools build files
    autoreconf -fiv
    #> Remove `-Werror` from `configure`
    sed -i 's/ -Werror//g' configure
    #> Configure without shared libraries or samples
    quietly ./configure --host="$TRIPLE" --prefix="$SYSROOT" --disable-shared --disable-samples
    quietly make install
    #> Add `-lpthread` to the private libraries in `libevent.pc`
    #= Edit `libevent.pc`
    #-
    sed -i '/^Libs.private:/ s/$/ -lpthread/' "$SYSROOT/lib/pkgconfig/libevent.pc"
}

#> Handle the clean, debug and compress options
#= For each argument, may delete `$WRK` and `$SYSROOT`, among other things
for arg; do
    case "$arg" in
        --clean)
            #> Delete the work directory and sysroot
            #= Delete `$WRK` and `$SYSROOT`
            rm -rf "$WRK" "$SYSROOT"
            ;;
        --debug)
            #> Switch the compiler flags to a debug build
            #= Set `CFLAGS` to `$CFLAGS` with the first `-Os` replaced by `-O0 -g3`
            CFLAGS="${CFLAGS/-Os/-O0 -g3}"
            ;;
        --compress=*)
            #> Take the compression level from the option's value
            #= Set `UPX_LEVEL` to what follows the first `=` in `$arg`
            #+ Set `UPX_LEVEL` to what follows the first `=` in `$arg`
            UPX_LEVEL="${arg#*=}"
            ;;
    esac
done

#> Refuse to run as root
#= Exit with an error if the script is run as root
[ "$(id -u)" != 0 ] || bail "do not run the dependency build as root"
#>> Refuse to build in a path that contains spaces
#= Exit with an error if `$CWD` contains a space
[[ "$CWD" != *" "* ]] || bail "autotools cannot cope with spaces in $CWD"
#> Create the download, work and sysroot directories
#= Create directories `$DISTFILES` and 4 more
mkdir -p "$DISTFILES" "$WRK/stamps" "$SYSROOT"/{bin,lib,include}
#> Empty the build log
#= Empty `build.log`, creating it if needed
: > "$WRK/build.log"
#> Download a cross toolchain if the compiler is missing
#-
if ! which "$CC" > /dev/null 2>&1; then
    #> Say that a prebuilt toolchain will be downloaded
    #= Print `$CC is not on PATH, downloading a prebuilt toolchain`
    msg "$CC is not on PATH, downloading a prebuilt toolchain"
    #> Download the toolchain and unpack it into `contrib`
    #= Download from `musl.cc` and extract the tar archive into `$CWD/contrib`
    wget -qO- "https://musl.cc/${TRIPLE}-cross.tgz" | tar -xzf - -C "$CWD/contrib"
    #> Put the cross toolchain first on `PATH`
    #= Add `$CWD/contrib/${TRIPLE}-cross/bin` to the front of the exported variable `PATH`
    export PATH="$CWD/contrib/${TRIPLE}-cross/bin:$PATH"
fi
#> Get the compiler's major version
#= Extract `gcc_major` from `$CC`
gcc_major=$($CC -dumpversion | cut -f1 -d.)
#> Require GCC 9 or newer
#= Exit with an error if `$gcc_major` is less than 9
if [ "$gcc_major" -lt 9 ]; then
    bail "GCC 9 or newer is required, found $gcc_major"
fi
#>> Link `libatomic` if a test program links with it
#= May append `-latomic` to `LIBS`
if echo 'int main(void){return 0;}' | $CC -x c - -latomic -o /dev/null 2>/dev/null; then
    #> Add `-latomic` to the libraries
    #= Append `-latomic` to `LIBS`
    LIBS="$LIBS -latomic"
fi

#> Build each dependency that is not built yet
#-
#= For each `dep`, may run `do_$dep`
for dep in zlib openssl ncurses libevent; do
    #> Skip dependencies that have a stamp file
    #-
    if [ -f "$WRK/stamps/$dep" ]; then
        #> Say that the dependency is up to date
        #= Print `$dep is up to date`
        msg "$dep is up to date"
        #> Move on to the next one
        continue
    fi
    #> Run the dependency's build function in a subshell
    ( "do_$dep" )
    #> Mark the dependency as built
    touch "$WRK/stamps/$dep"
done
#> Delete libtool archives and shared libraries from the sysroot
#= Delete the files and directories under `$SYSROOT/lib` named `'*.la'` or `'*.so*'`
find "$SYSROOT/lib" \( -name '*.la' -o -name '*.so*' \) -delete
#> Delete the sysroot's manuals and documentation
#= Delete `$SYSROOT/share/{man,doc,info}`
rm -rf "$SYSROOT"/share/{man,doc,info}

#> Write the Meson cross file for the target
#= Write `cross.ini`
cat > "$WRK/cross.ini" << EOF
[binaries]
c = '$CC'
strip = '$TRIPLE-strip'
[host_machine]
system = 'linux'
cpu_family = '$ARCH'
EOF
#> Return to the starting directory
cd "$CWD"
#>> Read the version from the define in `version.h`
#= Get the version from `src/version.h`
#-
VERSION=$(sed -n 's/^#define PANEMUX_VERSION "\(.*\)"$/\1/p' src/version.h)
#> Set up a static release build with Meson
#= Run `meson setup` with `$WRK/app`
meson setup "$WRK/app" --cross-file "$WRK/cross.ini" --buildtype=release -Ddefault_library=static
#> Compile the app with Ninja
ninja -C "$WRK/app"
#> Install the app into the staging directory
DESTDIR="$WRK/stage" ninja -C "$WRK/app" install
#> Point at the staged `panemux` binary
#= Set `BIN` to `$WRK/stage/usr/local/bin/panemux`
BIN="$WRK/stage/usr/local/bin/panemux"
#>> Exit if the binary needs any shared library
#= Exit with an error if `readelf` shows `NEEDED`
if readelf -d "$BIN" | grep -q NEEDED; then
    bail "$BIN is not fully static"
fi
#> Save the debug symbols to a separate file
#= Run `$TRIPLE-objcopy`, if `$TRIPLE-objcopy` is `aarch64-linux-musl-objcopy`
"$TRIPLE-objcopy" --only-keep-debug "$BIN" "$WRK/panemux.debug"
#> Strip the binary
#= Run `$TRIPLE-strip`, if `$TRIPLE-strip` is `aarch64-linux-musl-strip`
"$TRIPLE-strip" --strip-all -R .comment "$BIN"
#> Compress the binary with UPX if a level is set
#= Run `upx` if `$UPX_LEVEL` is set
[ -z "$UPX_LEVEL" ] || upx "-$UPX_LEVEL" "$BIN"
#> Check the binary's version under QEMU
"qemu-$ARCH-static" "$BIN" --version | grep -F "$VERSION"
#> Install the licence into the staging directory
#= Install `COPYING` to `…/panemux/COPYING` with mode 644
install -Dm644 COPYING "$WRK/stage/usr/local/share/licenses/panemux/COPYING"
#>> Pack the staged files into a reproducible tarball
tar --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner -C "$WRK/stage" -cf - . | gzip -9n > "panemux-$VERSION-$ARCH.tar.gz"
#> Sign the tarball with Minisign
#= Run `minisign`
minisign -S -s "$HOME/.minisign/release.key" -m "panemux-$VERSION-$ARCH.tar.gz"
#> Report the finished tarball and the binary's size
#= Print a message
msg "done: panemux-$VERSION-$ARCH.tar.gz (binary is $(du -h "$BIN" | cut -f1))"
