#!/usr/bin/env bash
#> Treat unset variables and failed pipes as errors
set -uo pipefail
#> Set the benchmark home, allowing an override
bench_home=${BENCH_HOME:-/var/lib/perfbot}
#> Set the path of the source checkout
checkout=$bench_home/src/columnar
#> Set the path of the results database
results_db=$bench_home/history.sqlite3
#> Make a run ID from the time and process ID
run_id=$(date +%Y%m%dT%H%M%S)-$$
#> Set this run's output directory
run_dir=$bench_home/runs/$run_id
#> Default the regression threshold to 5 percent
threshold_pct=${THRESHOLD_PCT:-5}
#> Default the benchmark CPUs to 2 through 5
cpus=${BENCH_CPUS:-2-5}
#> Set the address of the sample dataset
dataset_url=https://data.example.com/benchmarks/taxi-rides/2022-sample.parquet
#> List the workloads
workloads=(scan filter groupby join sort)
#> Start with no regressions
regressions=()
#> Get the CPU model name
cpu_model=$(lscpu | sed -n 's/^Model name: *//p')
#> Build for this CPU and keep frame pointers
export RUSTFLAGS='-C target-cpu=native -C force-frame-pointers=yes'
#> Share one Cargo target directory between builds
export CARGO_TARGET_DIR=$bench_home/target

#> Print a timestamped message and add it to the run log
note() {
    printf '%(%H:%M:%S)T %s\n' -1 "$*" | tee -a "$run_dir/run.log" >&2
}

#> Log a message and exit
give_up() {
    #> Log the reason for giving up
    note "giving up: $*"
    exit 1
}

#>> Tune the machine for stable timings
quiesce() {
    #> Save the current CPU governor
    old_governor=$(< /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor)
    #> Switch the CPUs to the `performance` governor
    sudo cpupower frequency-set --governor performance > /dev/null
    #> Turn off turbo boost if the setting exists
    if [[ -e /sys/devices/system/cpu/intel_pstate/no_turbo ]]; then
        #> Disable turbo boost
        echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate/no_turbo > /dev/null
    fi
    #> Allow unprivileged performance profiling
    sudo sysctl -q -w kernel.perf_event_paranoid=-1
    #> Stop cron and the daily APT timer
    sudo systemctl stop cron.service apt-daily.timer
    #>> Wait until the load average drops below 0.5
    until awk '{ exit !($1 < 0.5) }' /proc/loadavg; do
        #> Log the current load
        note "load is $(cut -d' ' -f1 /proc/loadavg), waiting for the machine to settle"
        #> Wait 20 seconds
        sleep 20
    done
}

#> Restore the machine's settings and unmount the RAM disk
restore() {
    #> Restore the previous CPU governor
    sudo cpupower frequency-set --governor "${old_governor:-powersave}" > /dev/null
    #> Start cron and the daily APT timer
    sudo systemctl start cron.service apt-daily.timer
    #> Unmount the RAM disk if it is mounted
    mountpoint -q "$bench_home/ram" && sudo umount "$bench_home/ram"
    #> Remove the lock directory
    rmdir "$bench_home/lock.d"
}

#> Build a revision and keep its binary
build_rev() {
    #> Take the revision and set its binary's path
    local rev=$1 out=$bench_home/bin/columnar-$1
    #> Return if the binary is already built
    [[ -x $out ]] && return 0
    #> Check out the revision, discarding local changes
    git -C "$checkout" checkout --quiet --force --detach "$rev"
    #> Build in release mode, returning 125 on failure
    if ! (cd "$checkout" && cargo build --release --locked) &> "$run_dir/build-$rev.log"; then
        #> Log that the revision does not build
        note "${rev:0:8} does not build, see $run_dir/build-$rev.log"
        return 125
    fi
    #> Install the built binary at the output path
    install -m 755 "$CARGO_TARGET_DIR/release/columnar" "$out"
}

