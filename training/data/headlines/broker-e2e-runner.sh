#!/usr/bin/env bash
#> Treat unset variables as errors
#= Treat unset variables as errors
set -o nounset
#> Find the directory that holds this script
#+ Set `testDir` to the absolute path of the script's directory
testDir="$( cd -- "$( dirname -- "${BASH_SOURCE[0]}" )" &> /dev/null && pwd )"
#> Resolve the project root, two levels above the tests
#= Get the resolved absolute path of `$testDir/../..`
projectRoot=$(realpath "$testDir/../..")
#> Use the debug broker binary unless overridden
#= Take `brokerBin` from `$BROKER_BIN` or a default
brokerBin="${BROKER_BIN:-$projectRoot/target/debug/relayd}"
#> Create a scratch directory for this run
#= Create a temporary directory
scratch=$(mktemp -d "${TMPDIR:-/tmp}/relay-e2e.XXXXXX")
#> Give the Compose project a name unique to this process
#= Set `composeProject` to `relay_e2e_$$`
composeProject="relay_e2e_$$"
#> Set where the JUnit report goes
#= Take `junitFile` from `$JUNIT_OUTPUT` or a default
junitFile="${JUNIT_OUTPUT:-$projectRoot/test-results/e2e/junit.xml}"
#> Start the pass, fail and skip counters at zero
#= Set `passed`, `failed` and `skipped`
passed=0 failed=0 skipped=0
#> Start with no failed tests
failedTests=()
#> Define the green colour code
GREEN='\033[0;32m'
#> Use the C locale and UTC
export LC_ALL=C TZ=UTC

#> Run Docker Compose for the test project
dc() {
    #> Pass the arguments to Compose with the test configuration
    docker compose -p "$composeProject" -f "$testDir/docker-compose.e2e.yml" "$@"
}

#>> Stop the broker and containers, and delete the scratch files
teardown() {
    #> Save the last exit status
    #= Set `status` to the last exit status
    local status=$?
    #> Stop the broker if it is still running
    #= May send SIGTERM to process `$brokerPid` and more
    #-
    if [ -n "${brokerPid:-}" ] && kill -0 "$brokerPid" 2>/dev/null; then
        #> Stop the broker and wait for it to exit
        #= Send SIGTERM to process `$brokerPid` and more
        kill "$brokerPid" && wait "$brokerPid"
    fi
    #> Save the container logs
    #= Write the logs of the Compose services to `containers.log`, with timestamps, using `docker-compose.e2e.yml`, in project `$composeProject`
    dc logs --no-color --timestamps > "$projectRoot/test-results/containers.log" 2>&1
    #> Remove the containers and their volumes
    dc down --volumes --remove-orphans --timeout 5
    #> Delete the scratch directory unless asked to keep it
    #= Delete `$scratch` unless `${KEEP_SCRATCH:-0}` is `1`
    [ "${KEEP_SCRATCH:-0}" = 1 ] || rm -rf "$scratch"
    #> Exit with the saved status
    #= Exit with status `$status`
    exit $status
}
#> Tear everything down on exit
#= When the shell exits, call `teardown` to stop and remove the Compose containers, and delete the Compose volumes; may signal the process `$brokerPid`, and more; then exit
trap teardown EXIT

#> Fail unless two values are equal
#-
assertEquals() {
    #> Show both values and fail if they differ
    #= Return failure if the first argument is not `$2`
    #-
    if [ "$1" != "$2" ]; then
        #> Print the expected and actual values
        printf '    expected: %q\n    actual:   %q\n' "$1" "$2"
        return 1
    fi
}

#>> Compare output with its golden file, or update that file
#= Define `assertGolden` to write `$2.norm` and more and more
#-
assertGolden() {
    #> Build the path of the golden file
    local golden="$testDir/golden/${1}.expected"
    #>> Mask timestamps and scratch paths in the output
    #-
    sed -E -e 's/[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z/<TIME>/g' -e "s#$scratch#<TMP>#g" "$2" > "$2.norm"
    #> Overwrite the golden file when updating
    #= If `$UPDATE_GOLDEN` is set, copy `$2.norm` to `$golden`, then return
    #-
    if [ -n "${UPDATE_GOLDEN:-}" ]; then
        #> Copy the normalised output over the golden file
        cp "$2.norm" "$golden"
        return 0
    fi
    #> Compare the normalised output with the golden file
    diff -u --strip-trailing-cr "$golden" "$2.norm"
}

