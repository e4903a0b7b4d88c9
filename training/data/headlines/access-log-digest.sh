#!/bin/bash
#> Stop on errors and unset variables
#= Exit on errors and reject unset variables
set -eu
#> Take the site from the first argument, which is required
#= Take `site` from the first argument
#+ Set `site` to the first argument, exiting with an error if that is unset or empty
site=${1:?usage: logdigest SITE [DAY]}
#> Take the day from the second argument, defaulting to yesterday
#= Take `day` from the second argument, if given
day=${2:-$(date --date=yesterday +%Y-%m-%d)}
#> Format the day like `31/Jan/2024`
#= Get the date given by `$day` in the format `%d/%b/%Y`
clf_day=$(LC_TIME=C date -d "$day" '+%d/%b/%Y')
#> Format the day as a month name and padded number
#= Get the date given by `$day` in the format `%b %e`
syslog_day=$(LC_TIME=C date -d "$day" '+%b %e')
#> Locate the site's log directory
#= Set `logroot` to `${LOG_ROOT:-/var/log/nginx}/${site}`
logroot="${LOG_ROOT:-/var/log/nginx}/${site}"
#> Build the report path from the site and date
#= Set the output directory to `/srv/www/reports/htdocs/${site}/${day//-//}`
outdir="/srv/www/reports/htdocs/${site}/${day//-//}"
#> Point at the list of crawler patterns
botlist=/usr/local/share/logdigest/crawler-user-agents.txt
#> Default to the top 20 entries
#= Set `top_n` to `$TOP_N`, or `20` if that is empty
top_n=${TOP_N:-20}
#>> Match static assets by their file extension
asset_re='\.(css|js|png|jpe?g|gif|svg|ico|woff2?)(\?|$)'
#> List the web servers to collect from
#= Set `frontends` to `web01.example.com web02.example.com web03.example.com`
frontends="web01.example.com web02.example.com web03.example.com"
#> Create a scratch directory
scratch=$(mktemp -d -t logdigest.XXXXXXXX)
#> Delete the scratch directory on exit
#= When the shell exits, delete `$scratch`
trap 'rm -rf -- "$scratch"' EXIT
#> Lower this script's CPU priority
#= Change the niceness of process `$$` using the value `15`
renice -n 15 -p $$ > /dev/null
#> Put this script in the idle I/O class
ionice -c3 -p $$

#> Print a progress message when verbose
#= Define `say`, which may print its arguments as a message
say() { [ -z "${VERBOSE:-}" ] || printf '%(%T)T %s\n' -1 "$*" >&2; }

#>> Print the most frequent input lines with their counts
tally() {
    sort | uniq -c | sort -k1,1nr | sed -n "1,${top_n}p"
}

#> Print an underlined section title
section() {
    #>> Print the title over a matching row of dashes
    printf '\n%s\n%s\n' "$1" "${1//?/-}"
}

#>> Print a file, decompressing it according to its extension
anycat() {
    case "$1" in
        *.gz)  gzip -dc -- "$1" ;;
        *.bz2) bzcat -- "$1" ;;
        *.zst) zstd -qdc -- "$1" ;;
        *)     cat -- "$1" ;;
    esac
}

#> Escape the input for HTML
html_escape() {
    #>> Replace ampersands and angle brackets with HTML entities
    sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g'
}

#> Stop if the site has no log directory
#= Exit with an error if `$logroot` is missing
#-
if [ ! -d "$logroot" ]; then
    #> Report the missing log directory
    #= Print `logdigest: no log directory for site '$site'…`
    echo "logdigest: no log directory for site '$site' (looked in $logroot)" >&2
    exit 66
fi
#> Exit quietly if the report exists, unless forced
#= Exit if `digest.txt` exists and is not empty and `$FORCE` is empty
[ -s "$outdir/digest.txt" ] && [ -z "${FORCE:-}" ] && exit 0
#> Create the output and scratch subdirectories
#= Create directories `$outdir`, `$scratch/raw` and `$scratch/split`
mkdir -p "$outdir" "$scratch"/{raw,split}

#> Collect the access logs from each frontend
#-
for fe in $frontends; do
    #> Say which frontend is being fetched
    #= Call `say`, which may print `fetching rotated access logs for $site…`
    say "fetching rotated access logs for $site from $fe"
    #> Copy the frontend's access logs, noting it if that fails
    #= Download `logs@$fe:$logroot/`, or else append `$fe` to `$scratch/unreachable`
    #-
    rsync -az --timeout=120 --include='access.log*' --exclude='*' "logs@$fe:$logroot/" "$scratch/raw/${fe%%.*}/" || echo "$fe" >> "$scratch/unreachable"
