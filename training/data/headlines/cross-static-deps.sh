#!/usr/bin/env bash
#> Stop at the first error
set -e
#> Remember the starting directory
CWD=$(pwd)
#> Default the target to `aarch64-linux-musl`
TRIPLE=${TRIPLE:-aarch64-linux-musl}
#> Take the architecture from the target triple
ARCH=${TRIPLE%%-*}
#> Set the directory for downloaded sources
DISTFILES="$CWD/contrib/distfiles"
#> Set the work directory for this target
WRK="$CWD/contrib/work/$TRIPLE"
#> Set the sysroot for this target
SYSROOT="$CWD/contrib/sysroot/$TRIPLE"
#> Pin the zlib version
ZLIB_VER="1.3.1"
#> Pin the OpenSSL version
OPENSSL_VER="3.2.1"
#> Use the GNU mirror unless overridden
GNU_MIRROR=${GNU_MIRROR:-https://ftp.gnu.org/gnu}
#> Run one more make job than there are CPUs
export MAKEFLAGS="-j$(( $(getconf _NPROCESSORS_ONLN) + 1 ))"
#> Use the target's compiler and archive tools
export CC="${TRIPLE}-gcc" AR="${TRIPLE}-ar" RANLIB="${TRIPLE}-ranlib"
#> Set the compiler flags for small, hardened code
export CFLAGS="-Os -fPIC -fstack-protector-strong -ffunction-sections -I$SYSROOT/include"
#> Link statically against the sysroot's libraries
export LDFLAGS="-static -Wl,--gc-sections -L$SYSROOT/lib"
#> Make `pkg-config` look only in the sysroot
export PKG_CONFIG_LIBDIR="$SYSROOT/lib/pkgconfig:$SYSROOT/share/pkgconfig"
#>> Use the last commit's time as the build timestamp
export SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)

#> Print a message tagged with the target
msg() { echo "[$TRIPLE] $*"; }

#> Print an error and exit
bail() { echo "ERROR: $*" >&2; exit 1; }

#>> Run a command, showing its log only if it fails
quietly()
{
    #> Run the command, showing the log's end and exiting on failure
    if ! "$@" >> "$WRK/build.log" 2>&1; then
        #> Show the last 40 lines of the build log
        tail -n 40 "$WRK/build.log"
        #> Exit, naming the command that failed
        bail "command failed: $* (full log in $WRK/build.log)"
    fi
}

#> Download, verify, unpack and patch a source archive
prepare()
{
    local name=$1 url=$2
    #> Name the local file after the URL's last part
    local file="$DISTFILES/${url##*/}"
    #> Download the file if it is missing
    if [ ! -f "$file" ]; then
        #> Say which URL is being fetched
        msg "fetching $url"
        #>> Download to a partial file, then rename it
        curl -fL --retry 3 --connect-timeout 20 -o "$file.part" "$url" && mv "$file.part" "$file"
    fi
    #> Look up the file's expected checksum
    want=$(grep " ${url##*/}\$" "$CWD/contrib/SHA512SUMS" | cut -d ' ' -f 1)
    #> Compute the file's SHA-512 checksum
    have=$(sha512sum "$file" | awk '{ print $1 }')
    #> Exit if the checksums differ
    [ "$want" = "$have" ] || bail "checksum mismatch for $(basename "$file")"
    #> Delete the package's old work directory
    rm -rf "${WRK:?}/$name"
    #> Create the package's work directory and enter it
    mkdir -p "$WRK/$name" && cd "$WRK/$name"
    #> Unpack the archive here without its top directory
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
do_zlib()
{
    #> Prepare the zlib sources
    prepare zlib "https://zlib.net/fossils/zlib-$ZLIB_VER.tar.gz"
    #> Configure a static build for the sysroot
    CHOST=$TRIPLE quietly ./configure --prefix="$SYSROOT" --static
    #> Build and install quietly
    quietly make install
}

#> Build and install OpenSSL
do_openssl()
{
    #> Prepare the OpenSSL sources
    prepare openssl "https://www.openssl.org/source/openssl-$OPENSSL_VER.tar.gz"
    #> Map the architecture to an OpenSSL target
    case $ARCH in
        x86_64) ossl_target=linux-x86_64 ;;
        aarch64) ossl_target=linux-aarch64 ;;
        arm*) ossl_target=linux-armv4 ;;
        *) bail "no OpenSSL target known for $ARCH" ;;
    esac
    #> Configure OpenSSL without shared libraries or tests
    ./Configure "$ossl_target" no-shared no-tests no-ssl3 --prefix="$SYSROOT" --libdir=lib --openssldir=/etc/ssl
    #> Build the libraries and install the development files
    make build_libs && make install_dev
}

#> Build and install ncurses
do_ncurses()
{
    #> Prepare the ncurses sources from the GNU mirror
    prepare ncurses "$GNU_MIRROR/ncurses/ncurses-6.4.tar.gz"
    #> Configure a static, wide-character build for the target
    ./configure --host="$TRIPLE" \
        --prefix="$SYSROOT" \
        --enable-widec \
        --without-shared --without-ada --without-manpages
    #> Install the libraries and headers
    make install.libs install.includes
    #> Link `libncurses.a` to the wide-character library
    ln -sf libncursesw.a "$SYSROOT/lib/libncurses.a"
}

