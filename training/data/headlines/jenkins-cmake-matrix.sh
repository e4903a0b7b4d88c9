#!/bin/bash
#> Trace commands and stop on the first error
set -ex
#> Default the workspace to the current directory
WORKSPACE=${WORKSPACE:-$(pwd)}
#> Name the build directory after the compiler and build type
BLD="${WORKSPACE}/build-${COMPILER:-gcc}-${BUILD_TYPE:-Release}"
#> Set the install prefix inside the workspace
PREFIX=$WORKSPACE/_install
#> Set the reports directory for this build number
REPORTS_DIR="${WORKSPACE}/artifacts/${BUILD_NUMBER}/reports"
#>> Count the CPUs on Linux or macOS, falling back to 2
NJOBS=$(nproc 2>/dev/null || sysctl -n hw.ncpu 2>/dev/null || echo 2)
#> Get the operating system name in lowercase
HOST_OS=$(uname -s | tr '[:upper:]' '[:lower:]')
#> Get the short hash of the current commit
GIT_SHORT=`git rev-parse --short=10 HEAD`
#> Pin the Boost version
BOOST_VERSION=1.83.0
#>> Name the Boost directory, with underscores in the version
BOOST_DIRNAME="boost_${BOOST_VERSION//./_}"
#> Keep a separate compiler cache for each job
export CCACHE_DIR="/var/cache/jenkins/ccache/${JOB_BASE_NAME}"
#> Stop package installs from prompting
export DEBIAN_FRONTEND=noninteractive
#> Load the CI helper functions beside this script
. "$(dirname "$0")/ci_functions.sh"

#>> Print a dot every minute while a command runs
keepalive() {
    #> Print a dot every minute in the background
    ( while sleep 60; do printf '.'; done ) &
    #> Remember the background process ID
    local ticker=$!
    local rc=0
    #> Run the given command and keep its failure status
    "$@" || rc=$?
    #> Stop the ticker
    kill $ticker 2>/dev/null
    #> Return the saved status
    return $rc
}

#> Post the build status for this commit to GitHub
report_status() {
    #> Do nothing without a status token
    [ -z "${STATUS_TOKEN}" ] && return 0
    #> Post the state and description to the commit's statuses
    curl -sS -X POST -H "Authorization: token ${STATUS_TOKEN}" \
        -d "{\"state\":\"$1\",\"description\":\"$2\",\"target_url\":\"${BUILD_URL}\"}" \
        "https://api.github.com/repos/${REPO_SLUG}/statuses/${GIT_COMMIT}" > /dev/null
}

#> Save a backtrace from each core dump, then delete it
collect_cores() {
    #> Write a backtrace for each core dump and delete it
    for core in $(find "$BLD" -maxdepth 3 -type f -name 'core.*'); do
        #>> Find which executable produced the core dump
        exe=$(file "$core" | sed -n "s/.*execfn: '\([^']*\)'.*/\1/p")
        #> Save a backtrace of all threads to the reports directory
        gdb --batch -ex 'thread apply all bt full' "$exe" "$core" > "$REPORTS_DIR/$(basename $core).txt" 2>&1
        #> Delete the core dump
        rm -f "$core"
    done
}
#> Collect core dumps on exit
trap collect_cores EXIT

#> Skip the build if the last commit message asks to
if git log -1 --pretty=%B | grep -qiE '\[(ci skip|skip ci)\]'; then
    #> Say that the build is being skipped
    echo "Commit message requests that CI be skipped, nothing to do."
    #> Exit successfully
    exit 0
fi
#> Count the changed files that are not documentation
n_code=$(git diff --name-only "origin/${CHANGE_TARGET:-master}...HEAD" | grep -cvE '^docs/|\.(md|rst)$' || true)
#> Report the build as pending
report_status pending "Build #${BUILD_NUMBER} started on ${NODE_NAME}"
#> Print the sorted environment, leaving out secrets
env | grep -viE 'token|secret|password' | sort
#> Show the free disk space in the workspace
df -h "$WORKSPACE"

