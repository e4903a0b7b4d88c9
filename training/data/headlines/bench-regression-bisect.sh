#!/usr/bin/env bash
#> Treat unset variables and failed pipes as errors
#+ Reject unset variables and detect pipe failures
set -uo pipefail
#> Set the benchmark home, allowing an override
#= Take the bench home from `$BENCH_HOME` or a default
bench_home=${BENCH_HOME:-/var/lib/perfbot}
#> Set the path of the source checkout
#= Set `checkout` to `$bench_home/src/columnar`
checkout=$bench_home/src/columnar
#> Set the path of the results database
#= Set `results_db` to `$bench_home/history.sqlite3`
results_db=$bench_home/history.sqlite3
#> Make a run ID from the time and process ID
#= Set `run_id` to `$(date +%Y%m%dT%H%M%S)-$$`
run_id=$(date +%Y%m%dT%H%M%S)-$$
#> Set this run's output directory
#= Set `run_dir` to `$bench_home/runs/$run_id`
run_dir=$bench_home/runs/$run_id
#> Default the regression threshold to 5 percent
#= Set `threshold_pct` to `$THRESHOLD_PCT`, or `5` if that is empty
threshold_pct=${THRESHOLD_PCT:-5}
#> Default the benchmark CPUs to 2 through 5
#= Set `cpus` to `$BENCH_CPUS`, or `2-5` if that is empty
cpus=${BENCH_CPUS:-2-5}
#> Set the address of the sample dataset
#= Set `dataset_url` to a URL on `data.example.com`
dataset_url=https://data.example.com/benchmarks/taxi-rides/2022-sample.parquet
#> List the workloads
#= Set `workloads` to `scan`, `filter`, `groupby`, `join` and `sort`
workloads=(scan filter groupby join sort)
#> Start with no regressions
regressions=()
#> Get the CPU model name
#= Get the CPU model from `lscpu`
#-
cpu_model=$(lscpu | sed -n 's/^Model name: *//p')
#> Build for this CPU and keep frame pointers
#= Export `RUSTFLAGS` as `-C target-cpu=native -C force-frame-pointers=yes`
export RUSTFLAGS='-C target-cpu=native -C force-frame-pointers=yes'
#> Share one Cargo target directory between builds
#= Export `CARGO_TARGET_DIR` as `$bench_home/target`
export CARGO_TARGET_DIR=$bench_home/target

#> Print a timestamped message and add it to the run log
#= Define `note` to print its arguments as a message
note() {
    printf '%(%H:%M:%S)T %s\n' -1 "$*" | tee -a "$run_dir/run.log" >&2
}

#> Log a message and exit
give_up() {
    #> Log the reason for giving up
    #= Print `giving up: $*` to standard error
    note "giving up: $*"
    exit 1
}

#>> Tune the machine for stable timings
quiesce() {
    #> Save the current CPU governor
    #= Set `old_governor` to the contents of `/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor`
    old_governor=$(< /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor)
    #> Switch the CPUs to the `performance` governor
    #= Run `cpupower` with `frequency-set --governor performance`
    sudo cpupower frequency-set --governor performance > /dev/null
    #> Turn off turbo boost if the setting exists
    #= Check if `…/intel_pstate/no_turbo` exists
    if [[ -e /sys/devices/system/cpu/intel_pstate/no_turbo ]]; then
        #> Disable turbo boost
        #= Write the line `1` to `…/intel_pstate/no_turbo` as root
        echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate/no_turbo > /dev/null
    fi
    #> Allow unprivileged performance profiling
    #= Set kernel parameter `kernel.perf_event_paranoid` to `-1`
    sudo sysctl -q -w kernel.perf_event_paranoid=-1
    #> Stop cron and the daily APT timer
    #= Stop units `cron.service` and `apt-daily.timer`
    sudo systemctl stop cron.service apt-daily.timer
    #>> Wait until the load average drops below 0.5
    #-
    #= Wait until `awk '{ exit !($1 < 0.5) }' /proc/loadavg` succeeds
    until awk '{ exit !($1 < 0.5) }' /proc/loadavg; do
        #> Log the current load
        #= Print `load is $(cut -d' ' -f1 /proc/loadavg), waiting…`
        note "load is $(cut -d' ' -f1 /proc/loadavg), waiting for the machine to settle"
        #> Wait 20 seconds
        sleep 20
    done
}

