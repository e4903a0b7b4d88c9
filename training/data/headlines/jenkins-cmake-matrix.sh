#!/bin/bash
#> Trace commands and stop on the first error
set -ex
#> Default the workspace to the current directory
#= Default `WORKSPACE` to `$(pwd)`
WORKSPACE=${WORKSPACE:-$(pwd)}
#> Name the build directory after the compiler and build type
#= Set `BLD` to `${WORKSPACE}/build-${COMPILER:-gcc}-${BUILD_TYPE:-Release}`
BLD="${WORKSPACE}/build-${COMPILER:-gcc}-${BUILD_TYPE:-Release}"
#> Set the install prefix inside the workspace
#= Set `PREFIX` to `$WORKSPACE/_install`
PREFIX=$WORKSPACE/_install
#> Set the reports directory for this build number
#= Set `REPORTS_DIR` to `${WORKSPACE}/artifacts/${BUILD_NUMBER}/reports`
REPORTS_DIR="${WORKSPACE}/artifacts/${BUILD_NUMBER}/reports"
#>> Count the CPUs on Linux or macOS, falling back to 2
NJOBS=$(nproc 2>/dev/null || sysctl -n hw.ncpu 2>/dev/null || echo 2)
#> Get the operating system name in lowercase
#+ Set `HOST_OS` to the kernel's name in lower case, such as `linux` or `darwin`
HOST_OS=$(uname -s | tr '[:upper:]' '[:lower:]')
#> Get the short hash of the current commit
#= Get the short hash of the current commit
GIT_SHORT=`git rev-parse --short=10 HEAD`
#> Pin the Boost version
#= Set `BOOST_VERSION` to `1.83.0`
BOOST_VERSION=1.83.0
#>> Name the Boost directory, with underscores in the version
#= Form `BOOST_DIRNAME` from `$BOOST_VERSION`
BOOST_DIRNAME="boost_${BOOST_VERSION//./_}"
#> Keep a separate compiler cache for each job
#= Form `CCACHE_DIR` from `$JOB_BASE_NAME`
export CCACHE_DIR="/var/cache/jenkins/ccache/${JOB_BASE_NAME}"
#> Stop package installs from prompting
export DEBIAN_FRONTEND=noninteractive
#> Load the CI helper functions beside this script
#-
. "$(dirname "$0")/ci_functions.sh"

#>> Print a dot every minute while a command runs
keepalive() {
    #> Print a dot every minute in the background
    ( while sleep 60; do printf '.'; done ) &
    #> Remember the background process ID
    #= Set `ticker` to the process ID of the last background job
    local ticker=$!
    local rc=0
    #> Run the given command and keep its failure status
    "$@" || rc=$?
    #> Stop the ticker
    #= Send SIGTERM to process `$ticker`
    kill $ticker 2>/dev/null
    #> Return the saved status
    #= Return with status `$rc`
    return $rc
}

#> Post the build status for this commit to GitHub
#= Define `report_status`, which may send data to a URL on `api.github.com`
report_status() {
    #> Do nothing without a status token
    #= Return successfully if no status token is set
    [ -z "${STATUS_TOKEN}" ] && return 0
    #> Post the state and description to the commit's statuses
    #= Send `{"state":"$1","description":"$2","target_url":"${BUILD_URL}"}` to a URL on `api.github.com` in a `POST` request
    curl -sS -X POST -H "Authorization: token ${STATUS_TOKEN}" \
        -d "{\"state\":\"$1\",\"description\":\"$2\",\"target_url\":\"${BUILD_URL}\"}" \
        "https://api.github.com/repos/${REPO_SLUG}/statuses/${GIT_COMMIT}" > /dev/null
}

#> Save a backtrace from each core dump, then delete it
#= Define `collect_cores`, which may debug `$exe` and more; may delete `$core`
collect_cores() {
    #> Write a backtrace for each core dump and delete it
    for core in $(find "$BLD" -maxdepth 3 -type f -name 'core.*'); do
        #>> Find which executable produced the core dump
        #= Get `exe` from `file`
        #-
        exe=$(file "$core" | sed -n "s/.*execfn: '\([^']*\)'.*/\1/p")
        #> Save a backtrace of all threads to the reports directory
        gdb --batch -ex 'thread apply all bt full' "$exe" "$core" > "$REPORTS_DIR/$(basename $core).txt" 2>&1
        #> Delete the core dump
        rm -f "$core"
    done
}
#> Collect core dumps on exit
#= When the shell exits, call `collect_cores`, which may debug `$exe` and more; may delete `$core`
trap collect_cores EXIT

