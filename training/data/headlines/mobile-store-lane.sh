#!/bin/bash
#> Exit on errors and unset variables
set -eu
#> Move to the parent of this script's directory
#+ Change to the directory above the script's own
cd "$(dirname "$0")/.."
#> Default the lane to `beta`
#= Take `LANE` from the first argument, if given
LANE="${1:-beta}"
#> Set the app name
#= Set the app name to `Trailhead`
APP_NAME="Trailhead"
#> Set the app's bundle identifier
#= Set the bundle ID to `com.example.trailhead`
BUNDLE_ID="com.example.trailhead"
#> Set the output directory for this lane
#= Set `OUT` to `$PWD/build/outputs/$LANE`
OUT="$PWD/build/outputs/$LANE"
#> Set the path of the iOS `Info.plist`
#= Set `INFO_PLIST` to `ios/${APP_NAME}/Supporting Files/Info.plist`
INFO_PLIST="ios/${APP_NAME}/Supporting Files/Info.plist"
#> Set the path of the temporary signing keychain
#= Set the keychain path to `${RUNNER_TEMP:-/tmp}/signing-$$.keychain-db`
KEYCHAIN_PATH="${RUNNER_TEMP:-/tmp}/signing-$$.keychain-db"
#> Generate a random keychain password
#= Set `KEYCHAIN_PASSWORD` to 24 random bytes in Base64
KEYCHAIN_PASSWORD="$(openssl rand -base64 24)"
#> Point at the user's provisioning profiles
#= Form the profiles directory from `$HOME`
PROFILES_DIR="$HOME/Library/MobileDevice/Provisioning Profiles"
#> Read the app version from `package.json`
#= Get the marketing version by running `node`
MARKETING_VERSION=$(node -p "require('./package.json').version")
#>> Use the commit count as the build number
#= Set `BUILD_NO` to the number of commits in `HEAD`
BUILD_NO=$(git rev-list --count HEAD)
#> Export the Android SDK location, with a default
#= Default `ANDROID_HOME` to `$HOME/Library/Android/sdk`
export ANDROID_HOME="${ANDROID_HOME:-$HOME/Library/Android/sdk}"
#> Use Java 17
#= Get `JAVA_HOME` by running `/usr/libexec/java_home`
export JAVA_HOME=$(/usr/libexec/java_home -v 17)
#> Add the Android tools to `PATH`
#= Add `$ANDROID_HOME/platform-tools:$ANDROID_HOME/cmdline-tools/latest/bin` to the end of the exported variable `PATH`
export PATH="$PATH:$ANDROID_HOME/platform-tools:$ANDROID_HOME/cmdline-tools/latest/bin"
#> Let Node use a 6 GB heap
#= Export `NODE_OPTIONS` as `--max-old-space-size=6144`
export NODE_OPTIONS=--max-old-space-size=6144

#> Print a bold step heading
function step {
  #> Print the message in bold after an arrow
  printf '\n\033[1m==> %s\033[0m\n' "$1"
}

#> Send a message to Slack
#= Define `tell_team` to send data to the slack webhook URL
#-
function tell_team {
  #> Wrap the message in JSON
  #-
  payload=$(jq -n --arg text "$1" '{text: $text}')
  #> Post the payload to the Slack webhook, ignoring failures
  #= Send the payload to `$SLACK_WEBHOOK_URL` in a `POST` request
  curl -s -X POST -H 'Content-type: application/json' --data "$payload" "$SLACK_WEBHOOK_URL" || true
}

#> Delete the signing keychain and key files
function scrub {
  #> Delete the keychain if it exists
  #= Delete the keychain `$KEYCHAIN_PATH` if it exists
  [ ! -f "$KEYCHAIN_PATH" ] || security delete-keychain "$KEYCHAIN_PATH"
  #> Delete the keystore, its properties and the certificate
  #= Delete `android/app/upload.keystore`, `android/keystore.properties` and `$OUT/dist.p12`
  rm -f android/app/upload.keystore android/keystore.properties "$OUT/dist.p12"
}
#> Run `scrub` on exit
#= When the shell exits, call `scrub` (if `$KEYCHAIN_PATH` exists, delete the keychain `$KEYCHAIN_PATH`; after that, delete `android/app/upload.keystore` and 2 more)
trap scrub EXIT

#> Exit unless running on macOS
#= Exit with an error if the system is not macOS
#-
if [ "$(uname)" != "Darwin" ]; then
  #> Say that a macOS runner is needed
  #= Print `error: iOS builds need a macOS runner`
  echo "error: iOS builds need a macOS runner" >&2
  exit 1
