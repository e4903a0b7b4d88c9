#!/usr/bin/env bash
#> Find this script's directory
#+ Set `SELF` to the absolute path of the script's directory
SELF=$(cd $(dirname $0) && pwd)
#> Load the release utilities
#= Load `release-util.sh`
. "$SELF/release-util.sh"
#> Set the project name
#= Set `PROJECT` to `quarry`
PROJECT=quarry
#> Set the address of the release candidate area
#= Set the dist dev URL to a URL on `dist.example.com`
DIST_DEV_URL="https://dist.example.com/repos/dist/dev/$PROJECT"
#> Set the address of the final release area
#= Set the dist release URL to a URL on `dist.example.com`
DIST_RELEASE_URL="https://dist.example.com/repos/dist/release/$PROJECT"
#> Default the release candidate number to 1
#= Default `RC_NUM` to `1`
RC_NUM=${RC_NUM:-1}
#> Use the Maven wrapper in batch mode unless overridden
#= Default `MVN` to `./mvnw --batch-mode --no-transfer-progress`
MVN="${MVN:-./mvnw --batch-mode --no-transfer-progress}"
#> List the Maven profiles used for publishing
#= Set the publish profiles to `-Prelease -Pjavadoc -Pconnectors -Pshaded-client`
PUBLISH_PROFILES="-Prelease -Pjavadoc -Pconnectors -Pshaded-client"
#> Set Maven's heap, stack and code cache sizes
#= Export `MAVEN_OPTS` as `-Xmx4g -Xss16m -XX:ReservedCodeCacheSize=512m`
export MAVEN_OPTS="-Xmx4g -Xss16m -XX:ReservedCodeCacheSize=512m"
#> Tell GPG which terminal to prompt on
export GPG_TTY=$(tty)
#>> Keep macOS metadata files out of archives
#= Export `COPYFILE_DISABLE` as `1`
export COPYFILE_DISABLE=1

#> Print the usage text and exit
function exit_with_usage {
  #> Print the available steps
  cat << EOF
usage: $(basename $0) <tag|package|stage|verify|finalize>
Set RC_NUM and GPG_KEY in the environment.
EOF
  exit 1
}

