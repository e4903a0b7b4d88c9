#!/usr/bin/env bash
#> Stop on errors and failed pipes
#+ Exit on errors and detect pipe failures
set -e -o pipefail
#> Set the application name
#= Set `app` to `Inkwell`
app=Inkwell
#> Make a lowercase copy of the application name
#= Set `app_lc` to `$app` in lower case
#+ Set `app_lc` to `$app` in lower case
app_lc=${app,,}
#> Find the source root above this script's directory
#+ Set `src_root` to the absolute path of the directory above the script's own
src_root=$(cd "${0%/*}/.." && pwd -P)
#> Set the directory for finished packages
#= Set the dist directory to `${src_root}/packaging/dist`
dist_dir="${src_root}/packaging/dist"
#> Default the build directory to `build/release`
#= Take the build directory from `$BUILD_DIR` or a default
build_dir="${BUILD_DIR:-${src_root}/build/release}"
#> Describe the version from Git, without the leading `v`
#= Get the version from `git`
#-
version=$(git -C "${src_root}" describe --tags --always | sed 's/^v//')
#> Get the machine architecture
#= Set `machine` to the machine architecture
machine=$(uname -m)
#> Choose the macOS signing identity
#= Take `identity` from `$MACOS_SIGN_IDENTITY` or a default
identity="${MACOS_SIGN_IDENTITY:-Developer ID Application: Example Software Ltd}"
#> Set the timestamp server address
#= Set the timestamp URL to `http://timestamp.example.com/rfc3161`
timestamp_url="http://timestamp.example.com/rfc3161"
#> Create a temporary staging directory
#= Set `stage` to a new temporary directory
stage=$(mktemp -d)
#> Delete the staging directory on exit
#= When the shell exits, delete `${stage}`
trap 'rm -rf -- "${stage}"' EXIT
#> Set the default file permissions
#+ Set the file creation mask to `022`, so that only the owner can write to new files
umask 022

#> Print an informational message
info() { printf '\e[36m::\e[0m %s\n' "$*"; }