#> Install the build dependencies for this operating system
case "$HOST_OS" in
    linux)
        #> Refresh the package lists, with retries
        retry 3 sudo apt-get update -qq
        #> Install the build tools and development libraries
        sudo apt-get install -y --no-install-recommends ninja-build ccache lcov libhdf5-dev libopenmpi-dev libeigen3-dev
        #> Allow core dumps of any size
        ulimit -c unlimited
        ;;
    darwin)
        #> Install Ninja with Homebrew if it is missing
        brew list ninja &>/dev/null || brew install ninja
        #> Point at the macOS SDK
        export SDKROOT="$(xcrun --sdk macosx --show-sdk-path)"
        ;;
    *)
        #> Report the unsupported operating system
        echo "Don't know how to provision a '$HOST_OS' agent" >&2
        exit 2
        ;;
esac

#> Select Clang or GCC as the compiler
if [[ "$COMPILER" == clang* ]]; then
    #> Use the chosen Clang for C and C++
    export CC=$COMPILER CXX=${COMPILER/clang/clang++}
    #> Add `libc++` to the C++ flags
    CXXFLAGS="$CXXFLAGS -stdlib=libc++"
else
    #> Load the GCC environment module
    module load gcc/${GCC_VERSION:-12.2.0}
fi

#> Download and build Boost unless it is already installed
if [ ! -d "$HOME/deps/$BOOST_DIRNAME/include" ]; then
    #> Download Boost and unpack it in `/tmp`
    curl -fsSL "https://archives.boost.io/release/${BOOST_VERSION}/source/${BOOST_DIRNAME}.tar.bz2" | tar -xj -C /tmp
    #> Enter the Boost source directory
    cd /tmp/$BOOST_DIRNAME
    #> Bootstrap Boost with the selected libraries
    ./bootstrap.sh --prefix="$HOME/deps/$BOOST_DIRNAME" --with-libraries=filesystem,program_options,test
    #> Build and install static Boost libraries
    keepalive ./b2 -j"$NJOBS" -d0 link=static variant=release install
    #> Go back and delete the Boost sources
    cd - && rm -rf /tmp/$BOOST_DIRNAME
fi