#> Wait up to 30 seconds for a local port
waitForPort() {
    #> Poll the port once a second, up to 30 times
    #-
    for _ in $(seq 1 30); do
        #> Succeed once the port accepts connections
        #= Return if port `$1` on `localhost` is open
        nc -z localhost "$1" 2>/dev/null && return 0
        #> Wait a second
        sleep 1
    done
    #> Report that the port never opened
    #= Print `Timed out waiting for something to listen on port $1`
    echo "Timed out waiting for something to listen on port $1" >&2
    return 1
}

#> Start the broker and wait for its port
#= Define `startBroker` to run `"$brokerBin" --config "$scratch/relayd.toml" "$@"` and set `brokerPid`, and more
startBroker() {
    #> Fill in the broker config from its template
    #= Write `relayd.toml`
    envsubst '$BROKER_PORT $DATABASE_URL' < "$testDir/relayd.toml.in" > "$scratch/relayd.toml"
    #> Start the broker in the background with debug logging
    #= In the background, run the command in `$brokerBin` with `--config "$scratch/relayd.toml" "$@"`, appending the output and errors to `broker.log`
    RUST_LOG=debug "$brokerBin" --config "$scratch/relayd.toml" "$@" >> "$scratch/broker.log" 2>&1 &
    #> Remember the broker's process ID
    #= Set `brokerPid` to the process ID of the last background job
    brokerPid=$!
    #> Wait for the broker port, showing the log on failure
    #= Call `waitForPort`, or else print the last 50 lines of `broker.log`, then return failure
    waitForPort "$BROKER_PORT" || { tail -50 "$scratch/broker.log"; return 1; }
}

#> Test that a published message can be consumed
test_publish_roundtrip() {
    #> Create the `orders` topic with three partitions
    #= Run `relayctl topic create orders`
    relayctl topic create orders --partitions 3 --retention 1h
    #> Publish a sample order to `orders`
    #= Pass the text `{"id":17,"sku":"A-100"}` through `relayctl`
    echo '{"id":17,"sku":"A-100"}' | relayctl publish orders --key customer-1
    #> Consume one order and extract its SKU
    got=$(timeout 10 relayctl consume orders --from-beginning --max 1 | jq -r .sku)
    #> Check that the result is `A-100`
    #= Check if `A-100` is `$got`
    assertEquals "A-100" "$got"
}

#> Test that anonymous requests are rejected
test_rejects_anonymous() {
    #> Get the HTTP status of a request without credentials
    #+ Set `code` to the HTTP status code of a request for `http://localhost:$BROKER_PORT/v1/topics`
    code=$(curl -s -o /dev/null -w '%{http_code}' "http://localhost:$BROKER_PORT/v1/topics")
    #> Expect a 401 status
    #= Check if `401` is `$code`
    assertEquals 401 "$code"
    #> Fail unless the broker logged the missing token
    #= Run `fail` unless a line matches `missing bearer token` in `$scratch/broker.log`
    grep -q 'missing bearer token' "$scratch/broker.log" || fail "the rejection was not logged"
}

#> Test that messages survive a broker crash
#= Define `test_survives_crash` to kill the process `$brokerPid` and more
test_survives_crash() {
    #> Publish 500 numbered messages to `durable`
    #= Run `relayctl publish durable`, with input from `seq`
    seq 1 500 | relayctl publish durable --acks all
    #> Force-kill the broker
    kill -9 "$brokerPid"
    #> Restart the broker in recovery mode
    #= Call `startBroker` with `--recover` to set `brokerPid` and more
    startBroker --recover
    #> Check that all 500 messages are still there
    #= Call `assertEquals`
    assertEquals 500 "$(relayctl consume durable --from-beginning --idle-timeout 2s | wc -l)"
}