#> Show the usage unless there is exactly one argument
#= Exit with an error unless there is exactly one argument
if [ $# -ne 1 ]; then
  exit_with_usage
fi
#> Exit on errors
set -e

#> Ask for the GPG passphrase if it is not set
#= Check if `$GPG_PASSPHRASE` is empty
if [[ -z "$GPG_PASSPHRASE" ]]; then
  #> Read the passphrase without showing it
  stty -echo && printf "GPG passphrase: " && read GPG_PASSPHRASE && printf '\n' && stty echo
fi
#> Default to the first secret GPG key
#= Extract `GPG_KEY` from `gpg` if `$GPG_KEY` is empty
#-
if [ -z "$GPG_KEY" ]; then
  #>> Get the ID of the first secret key
  #= Extract the GPG key from `gpg`
  #-
  GPG_KEY=$(gpg --list-secret-keys --with-colons | awk -F: '/^sec/ { print $5; exit }')
  #> Say which signing key will be used
  #= Print `GPG_KEY is not set, signing with $GPG_KEY`
  echo "GPG_KEY is not set, signing with $GPG_KEY"
fi
#> Work out `JAVA_HOME` if it is not set
#= Get `JAVA_HOME` from `dirname` if `$JAVA_HOME` is empty
if [ -z "$JAVA_HOME" ]; then
  #>> Derive `JAVA_HOME` from the real location of `javac`
  #= Get the java home
  #-
  JAVA_HOME=$(dirname $(dirname $(readlink -f $(which javac))))
fi
#> Extract the Java version
#= Get the java version by running `$JAVA_HOME/bin/java`
JAVA_VERSION=$("$JAVA_HOME/bin/java" -version 2>&1 | awk -F '"' '/version/ {print $2}')
#> Require Java 11
#= Run `error` unless `$JAVA_VERSION` starts with `11.`
[[ $JAVA_VERSION == 11.* ]] || error "Releases must be built with JDK 11, but found $JAVA_VERSION"
#> Choose the checksum command for this system
if [ "$(uname)" == "Darwin" ]; then
  #> Use `shasum` for SHA-512 checksums
  SHASUM="shasum -a 512"
else
  SHASUM="sha512sum"
fi

#> Ask Maven for the project version
#= Get the pom version by running `$MVN`
POM_VERSION=$($MVN -q help:evaluate -Dexpression=project.version -DforceStdout)
#> Drop the `-SNAPSHOT` suffix to get the release version
#= Set `RELEASE_VERSION` to `$POM_VERSION` without the suffix `-SNAPSHOT`
RELEASE_VERSION=${POM_VERSION%-SNAPSHOT}
#> Keep the major and minor parts of the version
#= Extract the short version from the release version
#-
SHORT_VERSION=$(echo "$RELEASE_VERSION" | cut -d . -f 1-2)
#>> Increment the last part to get the next version
#= Extract the next version from the release version
#-
NEXT_VERSION=$(echo "$RELEASE_VERSION" | awk -F. -v OFS=. '{ $NF++; print }')
#> Build the release candidate's tag name
#= Set `RC_TAG` to `v${RELEASE_VERSION}-rc${RC_NUM}`
RC_TAG="v${RELEASE_VERSION}-rc${RC_NUM}"
#> Set the staging directory for this candidate
#= Set the stage directory to `$SELF/../../target/release/$PROJECT-$RELEASE_VERSION-rc$RC_NUM`
STAGE_DIR="$SELF/../../target/release/$PROJECT-$RELEASE_VERSION-rc$RC_NUM"
#> Print a separator line
#= Print a separator
echo "================================================================"
#> Show the release version, tag and next version
#= Print `Release: $RELEASE_VERSION Tag: $RC_TAG Next: $NEXT_VERSION-SNAPSHOT`
echo "Release: $RELEASE_VERSION   Tag: $RC_TAG   Next: $NEXT_VERSION-SNAPSHOT"

#> Sign a file and write its checksum
#= Define `sign_artifact` to sign the artifact
function sign_artifact {
  #> Write a detached signature using the passphrase
  #= Pass the GPG passphrase through `gpg`
  echo "$GPG_PASSPHRASE" | gpg --batch --pinentry-mode loopback --passphrase-fd 0 -u "$GPG_KEY" --armor --detach-sig "$1"
  #> Write the file's checksum beside it
  $SHASUM "$1" > "$1.sha512"
}

#> Set the version in the POMs, docs and Python client
#= Define `set_version` to set the version; may delete files
function set_version {
  #> Set the version in all the POM files
  $MVN versions:set -DnewVersion="$1" -DgenerateBackupPoms=false | grep -v "no value"
  #> Update the version in the docs configuration
  #+ Replace each line that starts with `QUARRY_VERSION:` with `QUARRY_VERSION: $1` in `docs/_config.yml`, keeping a backup with the suffix `.tmp`
  sed -i".tmp" 's/^QUARRY_VERSION:.*$/QUARRY_VERSION: '"$1"'/g' docs/_config.yml
  #>> Write the Python version, turning `-SNAPSHOT` into `.dev0`
  #= Write a line for `__version__` to `python/quarry/version.py`
  echo "__version__ = \"${1/-SNAPSHOT/.dev0}\"" > python/quarry/version.py
  #> Delete the docs configuration backup
  rm -f docs/_config.yml.tmp
}

#> Tag the candidate and move to the next version
if [[ "$1" == "tag" ]]; then
  #> Stop if the tag already exists on `origin`
  if git ls-remote --exit-code --tags origin "refs/tags/$RC_TAG" > /dev/null; then
    error "$RC_TAG already exists. Increase RC_NUM and try again."
  fi
  #> Switch to the release branch, creating it if needed
  git checkout "branch-$SHORT_VERSION" 2>/dev/null || git checkout -b "branch-$SHORT_VERSION"
  #>> Update the copyright's end year in `NOTICE`
  perl -i -pe "s/(Copyright \d{4})-\d{4}/\$1-$(date +%Y)/" NOTICE
  #> Set the release version
  #= Call `set_version` with `$RELEASE_VERSION` to set the version
  set_version "$RELEASE_VERSION"
  #> Stop if any POM still mentions a snapshot
  grep -rl --include=pom.xml -e '-SNAPSHOT' . && error "The POM files above still use snapshot versions"
  #> Commit the release changes
  git commit -a -m "Preparing $PROJECT release $RC_TAG"
  #> Create the signed candidate tag
  #= Run `git tag` with `$PROJECT $RELEASE_VERSION release candidate $RC_NUM`
  git tag -s -u "$GPG_KEY" -m "$PROJECT $RELEASE_VERSION release candidate $RC_NUM" "$RC_TAG"
  #> Set the next snapshot version
  #= Call `set_version` with `$NEXT_VERSION-SNAPSHOT` to set the version
  set_version "$NEXT_VERSION-SNAPSHOT"
  #> Commit the next development version
  git commit -a -m "Preparing development version $NEXT_VERSION-SNAPSHOT"
  #> Push the tag and branch unless this is a dry run
  #= Push to `origin` if `is_dry_run` fails
  if ! is_dry_run; then
    #> Push the tag and the branch together
    #= Push `$RC_TAG` and `HEAD:branch-$SHORT_VERSION` to `origin`, all or nothing
    git push --atomic origin "$RC_TAG" "HEAD:branch-$SHORT_VERSION"
  fi
  exit 0
fi

#> Build and sign the source and binary archives
if [[ "$1" == "package" ]]; then
  #> Delete the staging directory
  #= Delete the stage directory
  rm -rf "$STAGE_DIR"
  #> Create the staging directory
  #= Create directory `$STAGE_DIR`
  mkdir -p "$STAGE_DIR"
  #> Export the tagged sources as a tarball
  #= Archive the files of `$RC_TAG` into `$PROJECT-$RELEASE_VERSION-src.tgz`
  git archive --prefix="$PROJECT-$RELEASE_VERSION/" -o "$STAGE_DIR/$PROJECT-$RELEASE_VERSION-src.tgz" "$RC_TAG"
  #> Build a binary archive for each Scala version
  for SCALA in 2.12 2.13; do
    #> Name the binary distribution for this Scala version
    #= Set `NAME` to `$PROJECT-$RELEASE_VERSION-bin-scala$SCALA`
    NAME="$PROJECT-$RELEASE_VERSION-bin-scala$SCALA"
    #> Switch the build to this Scala version
    #= Run `change-scala-version.sh` with `$SCALA`
    ./dev/change-scala-version.sh $SCALA
    #> Build the packages without tests, logging to a file
    $MVN clean package -DskipTests $PUBLISH_PROFILES -Pscala-$SCALA > "binary-release-$SCALA.log" 2>&1
    #> Create the distribution's `lib` and `conf` directories
    mkdir -p "$NAME/lib" "$NAME/conf"
    #> Copy the assembled JARs into the distribution
    #= Copy `assembly/target/scala-$SCALA/jars/*.jar` into `$NAME/lib/`
    cp assembly/target/scala-$SCALA/jars/*.jar "$NAME/lib/"
    #> Copy the scripts and licence files into the distribution
    #= Copy `bin`, `sbin`, `LICENSE`, `NOTICE` and `licenses` into `$NAME`
    cp -r bin sbin LICENSE NOTICE licenses "$NAME"
    #> Delete test and source JARs from the distribution
    #= Delete certain files under `$NAME/lib`
    find "$NAME/lib" -name '*-tests.jar' -o -name '*-sources.jar' | xargs rm -f
    #> Give the Windows scripts DOS line endings
    unix2dos -q "$NAME"/bin/*.cmd
    #> Archive the distribution, then delete its directory
    #= Create the tar archive `$NAME.tgz` from `$NAME`; on success, delete `$NAME`
    tar czf "$STAGE_DIR/$NAME.tgz" "$NAME" && rm -rf "$NAME"
  done
  #> Enter the staging directory
  #= Change to `$STAGE_DIR`
  cd "$STAGE_DIR"
  #> Sign every tarball
  #= Call `sign_artifact` for each `f`
  for f in *.tgz; do sign_artifact "$f"; done
  exit 0
fi

#> Stage the candidate and draft the vote email
if [[ "$1" == "stage" ]]; then
  #> Create a temporary Maven settings file
  #= Set `TMP_SETTINGS` to a new temporary file named like `settings-XXXXX.xml`
  TMP_SETTINGS=$(mktemp settings-XXXXX.xml)
  #> Write the staging credentials to the settings file
  #= Write `$TMP_SETTINGS`
  echo "<settings><servers><server><id>staging</id><username>$REPO_USER</username><password>$REPO_PASSWORD</password></server></servers></settings>" > $TMP_SETTINGS
  #> Deploy the artifacts, saving the output to `deploy.log`
  $MVN --settings $TMP_SETTINGS deploy -DskipTests $PUBLISH_PROFILES | tee deploy.log
  #> Securely delete the temporary settings file
  #= Overwrite and then delete `$TMP_SETTINGS`
  shred -u $TMP_SETTINGS
  #> Extract the staging repository ID from the log
  #= Pick `STAGED_REPO_ID` from `deploy.log`
  #-
  STAGED_REPO_ID=$(grep -o "com$PROJECT-[0-9]*" deploy.log | tail -n1)
  #> Check out the candidate area without its contents
  #= Run `svn co`
  svn co --depth=empty "$DIST_DEV_URL" svn-dev
  #> Copy the staged files into the checkout
  #= Copy the stage directory to `svn-dev/$RC_TAG`
  cp -R "$STAGE_DIR" "svn-dev/$RC_TAG"
  #> Add the candidate to Subversion
  #= Run `svn add` with `svn-dev/$RC_TAG`
  svn add "svn-dev/$RC_TAG"
  #> Commit the candidate to Subversion
  #= Run `svn ci` with `Add $PROJECT $RC_TAG`
  svn ci --username "$REPO_USER" --no-auth-cache -m "Add $PROJECT $RC_TAG" svn-dev
  #> Work out the vote's deadline, 72 hours from now
  #= Get the deadline from `date`
  DEADLINE=$(date -u -d '+72 hours' '+%A %d %B %H:%M UTC')
  #> Fill in the vote email template
  #-
  sed -e "s/@TAG@/$RC_TAG/g" -e "s/@REPO@/$STAGED_REPO_ID/g" -e "s/@DEADLINE@/$DEADLINE/g" "$SELF/vote.tmpl" > vote.txt
  #> Ask the user to send the vote email
  #= Print `Review vote.txt and send it…`
  echo "Review vote.txt and send it to dev@$PROJECT.example.com"
  exit 0
fi

#> Download the candidate and verify it
if [[ "$1" == "verify" ]]; then
  #> Work in a new temporary directory
  cd "$(mktemp -d -t $PROJECT-verify.XXXXX)"
  #> Download and import the project's signing keys
  #= Download `$DIST_RELEASE_URL/KEYS` and import the keys from the input
  curl -sSf "$DIST_RELEASE_URL/KEYS" | gpg --import
  #> Download all the candidate's files
  #= Download `$DIST_DEV_URL/$RC_TAG/`, following links, skipping `'index.html*'` files
  wget --recursive --no-parent --no-directories --reject 'index.html*' "$DIST_DEV_URL/$RC_TAG/"
  #> Check each tarball's signature and checksum
  for artifact in *.tgz; do
    #> Stop if the signature is bad
    #= Run `error` unless `$artifact.asc` is a good signature of `$artifact`
    gpg --verify "$artifact.asc" "$artifact" || error "Bad signature on $artifact"
    #> Verify the artifact's checksum
    $SHASUM -c "$artifact.sha512"
  done
  #> Unpack the source tarball
  tar xzf "$PROJECT-$RELEASE_VERSION-src.tgz"
  #> Count the compiled files in the source release
  #= Get `BINARIES` from `find`
  #-
  BINARIES=$(find "$PROJECT-$RELEASE_VERSION" -type f | grep -cE '\.(jar|class|so)$' || :)
  #> Stop if the source release contains binaries
  #= Run `error` unless `$BINARIES` equals 0
  [ "$BINARIES" -eq 0 ] || error "The source release contains $BINARIES compiled file(s)"
  #> Audit the licence headers into `rat.txt`
  java -jar "$RAT_JAR" -E "$SELF/rat-excludes" -d "$PROJECT-$RELEASE_VERSION" > rat.txt
  #>> Fail if the audit flagged any files
  #-
  #= Check if there is a line starting with `!?????` after any spaces in `rat.txt`
  if grep -q '^ *!?????' rat.txt; then
    #> Say that licence headers are missing
    #= Print `Could not find licence headers…`
    echo "Could not find licence headers in the following files:"
    #> List the flagged files
    #-
    awk '/!\?\?\?\?\?/ { print $2 }' rat.txt
    exit 1
  fi
  #> Build and test the unpacked sources
  (cd "$PROJECT-$RELEASE_VERSION" && $MVN verify)
  #> Say that the candidate looks good
  echo "Release candidate $RC_TAG looks good!"
  exit 0
fi

#> Promote the candidate to a final release
if [[ "$1" == "finalize" ]]; then
  #> Ask for confirmation that the vote passed
  read -p "Has the vote for $RC_TAG passed? This cannot be undone. [y/n] " ANSWER
  #> Exit unless the answer is `y`
  #= Exit unless `$ANSWER` is `y`
  [ "$ANSWER" = "y" ] || exit 1
  #> Tag the candidate's commit as the final version
  #= Create the signed tag `v$RELEASE_VERSION` at `$RC_TAG^{}`
  git tag -s "v$RELEASE_VERSION" -m "$PROJECT $RELEASE_VERSION" "$RC_TAG^{}"
  #> Push the release tag
  git push origin "v$RELEASE_VERSION"
  #> Move the candidate into the release area
  #= Run `svn mv` with `Release $PROJECT $RELEASE_VERSION`
  svn mv -m "Release $PROJECT $RELEASE_VERSION" "$DIST_DEV_URL/$RC_TAG" "$DIST_RELEASE_URL/$RELEASE_VERSION"
  #>> Remove the older releases of this version line
  #= For each `OLD`, run `svn` (work with a Subversion working copy) with `rm -m "Remove superseded release ${OLD%/}" "$DIST_RELEASE_URL/$OLD"`; may delete data
  for OLD in $(svn ls "$DIST_RELEASE_URL" | grep "^$SHORT_VERSION\." | grep -vxF "$RELEASE_VERSION/"); do
    #> Delete the old release from Subversion
    svn rm -m "Remove superseded release ${OLD%/}" "$DIST_RELEASE_URL/$OLD"
  done
  #> Delete this version's candidate tags from `origin`
  git tag -l "v$RELEASE_VERSION-rc*" | xargs -n1 git push origin --delete
  #> Delete the project's artifacts from the local Maven repository
  #= Delete `~/.m2/repository/com/example/$PROJECT`
  rm -rf ~/.m2/repository/com/example/$PROJECT
  #> Remind the user to announce the release later
  #= Print `Wait 24 hours for the mirrors to catch up…`
  echo "Wait 24 hours for the mirrors to catch up before announcing $RELEASE_VERSION."
  exit 0
fi

#> Report the unknown step
#= Print `ERROR: '$1' is not a release step`
echo "ERROR: '$1' is not a release step" 1>&2
#> Show the usage and exit
#= Print the usage text and exit with an error
exit_with_usage