#> Restore the machine's settings and unmount the RAM disk
#-
restore() {
    #> Restore the previous CPU governor
    #= Run `cpupower` with `frequency-set --governor "${old_governor:-powersave}"`
    sudo cpupower frequency-set --governor "${old_governor:-powersave}" > /dev/null
    #> Start cron and the daily APT timer
    #= Start units `cron.service` and `apt-daily.timer`
    sudo systemctl start cron.service apt-daily.timer
    #> Unmount the RAM disk if it is mounted
    #= Unmount `$bench_home/ram` if it is a mount point
    mountpoint -q "$bench_home/ram" && sudo umount "$bench_home/ram"
    #> Remove the lock directory
    #= Delete directory `$bench_home/lock.d` if empty
    rmdir "$bench_home/lock.d"
}

#> Build a revision and keep its binary
build_rev() {
    #> Take the revision and set its binary's path
    #= Set `rev` and `out`
    local rev=$1 out=$bench_home/bin/columnar-$1
    #> Return if the binary is already built
    #= Return if `$out` is executable
    [[ -x $out ]] && return 0
    #> Check out the revision, discarding local changes
    #= Check out `$rev`, discarding local changes, detaching `HEAD`, in `$checkout`
    git -C "$checkout" checkout --quiet --force --detach "$rev"
    #> Build in release mode, returning 125 on failure
    #= Change to `$checkout` and build the Rust project, with output to `build-$rev.log`
    #-
    if ! (cd "$checkout" && cargo build --release --locked) &> "$run_dir/build-$rev.log"; then
        #> Log that the revision does not build
        #= Print `${rev:0:8} does not build…`
        note "${rev:0:8} does not build, see $run_dir/build-$rev.log"
        return 125
    fi
    #> Install the built binary at the output path
    #= Install `…/release/columnar` to `$out`
    install -m 755 "$CARGO_TARGET_DIR/release/columnar" "$out"
}

#> Time a workload and print its median
#-
measure() {
    #> Name the JSON result after the workload and revision
    local json=$run_dir/$2-${1:0:8}.json
    #>> Flush writes and drop the kernel's caches
    sync && echo 3 | sudo tee /proc/sys/vm/drop_caches > /dev/null
    #> Time 15 runs of the query on the reserved CPUs
    #= Run `taskset`, pinned to CPUs `$cpus`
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
    #= Run `perf record`, recording a performance profile into `perf.data`
    perf record -F 999 -g -o "$run_dir/perf.data" -- "$bench_home/bin/columnar-$1" query --file "$checkout/bench/$2.sql"
    #> Turn the profile into a flame graph
    #= Take the samples in the profile `perf.data`; run `stackcollapse-perf.pl`; then run `flamegraph.pl` with `--title "$2"`, saving to `$2.svg`
    perf script -i "$run_dir/perf.data" | stackcollapse-perf.pl | flamegraph.pl --title "$2" > "$run_dir/$2.svg"
    #> Delete the raw profile
    #= Delete `$run_dir/perf.data`
    rm -f -- "$run_dir/perf.data"
    #>> Measure the query's peak memory use
    peak_kb=$( { /usr/bin/time -f %M "$bench_home/bin/columnar-$1" query --file "$checkout/bench/$2.sql" > /dev/null; } 2>&1 )
    #> Log the peak memory in MiB
    #= Print `$2 peaks at $((peak_kb / 1024)) MiB`
    note "$2 peaks at $((peak_kb / 1024)) MiB"
}

#>> Bisect to the commit that slowed a workload
find_culprit() {
    local workload=$1 good_time=$2 verdict
    #> Start bisecting between the head and the baseline
    git -C "$checkout" bisect start --first-parent "$head" "$baseline"
    #> Test commits until the first bad one is found
    #-
    while :; do
        #> Get the commit being tested
        #= Set `candidate` to the hash of the current commit, in `$checkout`
        candidate=$(git -C "$checkout" rev-parse HEAD)
        #> Judge the candidate as skipped, bad or good
        #= Call `build_rev` (to build rev: may check out `$candidate`, discard uncommitted changes, and write `target` and `columnar-$candidate`), and check if that fails; may delete data
        if ! build_rev "$candidate"; then
            verdict=skip
        elif (( $(percent_change "$good_time" "$(measure "$candidate" "$workload")") > threshold_pct )); then
            #> Mark the candidate as bad
            verdict=bad
        else
            verdict=good
        fi
        #> Give Git the verdict and keep its reply
        #= Run `git`, and keep the output in `reply`
        reply=$(git -C "$checkout" bisect "$verdict" 2>&1)
        #> Stop once the bisect has finished
        #= Leave the loop if `grep` succeeds
        grep -qE "is the first bad commit|only 'skip'ped" <<< "$reply" && break
    done
    #> Get the first bad commit
    #= Set `culprit` to the hash of `refs/bisect/bad`, in `$checkout`
    culprit=$(git -C "$checkout" rev-parse refs/bisect/bad)
    #> Save the bisect log
    #= Run `git` (work with a Git repository), saving to `bisect-$workload.log`
    git -C "$checkout" bisect log > "$run_dir/bisect-$workload.log"
    #> End the bisect
    #= Stop bisecting and return to the original commit
    git -C "$checkout" bisect reset
}