#> Skip the build if the last commit message asks to
#-
#= Exit if `git log` shows a match of `\[(ci skip|skip ci)\]`
if git log -1 --pretty=%B | grep -qiE '\[(ci skip|skip ci)\]'; then
    #> Say that the build is being skipped
    #= Print `Commit message requests that CI be skipped…`
    echo "Commit message requests that CI be skipped, nothing to do."
    #> Exit successfully
    #= Exit successfully
    exit 0
fi
#> Count the changed files that are not documentation
#= Get `n_code` from `git diff`
#-
n_code=$(git diff --name-only "origin/${CHANGE_TARGET:-master}...HEAD" | grep -cvE '^docs/|\.(md|rst)$' || true)
#> Report the build as pending
#= Call `report_status pending` with `Build #${BUILD_NUMBER} started on ${NODE_NAME}`
report_status pending "Build #${BUILD_NUMBER} started on ${NODE_NAME}"
#> Print the sorted environment, leaving out secrets
env | grep -viE 'token|secret|password' | sort
#> Show the free disk space in the workspace
df -h "$WORKSPACE"

#> Install the build dependencies for this operating system
#= Choose what to do by `$HOST_OS`
case "$HOST_OS" in
    linux)
        #> Refresh the package lists, with retries
        #= Run `retry` with `3 sudo apt-get update -qq`
        retry 3 sudo apt-get update -qq
        #> Install the build tools and development libraries
        #= Install packages `ninja-build` and 5 more
        sudo apt-get install -y --no-install-recommends ninja-build ccache lcov libhdf5-dev libopenmpi-dev libeigen3-dev
        #> Allow core dumps of any size
        ulimit -c unlimited
        ;;
    darwin)
        #> Install Ninja with Homebrew if it is missing
        #= Install package `ninja` if package `ninja` is not installed
        brew list ninja &>/dev/null || brew install ninja
        #> Point at the macOS SDK
        #= Get `SDKROOT` from `xcrun`
        export SDKROOT="$(xcrun --sdk macosx --show-sdk-path)"
        ;;
    *)
        #> Report the unsupported operating system
        #= Print `Don't know how to provision a '$HOST_OS' agent`
        echo "Don't know how to provision a '$HOST_OS' agent" >&2
        exit 2
        ;;
esac

#> Select Clang or GCC as the compiler
#= Append `-stdlib=libc++` to `CXXFLAGS` or run `module load`, depending on `$COMPILER`
if [[ "$COMPILER" == clang* ]]; then
    #> Use the chosen Clang for C and C++
    export CC=$COMPILER CXX=${COMPILER/clang/clang++}
    #> Add `libc++` to the C++ flags
    #= Append `-stdlib=libc++` to `CXXFLAGS`
    CXXFLAGS="$CXXFLAGS -stdlib=libc++"
else
    #> Load the GCC environment module
    #= Run `module load` with `gcc/${GCC_VERSION:-12.2.0}`
    module load gcc/${GCC_VERSION:-12.2.0}
fi

#> Download and build Boost unless it is already installed
#= Check if `…/$BOOST_DIRNAME/include` is missing; may delete files
if [ ! -d "$HOME/deps/$BOOST_DIRNAME/include" ]; then
    #> Download Boost and unpack it in `/tmp`
    #= Download from `archives.boost.io` and extract the tar archive into `/tmp`
    curl -fsSL "https://archives.boost.io/release/${BOOST_VERSION}/source/${BOOST_DIRNAME}.tar.bz2" | tar -xj -C /tmp
    #> Enter the Boost source directory
    cd /tmp/$BOOST_DIRNAME
    #> Bootstrap Boost with the selected libraries
    #= Run `./bootstrap.sh`
    ./bootstrap.sh --prefix="$HOME/deps/$BOOST_DIRNAME" --with-libraries=filesystem,program_options,test
    #> Build and install static Boost libraries
    #= Call `keepalive` with `./b2`
    keepalive ./b2 -j"$NJOBS" -d0 link=static variant=release install
    #> Go back and delete the Boost sources
    #= Change to the previous directory and, if that succeeds, delete `/tmp/$BOOST_DIRNAME`
    cd - && rm -rf /tmp/$BOOST_DIRNAME
fi