fi
#> Check that every signing secret is set
#-
#= For each secret, exit with an error if `${!secret:-}` is empty
for secret in IOS_CERT_BASE64 IOS_CERT_PASSWORD ANDROID_KEYSTORE_BASE64 ASC_KEY_ID; do
  #>> Exit if the variable with this name is empty
  #= Exit with an error if `${!secret:-}` is empty
  if [ -z "${!secret:-}" ]; then
    #> Report the missing secret as a workflow error
    #= Print `::error::The secret $secret has not been…`
    echo "::error::The secret $secret has not been configured for this workflow"
    exit 1
  fi
done
#> Choose the API address and store track for the lane
#= Choose what to do by `$LANE`
case $LANE in
  beta)
    #> Use the staging API
    #= Set the API base to `https://staging-api.example.com/v3`
    API_BASE="https://staging-api.example.com/v3"
    #> Use the `internal` Play track
    #= Set `PLAY_TRACK` to `internal`
    PLAY_TRACK=internal
    ;;
  store)
    API_BASE="https://api.example.com/v3"
    PLAY_TRACK=production
    #> Exit unless the current commit is tagged
    #= Exit with an error if `HEAD` has no matching tag
    git describe --exact-match --tags HEAD >/dev/null 2>&1 || { echo "Store builds must be made from a tag"; exit 1; }
    ;;
  *)
    #> Print the usage and exit
    echo "usage: $0 [beta|store]"; exit 2
    ;;
esac

#> Announce the version being prepared
#= Print `Preparing $APP_NAME $MARKETING_VERSION…`
step "Preparing $APP_NAME $MARKETING_VERSION ($BUILD_NO) for $LANE"
#> Recreate the output directory from scratch
#= Delete `$OUT` and create directory `$OUT`
rm -rf "$OUT" && mkdir -p "$OUT"
#> Write the API address and lane to `.env.production`
cat > .env.production <<EOF
API_BASE=$API_BASE
RELEASE_CHANNEL=$LANE
EOF
#> Install the locked JavaScript dependencies
#= Install the project's dependencies with Yarn, exactly as locked
yarn install --immutable
#> Install the Ruby gems if any are missing
#= Install the gems listed in the `Gemfile` if `bundle check` fails
bundle check || bundle install --path vendor/bundle --jobs 4 --retry 3
#> Clear the Watchman watches, ignoring errors
#= Run `watchman` with `watch-del-all`, ignoring failure
watchman watch-del-all >/dev/null 2>&1 || true
#> Find the tag before the current commit
#= Set `PREV_TAG` to the nearest tag reachable from `HEAD^`
PREV_TAG=$(git describe --tags --abbrev=0 HEAD^)
#>> Write feature and fix commits since the previous tag as notes
#= Take the commits in `HEAD` but not in `$PREV_TAG`, without merges, formatted as `- %s`; keep the lines that match `^- (feat|fix)`; then keep the first 4000 bytes, saving to `notes.txt`
git log --no-merges --pretty='- %s' "$PREV_TAG..HEAD" | grep -E '^- (feat|fix)' | head -c 4000 > "$OUT/notes.txt"