#> Exit unless all the given tools are installed
need() {
  #> Start with no missing tools
  local missing=()
  #> Collect the tools that are not installed
  #= For each `t`, extend `missing` unless the command `$t` is available
  for t; do type "$t" &>/dev/null || missing+=("$t"); done
  #> Exit if any tools are missing
  #= Exit with an error if the array `missing` has items
  #-
  if [ ${#missing[@]} -ne 0 ]; then
    #> List the tools to install
    #= Print `Please install the following tools first: ${missing[*]}`
    echo "Please install the following tools first: ${missing[*]}" >&2
    exit 127
  fi
}

#> Install the application and its desktop files under a root
#= Define `populate` to write `$app_lc.desktop` and `$1/usr/share/man/man1/$app_lc.1.gz` and more
populate() {
  #> Install the build under the given root
  #= Run the `make` target `install` in `${build_dir}` with `DESTDIR=$1`
  make -C "${build_dir}" DESTDIR="$1" install
  #> Install the desktop entry
  #= Write `…/applications/${app_lc}.desktop`
  install -D -m 0644 "${src_root}/data/${app_lc}.desktop" "$1/usr/share/applications/${app_lc}.desktop"
  #> Render the icon at each size
  #= Run `rsvg-convert` with `icon.svg` for each `px`
  #-
  for px in 16 32 48 128 256; do
    #> Set the icon directory for this size
    #= Set the icon directory to `$1/usr/share/icons/hicolor/${px}x${px}/apps`
    icon_dir="$1/usr/share/icons/hicolor/${px}x${px}/apps"
    #> Create the icon directory
    #= Create the icon directory
    mkdir -p "${icon_dir}"
    #> Convert the SVG icon to a PNG of this size
    #= Run `rsvg-convert` with `icon.svg`
    rsvg-convert -w "${px}" -h "${px}" "${src_root}/data/icon.svg" -o "${icon_dir}/${app_lc}.png"
  done
  #> Validate the desktop entry
  #= Run `desktop-file-validate` with `${app_lc}.desktop`
  desktop-file-validate "$1/usr/share/applications/${app_lc}.desktop"
  #> Compress the manual page
  #= Compress `$1/usr/share/man/man1/${app_lc}.1` with gzip, replacing the original
  gzip -9 -n "$1/usr/share/man/man1/${app_lc}.1"
}

#> Build the AppImage
#= Define `make_appimage` to make the appimage: download from `github.com`; may delete files
make_appimage() {
  #> Require `patchelf` and `rsvg-convert`
  #= Call `need patchelf rsvg-convert`
  need patchelf rsvg-convert
  #> Set the AppDir path in the staging directory
  #= Set `appdir` to `${stage}/${app}.AppDir`
  local appdir="${stage}/${app}.AppDir"
  #> Populate the AppDir
  #= Call `populate`
  populate "${appdir}"
  #> Download `linuxdeploy` for this architecture
  #= Download a URL on `github.com` to `${stage}/linuxdeploy`
  wget -c -nv "https://github.com/linuxdeploy/linuxdeploy/releases/download/continuous/linuxdeploy-${machine}.AppImage" -O "${stage}/linuxdeploy"
  #> Make `linuxdeploy` executable
  #= Make `linuxdeploy` executable for everyone
  chmod a+x "${stage}/linuxdeploy"
  #>> Copy the binary's Qt and ICU libraries into the AppDir
  #= Copy items picked from `ldd` into `${appdir}/usr/lib/`
  #-
  ldd "${appdir}/usr/bin/${app_lc}" | awk '/libQt|libicu/ {print $3}' | xargs -I{} cp -L {} "${appdir}/usr/lib/"
  #> Delete the bundled OpenGL and Wayland libraries
  #= Delete `${appdir}/usr/lib/lib{GL,EGL,wayland-client}.so*`
  rm -f "${appdir}"/usr/lib/lib{GL,EGL,wayland-client}.so*
  #>> Find the newest glibc version that the binary needs
  #= Pick `glibc` from `objdump`
  #-
  glibc=$(objdump -T "${appdir}/usr/bin/${app_lc}" | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -n1)
  #> Report the required glibc version
  #= Print `The AppImage will need ${glibc/_/ } or newer`
  info "The AppImage will need ${glibc/_/ } or newer"
  #> Package the AppDir as an AppImage
  #= Run `linuxdeploy` with `--appdir "${appdir}" --output appimage`
  OUTPUT="${dist_dir}/${app}-${version}-${machine}.AppImage" "${stage}/linuxdeploy" --appdir "${appdir}" --output appimage
}

#> Build and lint the Debian package
#= Define `make_deb` to make the deb
make_deb() {
  local root="${stage}/deb"
  #> Get the Debian architecture name
  #= Get the system's package architecture
  local deb_arch=$(dpkg --print-architecture)
  #> Populate the package root
  #= Call `populate`
  populate "${root}"
  #> Create the `DEBIAN` control directory
  #= Create directory `${root}/DEBIAN` with mode 755
  mkdir -m 755 "${root}/DEBIAN"
  #> Measure the installed size in kilobytes
  #= Extract `size_kb` from `du`
  #-
  size_kb=$(du -sk "${root}/usr" | cut -f1)
  #> Write the package's control file
  #= Write `${root}/DEBIAN/control`
  tee "${root}/DEBIAN/control" >/dev/null <<EOF
Package: ${app_lc}
Version: ${version}
Architecture: ${deb_arch}
Installed-Size: ${size_kb}
Maintainer: Packaging Team <packages@example.com>
Description: Markdown notebook
EOF
  #> Write the checksums of the packaged files
  (cd "${root}" && find usr -type f -exec md5sum {} + > DEBIAN/md5sums)
  #> Remove group and other write permission from the package
  #= Remove write permission for the group and others from `${root}` recursively
  chmod -R go-w "${root}"
  #> Build the `.deb` package with root-owned files
  #= Run `fakeroot dpkg-deb` with `${app_lc}_${version}_${deb_arch}.deb`, with faked root privileges
  fakeroot dpkg-deb -Zxz --build "${root}" "${dist_dir}/${app_lc}_${version}_${deb_arch}.deb"
  #> Lint the Debian packages without failing the build
  #= Run `lintian`, or else print `lintian found problems, continuing`
  lintian --no-tag-display-limit "${dist_dir}"/*.deb || info "lintian found problems, continuing"
}

#> Build and sign the RPM package
#= Define `make_rpm` to make rpm
make_rpm() {
  #> Create the RPM build tree
  #= Create directories `${stage}/rpm/BUILD` and 4 more
  mkdir -p "${stage}"/rpm/{BUILD,RPMS,SOURCES,SPECS,SRPMS}
  #>> Fill in the spec's version, replacing hyphens with underscores
  #-
  #= Write `${stage}/rpm/SPECS/${app_lc}.spec`
  sed "s/@VERSION@/${version//-/_}/" "${src_root}/packaging/${app_lc}.spec.in" > "${stage}/rpm/SPECS/${app_lc}.spec"
  #> Build the binary RPM from the spec
  #= Run `rpmbuild` with `${app_lc}.spec`
  rpmbuild -bb --define "_topdir ${stage}/rpm" "${stage}/rpm/SPECS/${app_lc}.spec"
  #> Move the RPMs to the distribution directory
  #= Move `${stage}/rpm/RPMS/*/*.rpm` to the dist directory
  mv "${stage}"/rpm/RPMS/*/*.rpm "${dist_dir}"
  #> Sign the RPMs if a key ID is set
  #= Run `rpmsign` if `$GPG_KEY_ID` is set
  [[ -z ${GPG_KEY_ID} ]] || rpmsign --addsign --key-id "${GPG_KEY_ID}" "${dist_dir}"/*.rpm
}

#> Build, sign and notarise the macOS disk image
#= Define `make_dmg` to make the dmg
make_dmg() {
  #> Set the paths of the app bundle and disk image
  #= Set `bundle` and `dmg`
  local bundle="${stage}/dmg/${app}.app" dmg="${dist_dir}/${app}-${version}.dmg"
  #> Create the bundle's directories
  #= Create directories `${bundle}/Contents/MacOS` and 2 more
  mkdir -p "${bundle}"/Contents/{MacOS,Resources,Frameworks}
  #> Combine the Intel and ARM builds into a universal binary
  #= Run `lipo`
  lipo -create "${build_dir}"-{x86_64,arm64}/"${app_lc}" -output "${bundle}/Contents/MacOS/${app}"
  #> Convert the icon set to an `.icns` file
  #= Run `iconutil` with `${app}.iconset`
  iconutil -c icns -o "${bundle}/Contents/Resources/${app}.icns" "${src_root}/data/${app}.iconset"
  #> Copy `Info.plist` into the bundle
  #= Copy `Info.plist` into `${bundle}/Contents/`
  cp "${src_root}/packaging/macos/Info.plist" "${bundle}/Contents/"
  #> Set the bundle's version in `Info.plist`
  #= Set `CFBundleShortVersionString` to `${version%%-*}` in `Info.plist`
  plutil -replace CFBundleShortVersionString -string "${version%%-*}" "${bundle}/Contents/Info.plist"
  #>> Bundle each Homebrew library that the app links to
  #= Copy `${dylib}` to `Frameworks` and more for each line
  #-
  otool -L "${bundle}/Contents/MacOS/${app}" | awk '/\/opt\/homebrew/ {print $1}' | while read -r dylib; do
    #> Copy the library into the bundle's frameworks
    #= Copy `${dylib}` to `${bundle}/Contents/Frameworks`
    cp -f "${dylib}" "${bundle}/Contents/Frameworks"
    #>> Point the app at the bundled copy of the library
    #= Run `install_name_tool`
    install_name_tool -change "${dylib}" "@executable_path/../Frameworks/${dylib##*/}" "${bundle}/Contents/MacOS/${app}"
  done
  #> Clear the bundle's extended attributes
  #= Remove all extended attributes from `${bundle}` recursively
  xattr -cr "${bundle}"
  #> Sign the bundle with the hardened runtime
  #= Sign `${bundle}` as `${identity}`, including nested code
  codesign --force --deep --options runtime --timestamp --sign "${identity}" "${bundle}"
  #> Add an `Applications` shortcut to the image
  ln -s /Applications "${stage}/dmg/Applications"
  #> Try up to three times to create the disk image
  #-
  for attempt in 1 2 3; do
    #> Create the compressed disk image, stopping on success
    hdiutil create -volname "${app}" -srcfolder "${stage}/dmg" -ov -format UDZO "${dmg}" && break
    #> Wait longer after each attempt
    sleep $((attempt * 10))
  done
  #> Submit the image for notarisation and keep the result
  #= Get the result from `xcrun notarytool submit`
  result=$(xcrun notarytool submit "${dmg}" --keychain-profile notary --wait --output-format json)
  #> Show the log and exit unless notarisation was accepted
  #= May run `xcrun notarytool log`, with Xcode's tools, then exit
  #-
  if [ "$(jq -r .status <<<"${result}")" != Accepted ]; then
    #> Show the notarisation log
    xcrun notarytool log "$(jq -r .id <<<"${result}")" --keychain-profile notary
    exit 1
  fi
  #> Staple the notarisation ticket to the image
  #= Run `xcrun stapler staple`, with Xcode's tools
  xcrun stapler staple "${dmg}"
}

#> Build the Windows portable archive and installer
#= Define `make_windows` to edit `$app-$version-portable.zip` and more
make_windows() {
  #> Require the installer, archive and signing tools
  #= Call `need makensis`
  need makensis 7z osslsigncode
  #> Copy the built programs into the staging directory
  #= Copy `${build_dir}/bin` to `${stage}/${app}`
  cp -r "${build_dir}/bin" "${stage}/${app}"
  #> Add the Qt libraries that the program needs
  #= Run `windeployqt`
  windeployqt --release --no-translations "${stage}/${app}/${app_lc}.exe"
  #>> Copy the licence with Windows line endings
  #= Write `${stage}/${app}/LICENSE.txt`
  #-
  sed 's/$/\r/' "${src_root}/LICENSE" > "${stage}/${app}/LICENSE.txt"
  #> Create the portable zip
  #= Add `${stage}/${app}` to the archive `${app}-${version}-portable.zip`
  7z a -tzip -mx=9 "${dist_dir}/${app}-${version}-portable.zip" "${stage}/${app}"
  #> Convert the staging path to Windows form
  #= Set `win_stage` to `${stage}` in Windows form
  win_stage=$(cygpath -w "${stage}")
  #> Build the installer with NSIS
  #= Run `makensis`
  makensis -V2 -DVERSION="${version}" -DSTAGE="${win_stage}" "${src_root}/packaging/windows/setup.nsi"
  #> Sign the installer, or copy it unsigned without a certificate
  #= Run `osslsigncode sign` or copy `${stage}/setup.exe` to `${dist_dir}/${app}-${version}-setup.exe`
  #-
  if [ -f "${WIN_CERT_FILE}" ]; then
    #> Sign and timestamp the installer
    osslsigncode sign -pkcs12 "${WIN_CERT_FILE}" -pass "${WIN_CERT_PASS}" -ts "${timestamp_url}" -in "${stage}/setup.exe" -out "${dist_dir}/${app}-${version}-setup.exe"
  else
    #> Warn that the installer will be unsigned
    #= Print `No certificate found…`
    info "No certificate found, the installer will not be signed"
    cp "${stage}/setup.exe" "${dist_dir}/${app}-${version}-setup.exe"
  fi
}

#> Upload the packages to the GitHub release
upload() {
  #> Create a draft release unless one exists
  gh release view "v${version}" &>/dev/null || gh release create "v${version}" --draft --generate-notes
  #> Upload each package
  #= For each `asset`, upload `${asset}` to the GitHub release `v${version}`
  #-
  for asset in "${dist_dir}"/*; do
    #> Show the asset's name and size
    #= Print `Uploading $(basename "${asset}")…`
    info "Uploading $(basename "${asset}") ($(wc -c <"${asset}") bytes)"
    #> Upload the asset, replacing any existing copy
    #= Upload `${asset}` to the GitHub release `v${version}`, replacing existing files
    gh release upload "v${version}" "${asset}" --clobber
  done
  #> Update the Homebrew cask if a disk image was built
  if compgen -G "${dist_dir}/*.dmg" >/dev/null; then
    #> Compute the disk image's SHA-256 checksum
    read -r dmg_sha _ < <(shasum -a 256 "${dist_dir}/${app}-${version}.dmg")
    #> Clone the Homebrew tap
    gh repo clone example/homebrew-tap "${stage}/tap" -- --depth 1
    #> Update the cask's version and checksum
    #-
    sed -i '' -e "s/version \".*\"/version \"${version}\"/" -e "s/sha256 \".*\"/sha256 \"${dmg_sha}\"/" "${stage}/tap/Casks/${app_lc}.rb"
    #> Commit and push the tap update
    #= Push to the Git remote and more
    git -C "${stage}/tap" commit -am "${app_lc} ${version}" && git -C "${stage}/tap" push
  fi
}

#> Exit if the build directory is missing
#= Exit with an error if the build directory is missing
[ -d "${build_dir}" ] || { echo "Nothing in ${build_dir}; build the project first." >&2; exit 1; }
#> Create the distribution directory
#= Create the dist directory
mkdir -p "${dist_dir}"
#> Delete the files left in the distribution directory
#= Delete the files directly in the dist directory
find "${dist_dir}" -maxdepth 1 -type f -delete
#> Compile the Qt translations
#= Run `lrelease` with `-silent "${src_root}"/translations/*.ts`
lrelease -silent "${src_root}"/translations/*.ts
#> Build the packages for this operating system
#= Choose what to do by the kernel name
case "$(uname -s)" in
  Linux)
    #> Build the AppImage
    #= Call `make_appimage`
    make_appimage
    #> Build the Debian package if `dpkg-deb` is available
    #= Call `make_deb` if the command `dpkg-deb` is available
    if command -v dpkg-deb >/dev/null; then make_deb; fi
    #> Build the RPM on Red Hat systems
    #= Call `make_rpm` (to write `$dist_dir`) if `/etc/redhat-release` is readable
    if [ -r /etc/redhat-release ]; then make_rpm; fi
    ;;
  Darwin) make_dmg ;;
  MINGW* | MSYS*) make_windows ;;
  *)
    #> Say that this system is not supported
    #= Print `Packaging is not supported on $(uname -s)`
    echo "Packaging is not supported on $(uname -s)" >&2
    exit 1
    ;;
esac
#> Upload the packages for version tags only
#= Call `upload` if `$GITHUB_REF` starts with `refs/tags/v`
#-
if [[ ${GITHUB_REF} == refs/tags/v* ]]; then
  upload
else
  #> Say that the upload is skipped
  #= Print `Not a tag build…`
  info "Not a tag build, leaving the packages in ${dist_dir#"${src_root}"/}"
fi
