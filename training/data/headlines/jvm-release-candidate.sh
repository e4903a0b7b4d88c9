#!/usr/bin/env bash
#> Find this script's directory
SELF=$(cd $(dirname $0) && pwd)
#> Load the release utilities
. "$SELF/release-util.sh"
#> Set the project name
PROJECT=quarry
#> Set the address of the release candidate area
DIST_DEV_URL="https://dist.example.com/repos/dist/dev/$PROJECT"
#> Set the address of the final release area
DIST_RELEASE_URL="https://dist.example.com/repos/dist/release/$PROJECT"
#> Default the release candidate number to 1
RC_NUM=${RC_NUM:-1}
#> Use the Maven wrapper in batch mode unless overridden
MVN="${MVN:-./mvnw --batch-mode --no-transfer-progress}"
#> List the Maven profiles used for publishing
PUBLISH_PROFILES="-Prelease -Pjavadoc -Pconnectors -Pshaded-client"
#> Set Maven's heap, stack and code cache sizes
export MAVEN_OPTS="-Xmx4g -Xss16m -XX:ReservedCodeCacheSize=512m"
#> Tell GPG which terminal to prompt on
export GPG_TTY=$(tty)
#>> Keep macOS metadata files out of archives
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
if [ $# -ne 1 ]; then
  exit_with_usage
fi
#> Exit on errors
set -e

#> Ask for the GPG passphrase if it is not set
if [[ -z "$GPG_PASSPHRASE" ]]; then
  #> Read the passphrase without showing it
  stty -echo && printf "GPG passphrase: " && read GPG_PASSPHRASE && printf '\n' && stty echo
fi
#> Default to the first secret GPG key
if [ -z "$GPG_KEY" ]; then
  #>> Get the ID of the first secret key
  GPG_KEY=$(gpg --list-secret-keys --with-colons | awk -F: '/^sec/ { print $5; exit }')
  #> Say which signing key will be used
  echo "GPG_KEY is not set, signing with $GPG_KEY"
fi
#> Work out `JAVA_HOME` if it is not set
if [ -z "$JAVA_HOME" ]; then
  #>> Derive `JAVA_HOME` from the real location of `javac`
  JAVA_HOME=$(dirname $(dirname $(readlink -f $(which javac))))
fi
#> Extract the Java version
JAVA_VERSION=$("$JAVA_HOME/bin/java" -version 2>&1 | awk -F '"' '/version/ {print $2}')
#> Require Java 11
[[ $JAVA_VERSION == 11.* ]] || error "Releases must be built with JDK 11, but found $JAVA_VERSION"
#> Choose the checksum command for this system
if [ "$(uname)" == "Darwin" ]; then
  #> Use `shasum` for SHA-512 checksums
  SHASUM="shasum -a 512"
else
  SHASUM="sha512sum"
fi

#> Ask Maven for the project version
POM_VERSION=$($MVN -q help:evaluate -Dexpression=project.version -DforceStdout)
#> Drop the `-SNAPSHOT` suffix to get the release version
RELEASE_VERSION=${POM_VERSION%-SNAPSHOT}
#> Keep the major and minor parts of the version
SHORT_VERSION=$(echo "$RELEASE_VERSION" | cut -d . -f 1-2)
#>> Increment the last part to get the next version
NEXT_VERSION=$(echo "$RELEASE_VERSION" | awk -F. -v OFS=. '{ $NF++; print }')
#> Build the release candidate's tag name
RC_TAG="v${RELEASE_VERSION}-rc${RC_NUM}"
#> Set the staging directory for this candidate
STAGE_DIR="$SELF/../../target/release/$PROJECT-$RELEASE_VERSION-rc$RC_NUM"
#> Print a separator line
echo "================================================================"
#> Show the release version, tag and next version
echo "Release: $RELEASE_VERSION   Tag: $RC_TAG   Next: $NEXT_VERSION-SNAPSHOT"

#> Sign a file and write its checksum
function sign_artifact {
  #> Write a detached signature using the passphrase
  echo "$GPG_PASSPHRASE" | gpg --batch --pinentry-mode loopback --passphrase-fd 0 -u "$GPG_KEY" --armor --detach-sig "$1"
  #> Write the file's checksum beside it
  $SHASUM "$1" > "$1.sha512"
}

#> Set the version in the POMs, docs and Python client
function set_version {
  #> Set the version in all the POM files
  $MVN versions:set -DnewVersion="$1" -DgenerateBackupPoms=false | grep -v "no value"
  #> Update the version in the docs configuration
  sed -i".tmp" 's/^QUARRY_VERSION:.*$/QUARRY_VERSION: '"$1"'/g' docs/_config.yml
  #>> Write the Python version, turning `-SNAPSHOT` into `.dev0`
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
  set_version "$RELEASE_VERSION"
  #> Stop if any POM still mentions a snapshot
  grep -rl --include=pom.xml -e '-SNAPSHOT' . && error "The POM files above still use snapshot versions"
  #> Commit the release changes
  git commit -a -m "Preparing $PROJECT release $RC_TAG"
  #> Create the signed candidate tag
  git tag -s -u "$GPG_KEY" -m "$PROJECT $RELEASE_VERSION release candidate $RC_NUM" "$RC_TAG"
  #> Set the next snapshot version
  set_version "$NEXT_VERSION-SNAPSHOT"
  #> Commit the next development version
  git commit -a -m "Preparing development version $NEXT_VERSION-SNAPSHOT"
  #> Push the tag and branch unless this is a dry run
  if ! is_dry_run; then
    #> Push the tag and the branch together
    git push --atomic origin "$RC_TAG" "HEAD:branch-$SHORT_VERSION"
  fi
  exit 0
fi

#> Build and sign the source and binary archives
if [[ "$1" == "package" ]]; then
  #> Delete the staging directory
  rm -rf "$STAGE_DIR"
  #> Create the staging directory
  mkdir -p "$STAGE_DIR"
  #> Export the tagged sources as a tarball
  git archive --prefix="$PROJECT-$RELEASE_VERSION/" -o "$STAGE_DIR/$PROJECT-$RELEASE_VERSION-src.tgz" "$RC_TAG"
  #> Build a binary archive for each Scala version
  for SCALA in 2.12 2.13; do
    #> Name the binary distribution for this Scala version
    NAME="$PROJECT-$RELEASE_VERSION-bin-scala$SCALA"
    #> Switch the build to this Scala version
    ./dev/change-scala-version.sh $SCALA
    #> Build the packages without tests, logging to a file
    $MVN clean package -DskipTests $PUBLISH_PROFILES -Pscala-$SCALA > "binary-release-$SCALA.log" 2>&1
    #> Create the distribution's `lib` and `conf` directories
    mkdir -p "$NAME/lib" "$NAME/conf"
    #> Copy the assembled JARs into the distribution
    cp assembly/target/scala-$SCALA/jars/*.jar "$NAME/lib/"
    #> Copy the scripts and licence files into the distribution
    cp -r bin sbin LICENSE NOTICE licenses "$NAME"
    #> Delete test and source JARs from the distribution
    find "$NAME/lib" -name '*-tests.jar' -o -name '*-sources.jar' | xargs rm -f
    #> Give the Windows scripts DOS line endings
    unix2dos -q "$NAME"/bin/*.cmd
    #> Archive the distribution, then delete its directory
    tar czf "$STAGE_DIR/$NAME.tgz" "$NAME" && rm -rf "$NAME"
  done
  #> Enter the staging directory
  cd "$STAGE_DIR"
  #> Sign every tarball
  for f in *.tgz; do sign_artifact "$f"; done
  exit 0
fi

#> Stage the candidate and draft the vote email
if [[ "$1" == "stage" ]]; then
  #> Create a temporary Maven settings file
  TMP_SETTINGS=$(mktemp settings-XXXXX.xml)
  #> Write the staging credentials to the settings file
  echo "<settings><servers><server><id>staging</id><username>$REPO_USER</username><password>$REPO_PASSWORD</password></server></servers></settings>" > $TMP_SETTINGS
  #> Deploy the artifacts, saving the output to `deploy.log`
  $MVN --settings $TMP_SETTINGS deploy -DskipTests $PUBLISH_PROFILES | tee deploy.log
  #> Securely delete the temporary settings file
  shred -u $TMP_SETTINGS
  #> Extract the staging repository ID from the log
  STAGED_REPO_ID=$(grep -o "com$PROJECT-[0-9]*" deploy.log | tail -n1)
  #> Check out the candidate area without its contents
  svn co --depth=empty "$DIST_DEV_URL" svn-dev
  #> Copy the staged files into the checkout
  cp -R "$STAGE_DIR" "svn-dev/$RC_TAG"
  #> Add the candidate to Subversion
  svn add "svn-dev/$RC_TAG"
  #> Commit the candidate to Subversion
  svn ci --username "$REPO_USER" --no-auth-cache -m "Add $PROJECT $RC_TAG" svn-dev
  #> Work out the vote's deadline, 72 hours from now
  DEADLINE=$(date -u -d '+72 hours' '+%A %d %B %H:%M UTC')
  #> Fill in the vote email template
  sed -e "s/@TAG@/$RC_TAG/g" -e "s/@REPO@/$STAGED_REPO_ID/g" -e "s/@DEADLINE@/$DEADLINE/g" "$SELF/vote.tmpl" > vote.txt
  #> Ask the user to send the vote email
  echo "Review vote.txt and send it to dev@$PROJECT.example.com"
  exit 0
fi

#> Download the candidate and verify it
if [[ "$1" == "verify" ]]; then
  #> Work in a new temporary directory
  cd "$(mktemp -d -t $PROJECT-verify.XXXXX)"
  #> Download and import the project's signing keys
  curl -sSf "$DIST_RELEASE_URL/KEYS" | gpg --import
  #> Download all the candidate's files
  wget --recursive --no-parent --no-directories --reject 'index.html*' "$DIST_DEV_URL/$RC_TAG/"
  #> Check each tarball's signature and checksum
  for artifact in *.tgz; do
    #> Stop if the signature is bad
    gpg --verify "$artifact.asc" "$artifact" || error "Bad signature on $artifact"
    #> Verify the artifact's checksum
    $SHASUM -c "$artifact.sha512"
  done
  #> Unpack the source tarball
  tar xzf "$PROJECT-$RELEASE_VERSION-src.tgz"
  #> Count the compiled files in the source release
  BINARIES=$(find "$PROJECT-$RELEASE_VERSION" -type f | grep -cE '\.(jar|class|so)$' || :)
  #> Stop if the source release contains binaries
  [ "$BINARIES" -eq 0 ] || error "The source release contains $BINARIES compiled file(s)"
  #> Audit the licence headers into `rat.txt`
  java -jar "$RAT_JAR" -E "$SELF/rat-excludes" -d "$PROJECT-$RELEASE_VERSION" > rat.txt
  #>> Fail if the audit flagged any files
  if grep -q '^ *!?????' rat.txt; then
    #> Say that licence headers are missing
    echo "Could not find licence headers in the following files:"
    #> List the flagged files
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
  [ "$ANSWER" = "y" ] || exit 1
  #> Tag the candidate's commit as the final version
  git tag -s "v$RELEASE_VERSION" -m "$PROJECT $RELEASE_VERSION" "$RC_TAG^{}"
  #> Push the release tag
  git push origin "v$RELEASE_VERSION"
  #> Move the candidate into the release area
  svn mv -m "Release $PROJECT $RELEASE_VERSION" "$DIST_DEV_URL/$RC_TAG" "$DIST_RELEASE_URL/$RELEASE_VERSION"
  #>> Remove the older releases of this version line
  for OLD in $(svn ls "$DIST_RELEASE_URL" | grep "^$SHORT_VERSION\." | grep -vxF "$RELEASE_VERSION/"); do
    #> Delete the old release from Subversion
    svn rm -m "Remove superseded release ${OLD%/}" "$DIST_RELEASE_URL/$OLD"
  done
  #> Delete this version's candidate tags from `origin`
  git tag -l "v$RELEASE_VERSION-rc*" | xargs -n1 git push origin --delete
  #> Delete the project's artifacts from the local Maven repository
  rm -rf ~/.m2/repository/com/example/$PROJECT
  #> Remind the user to announce the release later
  echo "Wait 24 hours for the mirrors to catch up before announcing $RELEASE_VERSION."
  exit 0
fi

#> Report the unknown step
echo "ERROR: '$1' is not a release step" 1>&2
#> Show the usage and exit
exit_with_usage