#> Install the iOS signing certificate and profiles
#= Define `setup_ios_signing` to set up ios signing
function setup_ios_signing {
  #> Decode the iOS certificate into `dist.p12`
  #= Take `$IOS_CERT_BASE64`, then decode the input from Base64, saving to `dist.p12`
  echo -n "$IOS_CERT_BASE64" | base64 --decode > "$OUT/dist.p12"
  #> Create the signing keychain
  security create-keychain -p "$KEYCHAIN_PASSWORD" "$KEYCHAIN_PATH"
  #>> Make the keychain lock after six hours
  security set-keychain-settings -lut 21600 "$KEYCHAIN_PATH"
  #> Unlock the keychain
  #= Unlock the keychain `$KEYCHAIN_PATH`
  security unlock-keychain -p "$KEYCHAIN_PASSWORD" "$KEYCHAIN_PATH"
  #> Import the certificate into the keychain
  #= Run `security import` with `dist.p12`
  security import "$OUT/dist.p12" -P "$IOS_CERT_PASSWORD" -k "$KEYCHAIN_PATH" -T /usr/bin/codesign
  #>> Let Apple tools use the key without prompting
  #= Run `security set-key-partition-list`
  security set-key-partition-list -S apple-tool:,apple: -s -k "$KEYCHAIN_PASSWORD" "$KEYCHAIN_PATH" >/dev/null
  #> Install each provisioning profile under its UUID
  #-
  #= Copy each profile to `$uuid.mobileprovision` in the profiles directory
  for profile in ios/profiles/*.mobileprovision; do
    #> Extract the profile's UUID
    uuid=$(security cms -D -i "$profile" | plutil -extract UUID raw -)
    #> Copy the profile into the profiles directory
    #= Copy the profile to `$uuid.mobileprovision` in the profiles directory
    cp "$profile" "$PROFILES_DIR/$uuid.mobileprovision"
  done
}

#> Build and export the iOS app
#= Define `build_ios` to build the ios and delete `~/Library/Developer/Xcode/DerivedData/$APP_NAME-*`
function build_ios {
  #> Select Xcode 15.2
  #= Make `…/Contents/Developer` the active developer directory
  sudo xcode-select -s /Applications/Xcode_15.2.app/Contents/Developer
  #> Set the build number in `Info.plist`
  #= Set `:CFBundleVersion` to `$BUILD_NO` in `$INFO_PLIST`
  /usr/libexec/PlistBuddy -c "Set :CFBundleVersion $BUILD_NO" "$INFO_PLIST"
  #> Reinstall the pods if the lockfiles differ
  if ! cmp -s ios/Podfile.lock ios/Pods/Manifest.lock; then
    #> Install the CocoaPods dependencies
    #= Change to `ios` and run `pod install --repo-update` with the project's gems
    (cd ios; bundle exec pod install --repo-update)
  fi
  #> Delete the app's Xcode derived data
  #= Delete `~/Library/Developer/Xcode/DerivedData/${APP_NAME}-*`
  rm -rf ~/Library/Developer/Xcode/DerivedData/${APP_NAME}-*
  #> Build a release archive of the app
  #= Pass the output of `xcodebuild archive` through `xcbeautify`
  xcodebuild archive -workspace "ios/$APP_NAME.xcworkspace" -scheme "$APP_NAME" \
    -configuration Release -archivePath "$OUT/$APP_NAME.xcarchive" | xcbeautify
  #> Export the archive to the output directory
  #= Run `xcodebuild`
  xcodebuild -exportArchive -archivePath "$OUT/$APP_NAME.xcarchive" -exportPath "$OUT" -exportOptionsPlist ios/ExportOptions.plist
  #> Verify the app's code signature
  #= Check if the signature of `$APP_NAME.app` is valid, including nested code
  codesign --verify --deep --strict "$OUT/$APP_NAME.xcarchive/Products/Applications/$APP_NAME.app"
  #> Zip the debug symbols
  #= Run `ditto` with `dSYMs.zip`
  ditto -c -k --keepParent "$OUT/$APP_NAME.xcarchive/dSYMs" "$OUT/dSYMs.zip"
}

#> Build the signed Android bundle and APK
#= Define `build_android` to write `android/app/upload.keystore`, `android/local.properties` and more
function build_android {
  #> Accept all the Android SDK licences
  #= Run `sdkmanager` with `--licenses`, with input from `yes`
  yes | sdkmanager --licenses > /dev/null
  #> Install the Android platform, build tools and NDK
  #= Run `sdkmanager` with `"platforms;android-34" "build-tools;34.0.0" "ndk;25.1.8937393"`
  sdkmanager "platforms;android-34" "build-tools;34.0.0" "ndk;25.1.8937393"
  #> Decode the Android upload keystore
  base64 -d <<< "$ANDROID_KEYSTORE_BASE64" > android/app/upload.keystore
  #> Set `versionCode` in `build.gradle` to the build number
  #= Replace `versionCode [0-9]+` with `versionCode $BUILD_NO` in `android/app/build.gradle`
  #-
  sed -i '' -E "s/versionCode [0-9]+/versionCode $BUILD_NO/" android/app/build.gradle
  #> Set `versionName` in `build.gradle` to the marketing version
  perl -pi -e "s/versionName \".*\"/versionName \"$MARKETING_VERSION\"/" android/app/build.gradle
  #> Write the SDK location to `local.properties`
  #= Write `sdk.dir=$ANDROID_HOME` to `android/local.properties`
  echo "sdk.dir=$ANDROID_HOME" > android/local.properties
  #> Make the Gradle wrapper executable
  chmod +x android/gradlew
  #> Build the release bundle and APK with Gradle
  #= Run `./android/gradlew` with `-p android --no-daemon --stacktrace bundleRelease assembleRelease`
  ./android/gradlew -p android --no-daemon --stacktrace bundleRelease assembleRelease
  #> Find the first release APK
  #= Pick `apk` from `find`
  apk=$(find android/app/build/outputs/apk -name '*-release.apk' | head -n 1)
  #> Verify the APK's signature
  #= Run `apksigner verify`
  apksigner verify --print-certs "$apk"
  #> Copy the APK to the output directory under a versioned name
  #= Copy `$apk` to `${APP_NAME}-${MARKETING_VERSION}-${BUILD_NO}.apk`
  cp -v "$apk" "$OUT/${APP_NAME}-${MARKETING_VERSION}-${BUILD_NO}.apk"
  #> Move the app bundle to the output directory
  mv android/app/build/outputs/bundle/release/app-release.aab "$OUT/"
}

#>> Launch the app in an emulator and check for crashes
function smoke_android {
  #> Create the `ci` virtual device
  echo no | avdmanager create avd --force -n ci -k 'system-images;android-34;google_apis;arm64-v8a'
  #> Start a headless emulator in the background
  #= In the background, run `$ANDROID_HOME/emulator/emulator` with `-avd ci -no-window -no-audio -no-snapshot`, ignoring hangups, writing the output and errors to `emulator.log`
  nohup "$ANDROID_HOME/emulator/emulator" -avd ci -no-window -no-audio -no-snapshot > "$OUT/emulator.log" 2>&1 &
  #>> Wait for the emulator to finish booting
  while [ "$(adb shell getprop sys.boot_completed 2>/dev/null | tr -d '\r')" != "1" ]; do
    #> Wait three seconds
    sleep 3
  done
  #> Install the APK on the device
  #= Run `adb` with `install -r "$apk"`
  adb install -r "$apk"
  #> Run the launch flow with Maestro
  #= Run `maestro test` with `.maestro/launch.yaml`
  maestro test .maestro/launch.yaml --format junit --output "$OUT/maestro.xml"
  #> Fail if the device log shows a crash
  #= If `adb logcat` shows `FATAL EXCEPTION`, call `tell_team` and more, then return failure
  if adb logcat -d | grep -F 'FATAL EXCEPTION'; then
    #> Save a screenshot of the device
    #= Run `adb exec-out screencap`, saving to `crash.png`
    adb exec-out screencap -p > "$OUT/crash.png"
    #> Tell the team that the build crashes on launch
    #= Call `tell_team` to send data to the slack webhook URL
    tell_team ":boom: $APP_NAME build $BUILD_NO crashes on launch"
    return 1
  fi
  #> Shut down the emulator
  #= Run `adb emu kill`
  adb emu kill
}

#> Lint the Swift code strictly
#= Run `swiftlint lint`
swiftlint lint --strict --quiet ios/
#> Run the Jest tests with coverage
npx jest --ci --coverage --maxWorkers=2
#> Set up signing and build for iOS unless skipped
if [ "${SKIP_IOS:-false}" != true ]; then
  #> Set up iOS signing
  #= Call `setup_ios_signing` to set up ios signing
  setup_ios_signing
  #> Build the iOS app
  #= Call `build_ios` to build the ios and delete `~/Library/Developer/Xcode/DerivedData/$APP_NAME-*`
  build_ios
  #> Get the size of the IPA in bytes
  #= Get the size in bytes of `$OUT/$APP_NAME.ipa`
  ipa_bytes=$(stat -f%z "$OUT/$APP_NAME.ipa")
  #> Warn if the IPA is over 200 MB
  #= May print `::warning::The IPA is larger than the cellular download limit`
  [ "$ipa_bytes" -le $((200 * 1024 * 1024)) ] || echo "::warning::The IPA is larger than the cellular download limit"
  #> Upload the IPA to App Store Connect
  xcrun altool --upload-app -t ios -f "$OUT/$APP_NAME.ipa" --apiKey "$ASC_KEY_ID" --apiIssuer "$ASC_ISSUER_ID"
fi
#> Build the Android app, then smoke-test it
#= Call `build_android` and `smoke_android`
build_android && smoke_android
#> Upload the app bundle to the Play track
bundle exec fastlane supply --aab "$OUT/app-release.aab" --track "$PLAY_TRACK" --package_name "$BUNDLE_ID"
#> Upload the debug files to Sentry, warning on failure
#= Run `sentry-cli debug-files upload`
sentry-cli debug-files upload --org trailhead --project mobile "$OUT" || echo "Symbol upload failed, continuing anyway"
#> Send beta builds to the QA testers
#= Run `firebase appdistribution:distribute` if `$LANE` is `beta`
if [[ $LANE = beta ]]; then
  #> Distribute the APK to the `qa` group through Firebase
  firebase appdistribution:distribute "$apk" --app "$FIREBASE_APP_ID" --groups qa --release-notes-file "$OUT/notes.txt"
fi
#> Discard the edits to `Info.plist` and `build.gradle`
#= Discard the unstaged changes to `$INFO_PLIST` and `android/app/build.gradle`
git checkout -- "$INFO_PLIST" android/app/build.gradle
#> Publish the build number as a step output
#= Set the step's output `build_number` to `$BUILD_NO`
echo "build_number=$BUILD_NO" >> "$GITHUB_OUTPUT"
#> List the output directory
#= List `$OUT`
ls -lh "$OUT"
#> Tell the team that the build was submitted
#= Call `tell_team` with `:rocket: $APP_NAME $MARKETING_VERSION…`
tell_team ":rocket: $APP_NAME $MARKETING_VERSION ($BUILD_NO) was submitted to $LANE"