#> Create the run, binary and RAM disk directories
#= Create directories `$run_dir`, `$bench_home/bin` and `$bench_home/ram`
mkdir -p "$run_dir" "$bench_home"/{bin,ram}
#>> Take the lock, or stop if another run holds it
#= Create directory `$bench_home/lock.d`, or else exit
mkdir "$bench_home/lock.d" 2> /dev/null || give_up "another benchmark run is in progress"
#> Restore the machine on exit
#= When the shell exits, call `restore` (to start the services `cron.service` and `apt-daily.timer` as root and more)
trap restore EXIT
#> Stop if the machine is virtualised
#= Exit with an error if this system is virtualized
if systemd-detect-virt --quiet; then
    give_up "timings from a virtual machine are too noisy to compare"
fi
#> Get the free disk space in gigabytes
#-
free_gb=$(df --output=avail -BG "$bench_home" | tail -1 | tr -dc 0-9)
#> Require at least 20 GB free
#= Exit with an error if `free_gb` is less than 20
(( free_gb >= 20 )) || give_up "only ${free_gb}G free under $bench_home"
#> Clone the repository if there is no checkout
#= Clone `https://git.example.com/data/columnar.git` if `$checkout` has no `.git` directory
[[ -d $checkout/.git ]] || git clone https://git.example.com/data/columnar.git "$checkout"
#> Fetch `main` from `origin`, or give up
#= Fetch `main` from `origin`, or else exit with an error
git -C "$checkout" fetch origin main || give_up "could not fetch"
#> Get the latest commit on `origin/main`
#= Get the hash of `origin/main`, in `$checkout`
head=$(git -C "$checkout" rev-parse origin/main)
#> Create the timings table if it is missing
sqlite3 "$results_db" <<'SQL'
CREATE TABLE IF NOT EXISTS timings (run TEXT, rev TEXT, workload TEXT, seconds REAL);
SQL
#> Use the last measured revision as the baseline
baseline=$(sqlite3 "$results_db" 'SELECT rev FROM timings ORDER BY run DESC LIMIT 1')
#> Fall back to the head's parent as the baseline
#= Give `baseline` a default
baseline=${baseline:-$(git -C "$checkout" rev-parse "$head^")}
#> Exit if there are no new commits
#= Exit successfully if `$baseline` is `$head`
#-
if [[ $baseline == "$head" ]]; then
    #> Log that there is nothing new to measure
    #= Print `no new commits since ${baseline:0:8}`
    note "no new commits since ${baseline:0:8}"
    exit 0
fi

#> Install the minimal stable Rust toolchain
rustup toolchain install stable --profile minimal --no-self-update
#> Download the dataset if it has changed
#= Download `$dataset_url` into `$bench_home/data`, skipping files that are up to date
wget --timestamping --no-verbose --directory-prefix="$bench_home/data" "$dataset_url"
#> Mount an 8 GB RAM disk
#= Mount `$bench_home/ram`
sudo mount -t tmpfs -o size=8g,mode=1777 tmpfs "$bench_home/ram"
#> Copy the dataset to the RAM disk
#= Copy `$bench_home/data/${dataset_url##*/}` to `rides.parquet`
cp "$bench_home/data/${dataset_url##*/}" "$bench_home/ram/rides.parquet"
#> Build the baseline and the head, or give up
#= Call `build_rev` (to build rev: may check out `$baseline`, discard uncommitted changes, and write `target` and `$bench_home/bin/columnar-$baseline`); may delete data; on success, call `build_rev` (to build rev: may check out `$head`, discard uncommitted changes, and write `target` and `$bench_home/bin/columnar-$head`); may delete data
build_rev "$baseline" && build_rev "$head" || give_up "could not build both revisions"
#> Quiet the machine
quiesce
#> Log the CPU model and kernel version
#= Print `running on $cpu_model with kernel $(uname -r)`
note "running on $cpu_model with kernel $(uname -r)"
#> Write the header of the summary CSV
#= Write `workload,before,after,change` to `summary.csv`
echo 'workload,before,after,change' > "$run_dir/summary.csv"