done

#> Gather the day's lines from all the fetched logs
#= In a loop, call `anycat`, which may print text based on `$logfile`, then keep the lines that contain `[$clf_day:`
find "$scratch/raw" -type f -name 'access.log*' -print0 | while IFS= read -r -d '' logfile; do
    #> Print the log's lines for the chosen day
    #= Call `anycat` (which may print text based on `$logfile`), then keep the lines that contain `[$clf_day:`
    anycat "$logfile" | grep -aF "[$clf_day:" || true
done > "$scratch/day.log"
#> Count the day's requests
#= Get the number of lines in `$scratch/day.log`
total=$(wc -l < "$scratch/day.log")
#> Stop if no requests were logged that day
if [ "$total" -eq 0 ]; then
    #> Warn in syslog that no requests were found
    logger -t logdigest -p user.warning "no requests found for $site on $day, is logging broken?"
    exit 1
fi
#> Sort the day's log in place by its fourth field
#= Sort the lines of `day.log` by field 4, writing the result to `day.log`, keeping ties in order
#+ Sort the lines of `day.log` by field 4, writing the result to `day.log`, keeping ties in order
sort -s -k4,4 -S 25% -T "$scratch" -o "$scratch/day.log" "$scratch/day.log"
#>> Redact token, password and API key values in the log
#= Edit `$scratch/day.log`
#-
sed -i -r 's/([?&](token|password|api_key)=)[^& ]*/\1REDACTED/g' "$scratch/day.log"
#> Filter out requests from known crawlers
#= Write `humans.log`
grep -viFf "$botlist" "$scratch/day.log" > "$scratch/humans.log"
#> Keep only requests that are not for assets
#= Write `pages.log`
#-
awk -v re="$asset_re" '$7 !~ re' "$scratch/humans.log" > "$scratch/pages.log"
#>> Split the log into one file per hour
#= For each line of `day.log`, print the line to the file given by `dir "/" $2 ".log"` (emptied on first use), splitting fields at a colon
awk -F: -v dir="$scratch/split" '{ print > (dir "/" $2 ".log") }' "$scratch/day.log"