#> Start the CMake options with the generator, prefix and cache
CMAKE_ARGS=(-G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
#> Add the Boost location to the CMake options
CMAKE_ARGS+=("-DBOOST_ROOT=$HOME/deps/$BOOST_DIRNAME")
#> Turn on MPI in the CMake options if requested
[ "x$WITH_MPI" = "xyes" ] && CMAKE_ARGS+=(-DENABLE_MPI=ON -DMPIEXEC_PREFLAGS=--oversubscribe)
#> Set up the sanitizer if one is requested
if [ -n "${SANITIZER:-}" ]; then
    #> Add the sanitizer to the C++ flags
    CXXFLAGS+=" -fsanitize=${SANITIZER} -fno-omit-frame-pointer -g"
    #> Make AddressSanitizer detect leaks and abort on errors
    export ASAN_OPTIONS=detect_leaks=1:abort_on_error=1:strict_string_checks=1
    #> Point LeakSanitizer at its suppressions file
    export LSAN_OPTIONS="suppressions=${WORKSPACE}/ci/lsan.supp"
fi

#> Delete the old build and install directories
rm -rf "$BLD" "$PREFIX"
#> Create the build and reports directories
mkdir -p "$BLD" "$REPORTS_DIR"
#> Reset the cache statistics and cap the cache at 5 GB
ccache --zero-stats --max-size=5G
#> Configure the project with CMake
cmake -S "$WORKSPACE" -B "$BLD" "${CMAKE_ARGS[@]}" -DCMAKE_CXX_FLAGS="$CXXFLAGS"
#> Build in parallel, saving the output to `compile.log`
cmake --build "$BLD" --parallel "$NJOBS" 2>&1 | tee "$REPORTS_DIR/compile.log"
#>> Report failure and exit if the build, not `tee`, failed
if [ "${PIPESTATUS[0]}" -ne 0 ]; then
    #> Report that compilation failed
    report_status failure "Compilation failed with ${COMPILER}"
    exit 1
fi
#> Count the distinct compiler warnings
n_warn=$(grep -E ': warning: ' "$REPORTS_DIR/compile.log" | sort -u | wc -l)
#> Fail if the warnings exceed the baseline
test "$n_warn" -le "$(cat ci/warning_baseline.txt)" || fatal "Number of compiler warnings went up to $n_warn"

#> Stop exiting on errors
set +e
#> Run all but the slow tests, writing a JUnit report
ctest --test-dir "$BLD" -j"$NJOBS" --timeout 900 -LE slow --output-junit "$REPORTS_DIR/ctest.xml"
#> Save the test exit status
TEST_RC=$?
#>> Give the failed tests a second chance
if [ $TEST_RC -ne 0 ]; then
    #> Print the names of the failed tests
    cut -d: -f2 "$BLD/Testing/Temporary/LastTestsFailed.log"
    #> Rerun only the failed tests
    ctest --test-dir "$BLD" --rerun-failed --output-on-failure
    TEST_RC=$?
fi
#> Exit on errors again
set -e

#> Build the coverage report for coverage builds
if [ "$BUILD_TYPE" = Coverage ]; then
    #> Capture coverage data from the build directory
    lcov --quiet --capture --directory "$BLD" --output-file coverage.raw
    #> Drop system, third-party and test code from the coverage
    lcov --remove coverage.raw '/usr/*' '*/third_party/*' '*/tests/*' -o coverage.info
    #> Generate the HTML coverage report
    genhtml coverage.info --demangle-cpp --legend --output-directory "$REPORTS_DIR/coverage"
    #>> Extract the line coverage percentage
    pct=$(lcov --summary coverage.info 2>&1 | grep -oP 'lines\.+: \K[0-9.]+')
    #>> Mark the build unstable if coverage is below 80%
    (( $(echo "$pct < 80" | bc -l) )) && mark_unstable "Line coverage dropped to ${pct}%"
fi

#> Run static analysis if requested and code has changed
if [ "$RUN_ANALYSIS" = true -a "$n_code" -gt 0 ]; then
    #> Check the formatting of tracked C++ files
    git ls-files -z '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
    #> Run `cppcheck` and save its XML report
    cppcheck --project="$BLD/compile_commands.json" --enable=warning,performance --xml 2> "$REPORTS_DIR/cppcheck.xml"
    #> Check the solver tests for memory leaks
    valgrind --leak-check=full --error-exitcode=3 --track-origins=yes "$BLD/tests/solver_tests"
fi

#> Install the build with stripped binaries
cmake --install "$BLD" --strip
#> Make each installed program find libraries in `../lib`
for bin in "$PREFIX"/bin/*; do
    #> Skip files that are not ELF binaries
    file -b "$bin" | grep -q ELF || continue
    #>> Make the binary load libraries relative to itself
    patchelf --set-rpath '$ORIGIN/../lib' "$bin"
done
#> Name the package after the commit and platform
PKG="meshsolve-${GIT_SHORT}-${HOST_OS}-$(uname -m).tar.xz"
#> Pack the install prefix into the package
tar -C "$PREFIX" -cJf "$WORKSPACE/$PKG" .
#> Write the package's SHA-256 checksum
sha256sum "$PKG" > "$PKG.sha256"

#> Publish a nightly when tests pass on `master`
if [ "$BRANCH_NAME" = master ] && [ $TEST_RC -eq 0 ]; then
    #> Upload the package and checksum to the nightly server
    scp -o BatchMode=yes -i "$DEPLOY_KEY" "$PKG" "$PKG.sha256" jenkins@nightly.example.com:/srv/www/nightly/
    #> Delete nightlies older than 14 days on the server
    ssh -i "$DEPLOY_KEY" jenkins@nightly.example.com "find /srv/www/nightly -type f -mtime +14 -delete"
    #> Save the package name and commit to `downstream.properties`
    printf 'PACKAGE=%s\nCOMMIT=%s\n' "$PKG" "$GIT_COMMIT" > "$WORKSPACE/downstream.properties"
fi
#> Show the compiler cache statistics
ccache -s
#> Give the workspace back to the current user
sudo chown -R "$(id -u):$(id -g)" "$WORKSPACE"
#> Print the elapsed time in minutes and seconds
echo "Finished in $((SECONDS / 60))m $((SECONDS % 60))s"
#> Exit with the test status
exit $TEST_RC