#> Time a workload and print its median
measure() {
    #> Name the JSON result after the workload and revision
    local json=$run_dir/$2-${1:0:8}.json
    #>> Flush writes and drop the kernel's caches
    sync && echo 3 | sudo tee /proc/sys/vm/drop_caches > /dev/null
    #> Time 15 runs of the query on the reserved CPUs
    taskset -c "$cpus" hyperfine --warmup 3 --runs 15 --export-json "$json" \
        "$bench_home/bin/columnar-$1 query --file $checkout/bench/$2.sql" > /dev/null
    #> Print the median time
    jq '.results[0].median' "$json"
}

#> Print the percentage change between two numbers
percent_change() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.0f", (b - a) / a * 100 }'
}

#> Record a flame graph and peak memory for a workload
profile() {
    #> Record a CPU profile of the query
    perf record -F 999 -g -o "$run_dir/perf.data" -- "$bench_home/bin/columnar-$1" query --file "$checkout/bench/$2.sql"
    #> Turn the profile into a flame graph
    perf script -i "$run_dir/perf.data" | stackcollapse-perf.pl | flamegraph.pl --title "$2" > "$run_dir/$2.svg"
    #> Delete the raw profile
    rm -f -- "$run_dir/perf.data"
    #>> Measure the query's peak memory use
    peak_kb=$( { /usr/bin/time -f %M "$bench_home/bin/columnar-$1" query --file "$checkout/bench/$2.sql" > /dev/null; } 2>&1 )
    #> Log the peak memory in MiB
    note "$2 peaks at $((peak_kb / 1024)) MiB"
}

#>> Bisect to the commit that slowed a workload
find_culprit() {
    local workload=$1 good_time=$2 verdict
    #> Start bisecting between the head and the baseline
    git -C "$checkout" bisect start --first-parent "$head" "$baseline"
    #> Test commits until the first bad one is found
    while :; do
        #> Get the commit being tested
        candidate=$(git -C "$checkout" rev-parse HEAD)
        #> Judge the candidate as skipped, bad or good
        if ! build_rev "$candidate"; then
            verdict=skip
        elif (( $(percent_change "$good_time" "$(measure "$candidate" "$workload")") > threshold_pct )); then
            #> Mark the candidate as bad
            verdict=bad
        else
            verdict=good
        fi
        #> Give Git the verdict and keep its reply
        reply=$(git -C "$checkout" bisect "$verdict" 2>&1)
        #> Stop once the bisect has finished
        grep -qE "is the first bad commit|only 'skip'ped" <<< "$reply" && break
    done
    #> Get the first bad commit
    culprit=$(git -C "$checkout" rev-parse refs/bisect/bad)
    #> Save the bisect log
    git -C "$checkout" bisect log > "$run_dir/bisect-$workload.log"
    #> End the bisect
    git -C "$checkout" bisect reset
}

#> Create the run, binary and RAM disk directories
mkdir -p "$run_dir" "$bench_home"/{bin,ram}
#>> Take the lock, or stop if another run holds it
mkdir "$bench_home/lock.d" 2> /dev/null || give_up "another benchmark run is in progress"
#> Restore the machine on exit
trap restore EXIT
#> Stop if the machine is virtualised
if systemd-detect-virt --quiet; then
    give_up "timings from a virtual machine are too noisy to compare"
fi
#> Get the free disk space in gigabytes
free_gb=$(df --output=avail -BG "$bench_home" | tail -1 | tr -dc 0-9)
#> Require at least 20 GB free
(( free_gb >= 20 )) || give_up "only ${free_gb}G free under $bench_home"
#> Clone the repository if there is no checkout
[[ -d $checkout/.git ]] || git clone https://git.example.com/data/columnar.git "$checkout"
#> Fetch `main` from `origin`, or give up
git -C "$checkout" fetch origin main || give_up "could not fetch"
#> Get the latest commit on `origin/main`
head=$(git -C "$checkout" rev-parse origin/main)
#> Create the timings table if it is missing
sqlite3 "$results_db" <<'SQL'
CREATE TABLE IF NOT EXISTS timings (run TEXT, rev TEXT, workload TEXT, seconds REAL);
SQL
#> Use the last measured revision as the baseline
baseline=$(sqlite3 "$results_db" 'SELECT rev FROM timings ORDER BY run DESC LIMIT 1')
#> Fall back to the head's parent as the baseline
baseline=${baseline:-$(git -C "$checkout" rev-parse "$head^")}
#> Exit if there are no new commits
if [[ $baseline == "$head" ]]; then
    #> Log that there is nothing new to measure
    note "no new commits since ${baseline:0:8}"
    exit 0