#> Count the distinct visitor addresses
#= Count certain lines from `humans.log` into `visitors`
visitors=$(cut -d' ' -f1 "$scratch/humans.log" | sort -u | wc -l)
#> Add up the bytes sent
#= Extract `bytes` from `day.log`
#-
bytes=$(awk '{ sum += $10 } END { printf "%.0f\n", sum }' "$scratch/day.log")
#> Format the byte total for people to read
#= Get `traffic` from `numfmt`
traffic=$(numfmt --to=iec-i --suffix=B "$bytes")
#>> Count the responses with a 5xx status
#= Extract `errors` from `day.log`
#-
errors=$(awk '$9 ~ /^5[0-9][0-9]$/ { n++ } END { print n + 0 }' "$scratch/day.log")
#> Work out the error rate as a percentage
#= Get `error_pct` from `bc`
error_pct=$(bc <<< "scale=2; 100 * $errors / $total")
#>> Take the 95th percentile of the log's last field
#= Extract `p95` from `pages.log`
#-
p95=$(awk '{ print $NF }' "$scratch/pages.log" | sort -g | awk '{ v[NR] = $1 } END { print v[int(NR * 0.95)] }')
#>> Find the hour with the most requests
peak=$(cd "$scratch/split" && wc -l ./*.log | grep -v ' total$' | sort -rn | awk 'NR == 1 { print $2 }' | tr -dc 0-9)

#> Save standard output and redirect it to the digest
#= From here on, make file descriptor 3 a copy of standard output, and write standard output to `digest.txt`
#+ From here on, make file descriptor 3 a copy of standard output, and write standard output to `$outdir/digest.txt`
exec 3>&1 > "$outdir/digest.txt"
#> Print the report's headline figures
cat <<REPORT
Traffic digest for $site, $day
Requests:  $total ($error_pct% server errors)
Visitors:  $visitors
Traffic:   $traffic
Peak hour: $peak:00, p95 latency ${p95}s
REPORT
#> Name any frontends that could not be reached
#= If `unreachable` exists, print a message, which an earlier `exec` sends to `digest.txt`
[ -f "$scratch/unreachable" ] && echo "INCOMPLETE, missing: $(xargs < "$scratch/unreachable")"

#> Start the popular pages section
#= Print `Most requested pages`
section "Most requested pages"
#> Rank the requested pages, ignoring query strings
#= Pass `pages.log` through `cut` and `tally`
awk '{ print $7 }' "$scratch/pages.log" | cut -d'?' -f1 | tally
#> Start the broken links section
#= Print `Broken links (404 responses)`
section "Broken links (404 responses)"
#> Rank the paths that returned 404
#= Pass `humans.log` through `tally` and `column`
awk '$9 == 404 { print $7 }' "$scratch/humans.log" | tally | column -t
section "External referrers"
#>> Rank the referring hosts other than the site itself
#= Pass `pages.log` through `sed`, `grep` and `tally`
cut -d'"' -f4 "$scratch/pages.log" | sed -nE 's#^https?://([^/]+).*#\1#p' | grep -vF "$site" | tally
section "Search terms"
#>> Rank the lower-cased search terms from `q=` parameters
#= Pass `pages.log` through `tr` and `tally`
grep -oP '[?&]q=\K[^& ]+' "$scratch/pages.log" | tr '+A-Z' ' a-z' | tally
section "Requests by hour"
#> Draw a bar chart of requests per hour
for hour in $(seq -w 0 23); do
    #> Count the hour's requests
    #= Count the lines from the contents of `$scratch/split/$hour.log` into `n`
    n=$(cat "$scratch/split/$hour.log" 2>/dev/null | wc -l)
    #> Scale the count to a bar width
    #= Compute the width from `$n` and `$total`
    width=$(( n * 400 / total ))
    #>> Build a bar of `#` characters of that width
    bar=$(printf '%*s' "$width" '' | tr ' ' '#')
    #> Print the hour, its count and its bar
    #= Print `$hour`, `$n` and `$bar` in the format `%s:00 %8d %s\n`, which an earlier `exec` sends to `digest.txt`
    printf '%s:00 %8d %s\n' "$hour" "$n" "$bar"
done
section "Busiest clients"
#> List the busiest clients with their host names and countries
#= Take field 1 of each line in `day.log`, split at spaces; call `tally` to print a result worked out with `sed`; then loop over the lines, splitting each into `hits` and `addr`
cut -d' ' -f1 "$scratch/day.log" | tally | while read -r hits addr; do
    #> Look up the address's host name
    #= Extract `rdns` from the host entry of `$addr`
    #-
    rdns=$(getent hosts "$addr" | awk '{ print $2; exit }')
    #> Look up the address's country
    #= Get `country` from `geoiplookup`
    country=$(geoiplookup "$addr" | sed -n '1s/^[^:]*: //p')
    #> Print a table row for the client
    #= Print `$hits` and 3 more in the format `%8s  %-16s %-40.40s %s\n`, which an earlier `exec` sends to `digest.txt`
    printf '%8s  %-16s %-40.40s %s\n' "$hits" "$addr" "${rdns:--}" "$country"
done
section "Repeated error log messages"
#>> Rank the error messages, with their numbers masked
#= Pass the output of `zgrep` through `cut`, `sed` and `tally`
zgrep -h "^${day//-//}" "$logroot"/error.log* | cut -d' ' -f3- | sed -E 's/[0-9]+/N/g; s/, client.*//' | tally
section "Failed SSH logins"
#>> Rank the addresses behind the day's failed passwords
grep -h "^$syslog_day.*Failed password" /var/log/auth.log{,.1} | grep -Eo '([0-9]{1,3}\.){3}[0-9]{1,3}' | tally
section "Application exceptions"
#> Rank the exception classes in the application's error entries
#= Pass `$day.jsonl` through `tally`
jq -r 'select(.level == "error") | .exception.class // "unknown"' "/var/log/webapp/$day.jsonl" | tally
section "Pages not seen before"
#> Save the sorted list of paths that returned 200
#= Take field 7 of the lines of `pages.log` where field 9 equals 200, then sort the lines, removing duplicates, saving to `$scratch/paths`
awk '$9 == 200 { print $7 }' "$scratch/pages.log" | sort -u > "$scratch/paths"
#> Show the first paths that are not yet known
#= Filter the lines in `$scratch/paths` that are not in `known-paths`
comm -13 "$logroot/known-paths" "$scratch/paths" | head -n "$top_n"
#> Restore standard output
#+ From here on, send standard output to where file descriptor 3 goes at this point, and close file descriptor 3
exec 1>&3 3>&-
#> Merge the day's paths into the known paths
#-
#= Write the input to `known-paths` once it has all been read, with input from `sort`
sort -mu "$logroot/known-paths" "$scratch/paths" | sponge "$logroot/known-paths"

#> Set the path of the site's history file
#= Set `history_csv` to `/srv/www/reports/htdocs/$site/history.csv`
history_csv="/srv/www/reports/htdocs/$site/history.csv"
#> Write the CSV header if the history is missing or empty
#= Write `$history_csv` if it is missing or empty
test -s "$history_csv" || echo 'day,requests,visitors,bytes,errors' > "$history_csv"
#> Delete any earlier row for this day
#+ Delete the lines that start with `$day,` in `$history_csv`
#= Delete the lines that start with `$day,` in `$history_csv`
sed -i "/^$day,/d" "$history_csv"
#> Append the day's figures to the history
#= Append to the history csv
echo "$day,$total,$visitors,$bytes,$errors" >> "$history_csv"
#>> Average the requests over the last seven rows
#= Extract `weekly` from `$history_csv`
weekly=$(sed 1d "$history_csv" | tail -n 7 | awk -F, '{ s += $2 } END { print int(s / NR) }')
#> Plot the request history as an SVG
gnuplot <<PLOT
set terminal svg size 900,300
set output "$outdir/trend.svg"
set datafile separator ","
plot "$history_csv" using 0:2 with lines title "requests"
PLOT

#> Wrap the digest in an HTML page
#= Write `$outdir/index.html`
{
    #> Print the page title
    #= Print `<!doctype html><title>$site traffic…`
    echo "<!doctype html><title>$site traffic, $day</title><img src=trend.svg><pre>"
    #> Insert the escaped digest
    html_escape < "$outdir/digest.txt"
    echo '</pre>'
} > "$outdir/index.html"
#> Build a GoAccess report if the tool is installed
#= Run `goaccess` if the command `goaccess` is available
if command -v goaccess > /dev/null; then
    #> Generate the detailed HTML report with anonymized addresses
    #= Run `goaccess` with `humans.log`
    goaccess "$scratch/humans.log" --log-format=COMBINED --anonymize-ip --no-progress -o "$outdir/detail.html"
fi
#> Convert the digest to Windows-1252 with DOS line endings
#= Convert the input to DOS line endings, saving to `digest-windows.txt`, fed by `iconv`
iconv -c -f UTF-8 -t WINDOWS-1252 "$outdir/digest.txt" | unix2dos > "$outdir/digest-windows.txt"
#>> Archive the log with each address's last octet zeroed
#= Run the Perl code `'s/^(\d+\.\d+\.\d+)\.\d+/$1.0/'` of `$scratch/day.log` and print the result, then compress the input with xz, saving to `$day.log.xz`
perl -pe 's/^(\d+\.\d+\.\d+)\.\d+/$1.0/' "$scratch/day.log" | xz -T2 -6 > "$logroot/archive/$day.log.xz"
#> Record the archive's checksum
#= Change to `$logroot/archive` and append the SHA-256 checksum of `$day.log.xz` to `SHA256SUMS`
(cd "$logroot/archive" && sha256sum "$day.log.xz" >> SHA256SUMS)
#> Give the report to the `www-data` group
#= Change the group of the output directory to `www-data` recursively
chgrp -R www-data "$outdir"
#> Let the group read the report and shut out others
chmod -R g+rX,o-rwx "$outdir"
#> Point the site's `latest` link at this report
#= Symlink `…/$site/latest` to the output directory
ln -snf "$outdir" "/srv/www/reports/htdocs/$site/latest"

#> Compose the mail subject
#= Set the subject
subject="[$site] $total requests from $visitors visitors on $day"
#> Flag the subject if traffic is twice the weekly average
#= May set the subject to `TRAFFIC SPIKE $subject`
[ "$total" -gt $(( weekly * 2 )) ] && subject="TRAFFIC SPIKE $subject"
#> Read the recipients, skipping comments and blank lines
#-
recipients=$(grep -Ev '^\s*(#|$)' "/etc/logdigest/$site.recipients" | paste -s -d, -)
#> Mail the digest with the trend chart attached
#= Run `mutt`, with input from `digest.txt`
mutt -s "$subject" -a "$outdir/trend.svg" -- "${recipients:-webmaster@example.com}" < "$outdir/digest.txt"
#> Delete archived logs older than 180 days
find "$logroot/archive" -maxdepth 1 -name '*.log.xz' -mtime +180 -delete
#> Remove the site's empty report directories
#= Delete the empty directories under `/srv/www/reports/htdocs/$site`
find "/srv/www/reports/htdocs/$site" -mindepth 1 -type d -empty -delete
#> Report how long the digest took
#= Call `say`, which may print `digest for $site written to $outdir…`
say "digest for $site written to $outdir in ${SECONDS}s"