#> Test that oversized messages are refused
test_large_payload() {
    #> Create an 8 MiB file of random data
    #= Write 8 blocks of random data, 1 MiB each, to `big.bin`
    dd if=/dev/urandom of="$scratch/big.bin" bs=1M count=8 status=none
    #>> Fail if publishing the big file succeeds
    #= Run `relayctl publish orders`; on success, run `fail`
    if relayctl publish orders --file "$scratch/big.bin" 2> "$scratch/err.txt"; then
        #> Fail because the oversized message was accepted
        #= Run `fail` with `an 8 MiB message should have been refused`
        fail "an 8 MiB message should have been refused"
    fi
    #> Compare the error with the `too_large` golden file
    #= Call `assertGolden too_large` with `err.txt`
    assertGolden too_large "$scratch/err.txt"
}

#> Run one test and record its result
runOne() {
    #> Take the test name and choose its log file
    #= Set `name` and `log`
    local name=$1 log="$scratch/$1.log"
    #> Skip the test if it is quarantined
    #= If `grep` succeeds, increase `skipped` by 1, then return
    #-
    if grep -qx "$name" "$testDir/quarantine.txt"; then
        #> Report the test as skipped
        #= Print `ok $((++testNo)) - $name # SKIP quarantined`
        echo "ok $((++testNo)) - $name # SKIP quarantined"
        #> Count one more skipped test
        #= Increase `skipped` by 1
        skipped=$((skipped + 1))
        return
    fi
    #> Record the start time in milliseconds
    #= Set `t0` to the current time in milliseconds since 1970
    local t0=$(date +%s%3N)
    #> Run the test in a subshell, logging its output
    #= Run the command in `$name`, with output to `$log`
    ( set -e; "$name" ) > "$log" 2>&1
    local rc=$?
    #> Work out the elapsed milliseconds
    local ms=$(( $(date +%s%3N) - t0 ))
    #> Report and count the pass or failure
    if [ $rc -eq 0 ]; then
        #> Report the pass with its duration
        #= Print `ok $((++testNo)) - ${name#test_} (${ms} ms)`
        echo -e "${GREEN}ok\033[0m $((++testNo)) - ${name#test_} (${ms} ms)"
        #> Count one more pass
        ((passed++))
    else
        #> Print the log as comment lines
        #+ Print `$log`, adding `"# "` to the start of each line
        sed 's/^/# /' "$log"
        #> Add the test to the failed list
        #= Add `$name` to the failed tests
        failedTests+=("$name")
        #> Count one more failure
        let failed+=1
    fi
    #> Append the test case to the XML results
    #= Append to `cases.xml`
    printf '  <testcase name="%s" time="%d.%03d"/>\n' "$name" $((ms / 1000)) $((ms % 1000)) >> "$scratch/cases.xml"
}

#> Exit if Docker is not running
#= Exit with an error if the Docker daemon cannot be reached
#-
if ! docker info > /dev/null 2>&1; then
    #> Say that the tests need Docker
    #= Print `The Docker daemon is not reachable…`
    echo "The Docker daemon is not reachable; the end-to-end tests cannot run without it." >&2
    exit 77
fi
#> Build the broker if its binary is missing
#= If `$brokerBin` is not executable, build the Rust project, only the binary `relayd`
[ -x "$brokerBin" ] || cargo build --locked --manifest-path "$projectRoot/Cargo.toml" --bin relayd
#>> Ask the system for a free port for the broker
#= Get the broker port by running `python3`
export BROKER_PORT=$(python3 -c 'import socket; s = socket.socket(); s.bind(("", 0)); print(s.getsockname()[1])')
#> Create a one-day self-signed certificate for `localhost`
#= Create a self-signed certificate `tls.crt` with a new `rsa:2048` key in `tls.key`, valid for 1 day, leaving the key unencrypted
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj "/CN=localhost" -keyout "$scratch/tls.key" -out "$scratch/tls.crt" 2>/dev/null
#> Restrict the TLS key to its owner
#= Set the permissions on `tls.key` to mode 600
chmod 600 "$scratch/tls.key"
#> Start the Postgres and MinIO containers
#= Start the Compose services `postgres` and `minio` in the background
dc up -d --quiet-pull postgres minio
#> Wait until Postgres is ready
#= Wait for `0.5` seconds in a loop
#-
until dc exec -T postgres pg_isready -q -U relay; do
    #> Print a progress dot
    #= Print `.`
    echo -n "."
    sleep 0.5