#> Start the CMake options with the generator, prefix and cache
#= Set the cmake arguments
CMAKE_ARGS=(-G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
#> Add the Boost location to the CMake options
#= Extend `CMAKE_ARGS`
CMAKE_ARGS+=("-DBOOST_ROOT=$HOME/deps/$BOOST_DIRNAME")
#> Turn on MPI in the CMake options if requested
#= Extend `CMAKE_ARGS` if `$WITH_MPI` is `yes`
[ "x$WITH_MPI" = "xyes" ] && CMAKE_ARGS+=(-DENABLE_MPI=ON -DMPIEXEC_PREFLAGS=--oversubscribe)
#> Set up the sanitizer if one is requested
#= If `$SANITIZER` is set, set `CXXFLAGS`, `ASAN_OPTIONS` and `LSAN_OPTIONS`
#-
if [ -n "${SANITIZER:-}" ]; then
    #> Add the sanitizer to the C++ flags
    #= Append `-fsanitize=${SANITIZER} -fno-omit-frame-pointer -g` to `CXXFLAGS`
    CXXFLAGS+=" -fsanitize=${SANITIZER} -fno-omit-frame-pointer -g"
    #> Make AddressSanitizer detect leaks and abort on errors
    #= Export `ASAN_OPTIONS` as `detect_leaks=1:abort_on_error=1:strict_string_checks=1`
    export ASAN_OPTIONS=detect_leaks=1:abort_on_error=1:strict_string_checks=1
    #> Point LeakSanitizer at its suppressions file
    #= Export `LSAN_OPTIONS` as `suppressions=${WORKSPACE}/ci/lsan.supp`
    export LSAN_OPTIONS="suppressions=${WORKSPACE}/ci/lsan.supp"
fi

#> Delete the old build and install directories
#= Delete `$BLD` and `$PREFIX`
rm -rf "$BLD" "$PREFIX"
#> Create the build and reports directories
mkdir -p "$BLD" "$REPORTS_DIR"
#> Reset the cache statistics and cap the cache at 5 GB
#= Run `ccache` (cache a compiler's results) with `--zero-stats --max-size=5G`
ccache --zero-stats --max-size=5G
#> Configure the project with CMake
#= Configure the CMake project in `$WORKSPACE` into `$BLD`
cmake -S "$WORKSPACE" -B "$BLD" "${CMAKE_ARGS[@]}" -DCMAKE_CXX_FLAGS="$CXXFLAGS"
#> Build in parallel, saving the output to `compile.log`
cmake --build "$BLD" --parallel "$NJOBS" 2>&1 | tee "$REPORTS_DIR/compile.log"
#>> Report failure and exit if the build, not `tee`, failed
#-
if [ "${PIPESTATUS[0]}" -ne 0 ]; then
    #> Report that compilation failed
    #= Call `report_status failure` with `Compilation failed with ${COMPILER}`
    report_status failure "Compilation failed with ${COMPILER}"
    exit 1
fi
#> Count the distinct compiler warnings
#= Count certain lines from `compile.log`
n_warn=$(grep -E ': warning: ' "$REPORTS_DIR/compile.log" | sort -u | wc -l)
#> Fail if the warnings exceed the baseline
#= May run `fatal` with `Number of compiler warnings went up…`
test "$n_warn" -le "$(cat ci/warning_baseline.txt)" || fatal "Number of compiler warnings went up to $n_warn"

#> Stop exiting on errors
set +e
#> Run all but the slow tests, writing a JUnit report
ctest --test-dir "$BLD" -j"$NJOBS" --timeout 900 -LE slow --output-junit "$REPORTS_DIR/ctest.xml"
#> Save the test exit status
TEST_RC=$?
#>> Give the failed tests a second chance
#= Run `ctest` and more if `$TEST_RC` does not equal 0
if [ $TEST_RC -ne 0 ]; then
    #> Print the names of the failed tests
    #= Print field 2 of each line in `LastTestsFailed.log`, split at colons
    cut -d: -f2 "$BLD/Testing/Temporary/LastTestsFailed.log"
    #> Rerun only the failed tests
    ctest --test-dir "$BLD" --rerun-failed --output-on-failure
    TEST_RC=$?
fi
#> Exit on errors again
set -e

#> Build the coverage report for coverage builds
#= Check if the build type is `Coverage`
if [ "$BUILD_TYPE" = Coverage ]; then
    #> Capture coverage data from the build directory
    #= Run `lcov`
    lcov --quiet --capture --directory "$BLD" --output-file coverage.raw
    #> Drop system, third-party and test code from the coverage
    lcov --remove coverage.raw '/usr/*' '*/third_party/*' '*/tests/*' -o coverage.info
    #> Generate the HTML coverage report
    #= Run `genhtml`
    genhtml coverage.info --demangle-cpp --legend --output-directory "$REPORTS_DIR/coverage"
    #>> Extract the line coverage percentage
    #= Get `pct` from `lcov`
    pct=$(lcov --summary coverage.info 2>&1 | grep -oP 'lines\.+: \K[0-9.]+')
    #>> Mark the build unstable if coverage is below 80%
    #= May run `mark_unstable` with `Line coverage dropped to ${pct}%`
    (( $(echo "$pct < 80" | bc -l) )) && mark_unstable "Line coverage dropped to ${pct}%"
fi

#> Run static analysis if requested and code has changed
#= Run `valgrind` and more, depending on `$RUN_ANALYSIS` and `$n_code`
if [ "$RUN_ANALYSIS" = true -a "$n_code" -gt 0 ]; then
    #> Check the formatting of tracked C++ files
    #+ List the tracked files matching `'*.cpp'` or `'*.hpp'`, then check the formatting of them, failing on any difference
    git ls-files -z '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
    #> Run `cppcheck` and save its XML report
    #= Run `cppcheck`, writing errors to `cppcheck.xml`
    cppcheck --project="$BLD/compile_commands.json" --enable=warning,performance --xml 2> "$REPORTS_DIR/cppcheck.xml"
    #> Check the solver tests for memory leaks
    #= Run `valgrind`
    valgrind --leak-check=full --error-exitcode=3 --track-origins=yes "$BLD/tests/solver_tests"
fi

#> Install the build with stripped binaries
#= Install the CMake project built in `$BLD`
cmake --install "$BLD" --strip
#> Make each installed program find libraries in `../lib`
#= For each `bin`, set the library search path of `$bin` to `'$ORIGIN/../lib'`
#+ For each `bin`, set the library search path of `$bin` to `'$ORIGIN/../lib'`
for bin in "$PREFIX"/bin/*; do
    #> Skip files that are not ELF binaries
    file -b "$bin" | grep -q ELF || continue
    #>> Make the binary load libraries relative to itself
    patchelf --set-rpath '$ORIGIN/../lib' "$bin"
done
#> Name the package after the commit and platform
#= Set `PKG` to `meshsolve-${GIT_SHORT}-${HOST_OS}-$(uname -m).tar.xz`
PKG="meshsolve-${GIT_SHORT}-${HOST_OS}-$(uname -m).tar.xz"
#> Pack the install prefix into the package
tar -C "$PREFIX" -cJf "$WORKSPACE/$PKG" .
#> Write the package's SHA-256 checksum
#= Write the SHA-256 checksum of `$PKG` to `$PKG.sha256`
sha256sum "$PKG" > "$PKG.sha256"

#> Publish a nightly when tests pass on `master`
if [ "$BRANCH_NAME" = master ] && [ $TEST_RC -eq 0 ]; then
    #> Upload the package and checksum to the nightly server
    #= Copy the package and `$PKG.sha256` to `/srv/www/nightly/` on `jenkins@nightly.example.com`
    scp -o BatchMode=yes -i "$DEPLOY_KEY" "$PKG" "$PKG.sha256" jenkins@nightly.example.com:/srv/www/nightly/
    #> Delete nightlies older than 14 days on the server
    ssh -i "$DEPLOY_KEY" jenkins@nightly.example.com "find /srv/www/nightly -type f -mtime +14 -delete"
    #> Save the package name and commit to `downstream.properties`
    #= Write `downstream.properties`
    printf 'PACKAGE=%s\nCOMMIT=%s\n' "$PKG" "$GIT_COMMIT" > "$WORKSPACE/downstream.properties"
fi
#> Show the compiler cache statistics
ccache -s
#> Give the workspace back to the current user
sudo chown -R "$(id -u):$(id -g)" "$WORKSPACE"
#> Print the elapsed time in minutes and seconds
#= Print `Finished in $((SECONDS / 60))m $((SECONDS % 60))s`
echo "Finished in $((SECONDS / 60))m $((SECONDS % 60))s"
#> Exit with the test status
#= Exit with status `$TEST_RC`
exit $TEST_RC