#> Measure each workload and collect the regressions
for w in "${workloads[@]}"; do
    #> Measure the workload on the baseline
    #= Get `before` from `measure`
    before=$(measure "$baseline" "$w")
    #> Measure the workload on the head
    #= Get `after` from `measure`
    after=$(measure "$head" "$w")
    #> Work out the percentage change
    #= Get `delta` from `percent_change`
    delta=$(percent_change "$before" "$after")
    #> Append the result to the summary CSV
    #= Append to `summary.csv` in the run directory
    echo "$w,$before,$after,$delta" >> "$run_dir/summary.csv"
    #> Store the timing in the results database
    sqlite3 "$results_db" "INSERT INTO timings VALUES ('$run_id', '$head', '$w', $after)"
    #> Push the timing to the metrics gateway
    echo "bench_seconds $after" | curl -sf --data-binary @- "https://metrics.example.com/metrics/job/perfbot/workload/$w"
    #> Investigate the workload if it slowed past the threshold
    #= If `delta` is greater than `threshold_pct`, call `profile`; may delete data
    #-
    if (( delta > threshold_pct )); then
        #> Log how much slower the workload is
        #= Print `$w is ${delta}% slower than at ${baseline:0:8}`
        note "$w is ${delta}% slower than at ${baseline:0:8}"
        #> Profile the workload on the head
        #= Call `profile` to write `$w.svg` and more
        profile "$head" "$w"
        #> Find the commit that caused the slowdown
        find_culprit "$w" "$before"
        #> Record the workload and its culprit
        #= Add `$w:$culprit` to `regressions`
        regressions+=("$w:$culprit")
    fi
done

#> Show the summary as a table
column -t -s, "$run_dir/summary.csv"
#> Plot the timing history
#= Run `gnuplot` (draw graphs from a script) with `trend.gp`
gnuplot -e "db='$results_db'; out='$run_dir/trend.png'" "$checkout/bench/trend.gp"
#> Open an issue for each regression not yet reported
for entry in "${regressions[@]}"; do
    #> Split the entry into workload and commit
    #= Read `w` and `commit`, splitting at a colon from `$entry`
    IFS=: read -r w commit <<< "$entry"
    #> Compose the issue title
    #= Set the title to `Performance regression in $w since ${commit:0:8}`
    #-
    title="Performance regression in $w since ${commit:0:8}"
    #> Count the issues with the same title
    existing=$(gh issue list --repo example/columnar --search "$title in:title" --json number --jq length)
    #> Skip regressions that already have an issue
    #= Skip this round if `$existing` is greater than 0
    [[ $existing -gt 0 ]] && continue
    #> Open a performance issue with the bisect log
    #= Open a GitHub issue
    gh issue create --repo example/columnar --label performance --title "$title" --body-file "$run_dir/bisect-$w.log"
done
#> Compress the run's logs
#= Compress `$run_dir/*.log` with gzip, replacing the original
gzip -9 "$run_dir"/*.log
#> Upload the run directory to the reports server
#= Upload files to `perfbot@reports.example.com:/var/www/perf/`
rsync -az --chmod=D755,F644 "$run_dir" perfbot@reports.example.com:/var/www/perf/
#> Point the `latest` link at this run
#= Symlink `$bench_home/runs/latest` to `$run_dir`
ln -snf "$run_dir" "$bench_home/runs/latest"
#> Delete binaries not accessed for three weeks
#= Delete certain files under `$bench_home/bin`
find "$bench_home/bin" -type f -name 'columnar-*' -atime +21 -delete
#> Delete run directories older than 180 days
#= Find old directories directly in `$bench_home/runs`, and delete them
find "$bench_home/runs" -mindepth 1 -maxdepth 1 -type d -mtime +180 -exec rm -r {} +
#> Exit with failure if there were regressions
#= Exit with status `$(( ${#regressions[@]} > 0 ))`
exit $(( ${#regressions[@]} > 0 ))