done
#> Find the host port mapped to Postgres
#= Extract `pgPort` from `dc port postgres`
pgPort=$(dc port postgres 5432 | awk -F: '{print $NF}')
#> Point the database URL at the test database
#= Form the database URL from `$pgPort`
export DATABASE_URL="postgres://relay:relay@localhost:${pgPort}/relay_test?sslmode=disable"
#> Apply the database migrations
#= Run `sqlx migrate run`
sqlx migrate run --source "$projectRoot/migrations"
#> Load the seed data, stopping at the first error
#= Run the SQL in `seed.sql` on PostgreSQL database `$DATABASE_URL`, stopping at the first error
psql "$DATABASE_URL" -v ON_ERROR_STOP=1 -q -f "$testDir/fixtures/seed.sql"
#> Start the broker or exit
#= Call `startBroker`, or else exit with an error
startBroker || exit 1

#>> Collect the test functions that match the filter
#= Set `allTests` to a list
#-
allTests=($(declare -F | awk '$3 ~ /^test_/ {print $3}' | grep -E "${1:-.}"))
#> Shuffle the tests if requested
#= Set `allTests` if `${SHUFFLE:-no}` is `yes`
[[ ${SHUFFLE:-no} == yes ]] && allTests=($(shuf -e "${allTests[@]}"))
#> Print the test plan
echo "1..${#allTests[@]}"
testNo=0
#> Run the tests that belong to this shard
#-
#= In a loop, may call `runOne`
for i in "${!allTests[@]}"; do
    #>> Skip tests that belong to another shard
    #= Skip this round unless `i % ${SHARD_TOTAL:-1}` equals `${SHARD_INDEX:-0}`
    (( i % ${SHARD_TOTAL:-1} == ${SHARD_INDEX:-0} )) || continue
    #> Run this test
    #= Call `runOne`, which may run `"${allTests[$i]}"`
    runOne "${allTests[$i]}"
    #> Stop at the first failure in fail-fast mode
    #= Leave the loop, depending on `$failed` and `$FAIL_FAST`
    [ "$failed" -gt 0 ] && [ -n "${FAIL_FAST:-}" ] && break
done

#> Create the directory for the JUnit report
#-
mkdir -p "$(dirname "$junitFile")"
#> Write the JUnit report
#= Write `$junitFile`
{
    echo '<?xml version="1.0" encoding="UTF-8"?>'
    #> Open the test suite element with its totals
    #= Print `<testsuite name="e2e" tests="$testNo" failures="$failed" skipped="$skipped">`
    echo "<testsuite name=\"e2e\" tests=\"$testNo\" failures=\"$failed\" skipped=\"$skipped\">"
    #> Print the recorded test cases
    #= Print the contents of `cases.xml`
    cat "$scratch/cases.xml"
    echo '</testsuite>'
} > "$junitFile"
#> Add the totals to the GitHub job summary, if available
#-
#= May append text to the job's summary page (`$GITHUB_STEP_SUMMARY`)
if [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then
    #> Append the results table to the job summary
    #= Append text to the job's summary page (`$GITHUB_STEP_SUMMARY`)
    cat >> "$GITHUB_STEP_SUMMARY" <<EOF
| Passed | Failed | Skipped |
|---|---|---|
| $passed | $failed | $skipped |
EOF
fi
#> Count the panics in the broker log
#= Get the number of lines in `$scratch/broker.log` that match `panicked at`
panics=$(grep -c 'panicked at' "$scratch/broker.log")
#> List the failures and exit if tests failed or panicked
if (( failed + panics )); then
    #> List the failed tests
    printf 'FAILED: %s\n' "${failedTests[@]}" >&2
    #> Archive the scratch directory, leaving out `.bin` files
    tar czf "$projectRoot/test-results/scratch-$(date +%s).tgz" --exclude='*.bin' -C "$scratch" .
    exit 1
fi
#> Report how many tests passed and were skipped
#= Print `All $passed tests passed ($skipped skipped)`
echo "All $passed tests passed ($skipped skipped)"