#> Build and install libevent
do_libevent()
{
    #> Shallow-clone the pinned libevent release
    git clone --depth 1 --branch release-2.1.12-stable https://github.com/libevent/libevent.git "$WRK/libevent"
    #> Enter the libevent directory or exit
    cd "$WRK/libevent" || exit
    #> Regenerate the configure script
    autoreconf -fiv
    #> Remove `-Werror` from `configure`
    sed -i 's/ -Werror//g' configure
    #> Configure without shared libraries or samples
    quietly ./configure --host="$TRIPLE" --prefix="$SYSROOT" --disable-shared --disable-samples
    quietly make install
    #> Add `-lpthread` to the private libraries in `libevent.pc`
    sed -i '/^Libs.private:/ s/$/ -lpthread/' "$SYSROOT/lib/pkgconfig/libevent.pc"
}

#> Handle the clean, debug and compress options
for arg; do
    case "$arg" in
        --clean)
            #> Delete the work directory and sysroot
            rm -rf "$WRK" "$SYSROOT"
            ;;
        --debug)
            #> Switch the compiler flags to a debug build
            CFLAGS="${CFLAGS/-Os/-O0 -g3}"
            ;;
        --compress=*)
            #> Take the compression level from the option's value
            UPX_LEVEL="${arg#*=}"
            ;;
    esac
done

#> Refuse to run as root
[ "$(id -u)" != 0 ] || bail "do not run the dependency build as root"
#>> Refuse to build in a path that contains spaces
[[ "$CWD" != *" "* ]] || bail "autotools cannot cope with spaces in $CWD"
#> Create the download, work and sysroot directories
mkdir -p "$DISTFILES" "$WRK/stamps" "$SYSROOT"/{bin,lib,include}
#> Empty the build log
: > "$WRK/build.log"
#> Download a cross toolchain if the compiler is missing
if ! which "$CC" > /dev/null 2>&1; then
    #> Say that a prebuilt toolchain will be downloaded
    msg "$CC is not on PATH, downloading a prebuilt toolchain"
    #> Download the toolchain and unpack it into `contrib`
    wget -qO- "https://musl.cc/${TRIPLE}-cross.tgz" | tar -xzf - -C "$CWD/contrib"
    #> Put the cross toolchain first on `PATH`
    export PATH="$CWD/contrib/${TRIPLE}-cross/bin:$PATH"
fi
#> Get the compiler's major version
gcc_major=$($CC -dumpversion | cut -f1 -d.)
#> Require GCC 9 or newer
if [ "$gcc_major" -lt 9 ]; then
    bail "GCC 9 or newer is required, found $gcc_major"
fi
#>> Link `libatomic` if a test program links with it
if echo 'int main(void){return 0;}' | $CC -x c - -latomic -o /dev/null 2>/dev/null; then
    #> Add `-latomic` to the libraries
    LIBS="$LIBS -latomic"
fi

#> Build each dependency that is not built yet
for dep in zlib openssl ncurses libevent; do
    #> Skip dependencies that have a stamp file
    if [ -f "$WRK/stamps/$dep" ]; then
        #> Say that the dependency is up to date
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
find "$SYSROOT/lib" \( -name '*.la' -o -name '*.so*' \) -delete
#> Delete the sysroot's manuals and documentation
rm -rf "$SYSROOT"/share/{man,doc,info}

#> Write the Meson cross file for the target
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
VERSION=$(sed -n 's/^#define PANEMUX_VERSION "\(.*\)"$/\1/p' src/version.h)
#> Set up a static release build with Meson
meson setup "$WRK/app" --cross-file "$WRK/cross.ini" --buildtype=release -Ddefault_library=static
#> Compile the app with Ninja
ninja -C "$WRK/app"
#> Install the app into the staging directory
DESTDIR="$WRK/stage" ninja -C "$WRK/app" install
#> Point at the staged `panemux` binary
BIN="$WRK/stage/usr/local/bin/panemux"
#>> Exit if the binary needs any shared library
if readelf -d "$BIN" | grep -q NEEDED; then
    bail "$BIN is not fully static"
fi
#> Save the debug symbols to a separate file
"$TRIPLE-objcopy" --only-keep-debug "$BIN" "$WRK/panemux.debug"
#> Strip the binary
"$TRIPLE-strip" --strip-all -R .comment "$BIN"
#> Compress the binary with UPX if a level is set
[ -z "$UPX_LEVEL" ] || upx "-$UPX_LEVEL" "$BIN"
#> Check the binary's version under QEMU
"qemu-$ARCH-static" "$BIN" --version | grep -F "$VERSION"
#> Install the licence into the staging directory
install -Dm644 COPYING "$WRK/stage/usr/local/share/licenses/panemux/COPYING"
#>> Pack the staged files into a reproducible tarball
tar --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner -C "$WRK/stage" -cf - . | gzip -9n > "panemux-$VERSION-$ARCH.tar.gz"
#> Sign the tarball with Minisign
minisign -S -s "$HOME/.minisign/release.key" -m "panemux-$VERSION-$ARCH.tar.gz"
#> Report the finished tarball and the binary's size
msg "done: panemux-$VERSION-$ARCH.tar.gz (binary is $(du -h "$BIN" | cut -f1))"
