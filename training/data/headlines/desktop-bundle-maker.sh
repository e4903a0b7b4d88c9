#!/usr/bin/env bash
#> Stop on errors and failed pipes
set -e -o pipefail
#> Set the application name
app=Inkwell
#> Make a lowercase copy of the application name
app_lc=${app,,}
#> Find the source root above this script's directory
src_root=$(cd "${0%/*}/.." && pwd -P)
#> Set the directory for finished packages
dist_dir="${src_root}/packaging/dist"
#> Default the build directory to `build/release`
build_dir="${BUILD_DIR:-${src_root}/build/release}"
#> Describe the version from Git, without the leading `v`
version=$(git -C "${src_root}" describe --tags --always | sed 's/^v//')
#> Get the machine architecture
machine=$(uname -m)
#> Choose the macOS signing identity
identity="${MACOS_SIGN_IDENTITY:-Developer ID Application: Example Software Ltd}"
#> Set the timestamp server address
timestamp_url="http://timestamp.example.com/rfc3161"
#> Create a temporary staging directory
stage=$(mktemp -d)
#> Delete the staging directory on exit
trap 'rm -rf -- "${stage}"' EXIT
#> Set the default file permissions
umask 022

#> Print an informational message
info() { printf '\e[36m::\e[0m %s\n' "$*"; }