fi

#> Install the minimal stable Rust toolchain
rustup toolchain install stable --profile minimal --no-self-update
#> Download the dataset if it has changed
wget --timestamping --no-verbose --directory-prefix="$bench_home/data" "$dataset_url"
#> Mount an 8 GB RAM disk
sudo mount -t tmpfs -o size=8g,mode=1777 tmpfs "$bench_home/ram"
#> Copy the dataset to the RAM disk
cp "$bench_home/data/${dataset_url##*/}" "$bench_home/ram/rides.parquet"
#> Build the baseline and the head, or give up
build_rev "$baseline" && build_rev "$head" || give_up "could not build both revisions"
#> Quiet the machine
quiesce
#> Log the CPU model and kernel version
note "running on $cpu_model with kernel $(uname -r)"
#> Write the header of the summary CSV
echo 'workload,before,after,change' > "$run_dir/summary.csv"

#> Measure each workload and collect the regressions
for w in "${workloads[@]}"; do
    #> Measure the workload on the baseline
    before=$(measure "$baseline" "$w")
    #> Measure the workload on the head
    after=$(measure "$head" "$w")
    #> Work out the percentage change
    delta=$(percent_change "$before" "$after")
    #> Append the result to the summary CSV
    echo "$w,$before,$after,$delta" >> "$run_dir/summary.csv"
    #> Store the timing in the results database
    sqlite3 "$results_db" "INSERT INTO timings VALUES ('$run_id', '$head', '$w', $after)"
    #> Push the timing to the metrics gateway
    echo "bench_seconds $after" | curl -sf --data-binary @- "https://metrics.example.com/metrics/job/perfbot/workload/$w"
    #> Investigate the workload if it slowed past the threshold
    if (( delta > threshold_pct )); then
        #> Log how much slower the workload is
        note "$w is ${delta}% slower than at ${baseline:0:8}"
        #> Profile the workload on the head
        profile "$head" "$w"
        #> Find the commit that caused the slowdown
        find_culprit "$w" "$before"
        #> Record the workload and its culprit
        regressions+=("$w:$culprit")
    fi
done

#> Show the summary as a table
column -t -s, "$run_dir/summary.csv"
#> Plot the timing history
gnuplot -e "db='$results_db'; out='$run_dir/trend.png'" "$checkout/bench/trend.gp"
#> Open an issue for each regression not yet reported
for entry in "${regressions[@]}"; do
    #> Split the entry into workload and commit
    IFS=: read -r w commit <<< "$entry"
    #> Compose the issue title
    title="Performance regression in $w since ${commit:0:8}"
    #> Count the issues with the same title
    existing=$(gh issue list --repo example/columnar --search "$title in:title" --json number --jq length)
    #> Skip regressions that already have an issue
    [[ $existing -gt 0 ]] && continue
    #> Open a performance issue with the bisect log
    gh issue create --repo example/columnar --label performance --title "$title" --body-file "$run_dir/bisect-$w.log"
done
#> Compress the run's logs
gzip -9 "$run_dir"/*.log
#> Upload the run directory to the reports server
rsync -az --chmod=D755,F644 "$run_dir" perfbot@reports.example.com:/var/www/perf/
#> Point the `latest` link at this run
ln -snf "$run_dir" "$bench_home/runs/latest"
#> Delete binaries not accessed for three weeks
find "$bench_home/bin" -type f -name 'columnar-*' -atime +21 -delete
#> Delete run directories older than 180 days
find "$bench_home/runs" -mindepth 1 -maxdepth 1 -type d -mtime +180 -exec rm -r {} +
#> Exit with failure if there were regressions
exit $(( ${#regressions[@]} > 0 ))