#> Exit unless all the given tools are installed
need() {
  #> Start with no missing tools
  local missing=()
  #> Collect the tools that are not installed
  for t; do type "$t" &>/dev/null || missing+=("$t"); done
  #> Exit if any tools are missing
  if [ ${#missing[@]} -ne 0 ]; then
    #> List the tools to install
    echo "Please install the following tools first: ${missing[*]}" >&2
    exit 127
  fi
}

#> Install the application and its desktop files under a root
populate() {
  #> Install the build under the given root
  make -C "${build_dir}" DESTDIR="$1" install
  #> Install the desktop entry
  install -D -m 0644 "${src_root}/data/${app_lc}.desktop" "$1/usr/share/applications/${app_lc}.desktop"
  #> Render the icon at each size
  for px in 16 32 48 128 256; do
    #> Set the icon directory for this size
    icon_dir="$1/usr/share/icons/hicolor/${px}x${px}/apps"
    #> Create the icon directory
    mkdir -p "${icon_dir}"
    #> Convert the SVG icon to a PNG of this size
    rsvg-convert -w "${px}" -h "${px}" "${src_root}/data/icon.svg" -o "${icon_dir}/${app_lc}.png"
  done
  #> Validate the desktop entry
  desktop-file-validate "$1/usr/share/applications/${app_lc}.desktop"
  #> Compress the manual page
  gzip -9 -n "$1/usr/share/man/man1/${app_lc}.1"
}

#> Build the AppImage
make_appimage() {
  #> Require `patchelf` and `rsvg-convert`
  need patchelf rsvg-convert
  #> Set the AppDir path in the staging directory
  local appdir="${stage}/${app}.AppDir"
  #> Populate the AppDir
  populate "${appdir}"
  #> Download `linuxdeploy` for this architecture
  wget -c -nv "https://github.com/linuxdeploy/linuxdeploy/releases/download/continuous/linuxdeploy-${machine}.AppImage" -O "${stage}/linuxdeploy"
  #> Make `linuxdeploy` executable
  chmod a+x "${stage}/linuxdeploy"
  #>> Copy the binary's Qt and ICU libraries into the AppDir
  ldd "${appdir}/usr/bin/${app_lc}" | awk '/libQt|libicu/ {print $3}' | xargs -I{} cp -L {} "${appdir}/usr/lib/"
  #> Delete the bundled OpenGL and Wayland libraries
  rm -f "${appdir}"/usr/lib/lib{GL,EGL,wayland-client}.so*
  #>> Find the newest glibc version that the binary needs
  glibc=$(objdump -T "${appdir}/usr/bin/${app_lc}" | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -n1)
  #> Report the required glibc version
  info "The AppImage will need ${glibc/_/ } or newer"
  #> Package the AppDir as an AppImage
  OUTPUT="${dist_dir}/${app}-${version}-${machine}.AppImage" "${stage}/linuxdeploy" --appdir "${appdir}" --output appimage
}

#> Build and lint the Debian package
make_deb() {
  local root="${stage}/deb"
  #> Get the Debian architecture name
  local deb_arch=$(dpkg --print-architecture)
  #> Populate the package root
  populate "${root}"
  #> Create the `DEBIAN` control directory
  mkdir -m 755 "${root}/DEBIAN"
  #> Measure the installed size in kilobytes
  size_kb=$(du -sk "${root}/usr" | cut -f1)
  #> Write the package's control file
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
  chmod -R go-w "${root}"
  #> Build the `.deb` package with root-owned files
  fakeroot dpkg-deb -Zxz --build "${root}" "${dist_dir}/${app_lc}_${version}_${deb_arch}.deb"
  #> Lint the Debian packages without failing the build
  lintian --no-tag-display-limit "${dist_dir}"/*.deb || info "lintian found problems, continuing"
}

#> Build and sign the RPM package
make_rpm() {
  #> Create the RPM build tree
  mkdir -p "${stage}"/rpm/{BUILD,RPMS,SOURCES,SPECS,SRPMS}
  #>> Fill in the spec's version, replacing hyphens with underscores
  sed "s/@VERSION@/${version//-/_}/" "${src_root}/packaging/${app_lc}.spec.in" > "${stage}/rpm/SPECS/${app_lc}.spec"
  #> Build the binary RPM from the spec
  rpmbuild -bb --define "_topdir ${stage}/rpm" "${stage}/rpm/SPECS/${app_lc}.spec"
  #> Move the RPMs to the distribution directory
  mv "${stage}"/rpm/RPMS/*/*.rpm "${dist_dir}"
  #> Sign the RPMs if a key ID is set
  [[ -z ${GPG_KEY_ID} ]] || rpmsign --addsign --key-id "${GPG_KEY_ID}" "${dist_dir}"/*.rpm
}

#> Build, sign and notarise the macOS disk image
make_dmg() {
  #> Set the paths of the app bundle and disk image
  local bundle="${stage}/dmg/${app}.app" dmg="${dist_dir}/${app}-${version}.dmg"
  #> Create the bundle's directories
  mkdir -p "${bundle}"/Contents/{MacOS,Resources,Frameworks}
  #> Combine the Intel and ARM builds into a universal binary
  lipo -create "${build_dir}"-{x86_64,arm64}/"${app_lc}" -output "${bundle}/Contents/MacOS/${app}"
  #> Convert the icon set to an `.icns` file
  iconutil -c icns -o "${bundle}/Contents/Resources/${app}.icns" "${src_root}/data/${app}.iconset"
  #> Copy `Info.plist` into the bundle
  cp "${src_root}/packaging/macos/Info.plist" "${bundle}/Contents/"
  #> Set the bundle's version in `Info.plist`
  plutil -replace CFBundleShortVersionString -string "${version%%-*}" "${bundle}/Contents/Info.plist"
  #>> Bundle each Homebrew library that the app links to
  otool -L "${bundle}/Contents/MacOS/${app}" | awk '/\/opt\/homebrew/ {print $1}' | while read -r dylib; do
    #> Copy the library into the bundle's frameworks
    cp -f "${dylib}" "${bundle}/Contents/Frameworks"
    #>> Point the app at the bundled copy of the library
    install_name_tool -change "${dylib}" "@executable_path/../Frameworks/${dylib##*/}" "${bundle}/Contents/MacOS/${app}"
  done
  #> Clear the bundle's extended attributes
  xattr -cr "${bundle}"
  #> Sign the bundle with the hardened runtime
  codesign --force --deep --options runtime --timestamp --sign "${identity}" "${bundle}"
  #> Add an `Applications` shortcut to the image
  ln -s /Applications "${stage}/dmg/Applications"
  #> Try up to three times to create the disk image
  for attempt in 1 2 3; do
    #> Create the compressed disk image, stopping on success
    hdiutil create -volname "${app}" -srcfolder "${stage}/dmg" -ov -format UDZO "${dmg}" && break
    #> Wait longer after each attempt
    sleep $((attempt * 10))
  done
  #> Submit the image for notarisation and keep the result
  result=$(xcrun notarytool submit "${dmg}" --keychain-profile notary --wait --output-format json)
  #> Show the log and exit unless notarisation was accepted
  if [ "$(jq -r .status <<<"${result}")" != Accepted ]; then
    #> Show the notarisation log
    xcrun notarytool log "$(jq -r .id <<<"${result}")" --keychain-profile notary
    exit 1
  fi
  #> Staple the notarisation ticket to the image
  xcrun stapler staple "${dmg}"
}

#> Build the Windows portable archive and installer
make_windows() {
  #> Require the installer, archive and signing tools
  need makensis 7z osslsigncode
  #> Copy the built programs into the staging directory
  cp -r "${build_dir}/bin" "${stage}/${app}"
  #> Add the Qt libraries that the program needs
  windeployqt --release --no-translations "${stage}/${app}/${app_lc}.exe"
  #>> Copy the licence with Windows line endings
  sed 's/$/\r/' "${src_root}/LICENSE" > "${stage}/${app}/LICENSE.txt"
  #> Create the portable zip
  7z a -tzip -mx=9 "${dist_dir}/${app}-${version}-portable.zip" "${stage}/${app}"
  #> Convert the staging path to Windows form
  win_stage=$(cygpath -w "${stage}")
  #> Build the installer with NSIS
  makensis -V2 -DVERSION="${version}" -DSTAGE="${win_stage}" "${src_root}/packaging/windows/setup.nsi"
  #> Sign the installer, or copy it unsigned without a certificate
  if [ -f "${WIN_CERT_FILE}" ]; then
    #> Sign and timestamp the installer
    osslsigncode sign -pkcs12 "${WIN_CERT_FILE}" -pass "${WIN_CERT_PASS}" -ts "${timestamp_url}" -in "${stage}/setup.exe" -out "${dist_dir}/${app}-${version}-setup.exe"
  else
    #> Warn that the installer will be unsigned
    info "No certificate found, the installer will not be signed"
    cp "${stage}/setup.exe" "${dist_dir}/${app}-${version}-setup.exe"
  fi
}

#> Upload the packages to the GitHub release
upload() {
  #> Create a draft release unless one exists
  gh release view "v${version}" &>/dev/null || gh release create "v${version}" --draft --generate-notes
  #> Upload each package
  for asset in "${dist_dir}"/*; do
    #> Show the asset's name and size
    info "Uploading $(basename "${asset}") ($(wc -c <"${asset}") bytes)"
    #> Upload the asset, replacing any existing copy
    gh release upload "v${version}" "${asset}" --clobber
  done
  #> Update the Homebrew cask if a disk image was built
  if compgen -G "${dist_dir}/*.dmg" >/dev/null; then
    #> Compute the disk image's SHA-256 checksum
    read -r dmg_sha _ < <(shasum -a 256 "${dist_dir}/${app}-${version}.dmg")
    #> Clone the Homebrew tap
    gh repo clone example/homebrew-tap "${stage}/tap" -- --depth 1
    #> Update the cask's version and checksum
    sed -i '' -e "s/version \".*\"/version \"${version}\"/" -e "s/sha256 \".*\"/sha256 \"${dmg_sha}\"/" "${stage}/tap/Casks/${app_lc}.rb"
    #> Commit and push the tap update
    git -C "${stage}/tap" commit -am "${app_lc} ${version}" && git -C "${stage}/tap" push
  fi
}

#> Exit if the build directory is missing
[ -d "${build_dir}" ] || { echo "Nothing in ${build_dir}; build the project first." >&2; exit 1; }
#> Create the distribution directory
mkdir -p "${dist_dir}"
#> Delete the files left in the distribution directory
find "${dist_dir}" -maxdepth 1 -type f -delete
#> Compile the Qt translations
lrelease -silent "${src_root}"/translations/*.ts
#> Build the packages for this operating system
case "$(uname -s)" in
  Linux)
    #> Build the AppImage
    make_appimage
    #> Build the Debian package if `dpkg-deb` is available
    if command -v dpkg-deb >/dev/null; then make_deb; fi
    #> Build the RPM on Red Hat systems
    if [ -r /etc/redhat-release ]; then make_rpm; fi
    ;;
  Darwin) make_dmg ;;
  MINGW* | MSYS*) make_windows ;;
  *)
    #> Say that this system is not supported
    echo "Packaging is not supported on $(uname -s)" >&2
    exit 1
    ;;
esac
#> Upload the packages for version tags only
if [[ ${GITHUB_REF} == refs/tags/v* ]]; then
  upload
else
  #> Say that the upload is skipped
  info "Not a tag build, leaving the packages in ${dist_dir#"${src_root}"/}"
fi
