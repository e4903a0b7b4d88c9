import random
import re

import pytest

from bash2com.glossary import entries
from bash2com.ide.flows import flow_of
from bash2com.phrasing.headlines.reading import MOST_HEADLINES, read_code_headlined, read_headlined
from bash2com.shell.script import Script
from bash2com.text.forks import Room, best, fork, optional
from bash2com.text.wording import sentence


def headlines(source):
    script = Script(source.replace("‸", ""))
    statement = script.statement_at(max(source.find("‸"), 0))
    found = read_headlined(flow_of(script), statement).headlines
    return [sentence(path.leaves).plain() for path in found]


DIE = 'die() { echo "$*" >&2; exit 1; }\n'
FIRST = {
    'find "$log_dir" -name "*.gz" -mtime +30 -print0 | xargs -0 rm -f': (
        "Delete old `.gz` files under the log directory"
    ),
    'rm -rf "$build_dir"/*': ("Delete the contents of the build directory"),
    'mkdir -p "$backup_dir"': ("Create the backup directory"),
    "set -euo pipefail": ("Exit on errors, reject unset variables and detect pipe failures"),
    'branch="${branch:-main}"': ("Default the branch to `main`"),
    'word="${word%?}"': ("Drop the last character of `word`"),
    'word="${other%?}"': ("Set `word` to `$other` without its last character"),
    'complain "Usage: tool [-v] FILE"': ("Run `complain` with `Usage: tool [-v] FILE`"),
    'local version="$1"': ("Take the version from the first argument"),
    "work_dir=$(mktemp -d)": ("Create a temporary directory"),
    'version=$(grep -m1 "^version" Cargo.toml | cut -d\'"\' -f2)': (
        "Extract the version from `Cargo.toml`"
    ),
    'sed -i "s/^#Port .*/Port $port/" /etc/ssh/sshd_config': (
        "Edit the `Port` lines in `/etc/ssh/sshd_config`"
    ),
    'echo "Could not find a configuration file. Run the set-up script first." >&2': (
        "Print `Could not find a configuration file…`"
    ),
    'cat > "$conf_dir/app.conf" <<EOF\nport=1\nEOF': ("Write `$conf_dir/app.conf`"),
    DIE
    + '‸[ -n "$api_token" ] || die "Set a token in the environment before running this script"': (
        "Exit with an error if no API token is set"
    ),
    '[ -d "$cache_dir" ] || mkdir -p "$cache_dir"': ("Create the cache directory unless it exists"),
    'if [ ! -f "$config_file" ]; then\n echo "No config" >&2\n exit 1\nfi': (
        "Exit with an error unless the config file exists"
    ),
    'case "$(uname -m)" in\n x86_64) arch=amd64 ;;\n *) arch=arm64 ;;\nesac': (
        "Set the architecture, depending on the machine architecture"
    ),
    "while [ $# -gt 0 ]; do\n case $1 in\n -v) loud=1 ;;\n -q) quiet=1 ;;\n esac\n shift\ndone": (
        "Parse the options"
    ),
    "until pg_isready -q; do\n sleep 1\ndone": ("Wait until PostgreSQL accepts connections"),
    'for file in "${files[@]}"; do\n gzip "$file"\ndone': (
        "Compress each file with gzip, replacing the original"
    ),
    "for try in 1 2 3; do\n git push && break\n sleep 5\ndone": (
        "Push the current branch to its remote, retrying on failure"
    ),
    'curl -fsSL "https://example.com/releases/v$version/tool-linux-amd64.tar.gz" -o "$archive"': (
        "Download `tool-linux-amd64.tar.gz` from `example.com` to the archive"
    ),
    "SUDO=\n[ $UID = 0 ] || SUDO=sudo\n‸$SUDO systemctl restart nginx": ("Restart service `nginx`"),
    'clean() {\n rm -rf "$build_dir"\n}': ("Define `clean` to delete the build directory"),
    'names="$names $name"': "Append `$name` to `names`",
    'state=$(echo "$reply" | json_field state)': "Get the state with `json_field state`",
    "name=$(echo \"$name\" | sed -e 's/^ *//' -e 's/ *$//')": "Rework `name` with `sed`",
    "sed -i '/^#/d;s/a/b/' \"$f\"": "Edit `$f`, removing text",
    "sed -i -E 's|^(MaxSize).*|\\1 25M|' clamd.conf": "Edit the `MaxSize` lines in `clamd.conf`",
    'echo "WEBHOOK_BODY=a very long text, which goes on and on" >> app.conf': (
        "Append a line for `WEBHOOK_BODY` to `app.conf`"
    ),
    "if docker ps 2>/dev/null | grep web >/dev/null 2>&1; then up=1; fi": (
        "Set `up` to `1` if `docker ps` shows `web`"
    ),
    "mysqldump --single-transaction shop | zstd -q -o shop.zst": (
        "Compress the output of `mysqldump` with zstd into `shop.zst`"
    ),
}
# No headline of the code may match.
NEVER = {
    # A variable's name, where the command takes it as text or as part of a name.
    'echo "$config_file"': r"^Print the config file$",
    '[ -z "$log_file" ]': r"the log file is empty",
    'docker rm "$container_id"': r"container ID",
    'chmod +x "$shims/$name"': r"the name",
    'rm -rf "$root_dir"': r"the root directory",
    'cp "$src_dir" "$source_dir"': r"the source directory",
    # A value is not its last component.
    'dir="$(git rev-parse --show-toplevel)/infra/terraform/analytics"': r"to `(…/\w+/)?analytics`",
    ': "${HOME_DIR:=$HOME/.luaswitch}"': r"to `\.luaswitch`",
    'rm -rf "$ROOT/usr/local/share/documentation"': r"^Delete `(…/\w+/)?documentation`",
    # What narrows a command, or makes its text.
    "git clean -fd -e uploads/": r"^(?!.*uploads)",
    "day=$(date -v-1d +%F)": r"current date(?!.*1d)",
    'name=$(echo "$name" | sed -e s/a/b/ -e s/c/d/)': r"to the (name|text `\$name`)$",
    'gzip -c "$report" > report.gz': r"the contents",
    "rsync -an --delete a/ b/": r"^(?!.*dry run)",
    # A log is not the work.
    'fsck.ext4 -fy "$part" 2>&1 | tee "$log_dir/fsck.txt"': r"^Write",
    'frobnicate --all >> "$log_file" 2>&1': r"^Append",
    'bash -c "$(curl -fsSL https://example.com/install.sh)"': r"^Download",
    # One step or one branch is not the whole.
    "git config a.b 1 && git config c.d 2": r"^(?!.*more)(?!.*a\.b.*c\.d)",
    "if [ -f a ]; then\n cp a b\nelse\n cp c b\nfi": r"^Copy `.` to `b` (if|unless) [^,]*$",
    "for f in *; do\n [ -d $f ] && continue\n gzip $f\ndone": r"^Compress",
    "for n in 1 2; do\n frobnicate $n\n sleep 60\ndone": r"^(?!.*frobnicate).*[Ww]ait",
    # Messages stay as they are.
    'echo "Setup finished, now starting: $*"': r"\$`",
    'echo -e "${red:-}It did not work${normal:-}"': r":-",
    'if [ -n "$a" ]; then\n notify "It has begun"\n notify "It goes on"\nfi': r"[Pp]rint",
    'nvm ls-remote > "$list_file"': r"^(?!.*list)|^Download the list of Node.js versions$",
    "case $a in\n1) echo One; exit 1 ;;\n*) echo Two; exit 1 ;;\nesac": r"Exit with an error, dep",
    'n=$(ftl sqlite3 "$db" "DELETE FROM queries; SELECT changes()")': r"^(?!.*DELETE)",
    "check_packages() {\n dpkg -s $1 || {\n  apt-get update\n  echo a\n  echo b\n  echo c\n"
    "  apt-get -y install $1\n }\n}": r"to check the packages$",
    "sed -i s/ROOTDEV/sda/ fstab": r"the first(?!.*each line)",
    'log() { echo "$2" >&2; }\n‸log "yellow" "Skipping it now"': r"(?i)print `\W?yellow",
    "grep a b || true | xargs apt-get purge": r"^(?!.*nothing goes down).*remove those",
    '[ $UID = 0 ] || SUDOE="sudo -E"\nf() {\n‸$SUDOE touch a\n}': r"if `\$SUDOE` is",
    "shopt -qp extglob": r"^Print",
    "sed -i 's/^system.secret-key: .*/system.secret-key: a/' config.yml": r"`system` lines",
    'run_all() {\n frobnicate "$@"\n exit 1\n}\n‸run_all a': r"^Exit",
    "exit 130": r"error\d",
    'until frobnicate; do\n echo "Waiting for it to return"\n sleep 2\ndone': r"give up",
    "DB_PASSWORD=/run/secrets/database": r"the database password",
    'log_file+=".old"': r"the log file",
    "sed -i -E 's/(debug.*)?$/x/' app.conf": r"`debug` lines",
    "sed 's/[ab.]/x/g' list": r"replacing `\[",
    "if frobnicate; then\n echo false\n exit 1\nfi": r"^(?!.*exit)(?=.*false)",
    'if [ -n "$old" ]; then\n $ENGINE rmi -f $old\nfi': r"^(?!.*rmi)",
    'for w in a b; do\n case $w in a | c) continue ;; esac\n all="$all $w"\ndone': (
        r"^(?!.*[Mm]ay).*[Aa]ppend"
    ),
    'install -m 644 files/config.txt "$root/boot/firmware/"': r"^Write `",
    "while true; do\n case $1 in\n -a) frob ;;\n -b) twiddle ;;\n esac\ndone": r"Parse",
    'if [ -n "$a" ]; then\n p=$b\n try "Opening the port" frob port -a $p\nfi': r"^(?!.*try).*`p`",
    'echo "${addr[*]}"': r"the address",
    "sed -i \"s/define('ZONE', .*/define('ZONE', 1);/\" config.php": r"`define` lines",
    'update_conf="$jail/etc/update.conf"': r"^Form the update config from",
    'sysrc -f "$conf" branch=main': r"rc\.conf|system setting",
    "docker exec db redis-cli EVAL \"redis.call('del', KEYS[1])\" 1 a": r"^(?!.*delete)",
    'f() { git commit --amend -m "$a" >/dev/null; git log -1; }': r"delete data",
    'f() {\n local a=(-e "$1" list)\n grep -q "${a[@]}" && grep "${a[@]}" | awk "{print}"\n}': (
        r"its input"
    ),
    "sed -i '/cipher/s/,old//' app.conf": r"`,old` that matches",
    "if grep -q a list; then\n echo Found\n sed -i /a/d list\nfi": r"^Check(?!.*edit)",
    "size=$(echo $n | awk '{print $1 * 2}' || true)": r"^Extract",
    "git --git-dir /usr/local/src/project/.git rev-parse HEAD": r"`\.git`",
    "if git status --help | grep -q -- -z; then\n a=1\nfi": r"`git status` ",
    'if a; then :\n‸elif realpath -e "$0" &>/dev/null; then :\nfi': r"^(?!.*discard).*print",
    'echo -e "It failed again\\\\n"': r"\\`",
    "check_root() {\n [ $UID = 0 ] || exit 1\n frob a\n frob b\n frob c\n}": r"check the root$",
    'dialog --yesno "Go on?" 22 76 >/dev/tty': r"saving",
    "v=$(npx semver@7 -r $range $all | tail -n 1)": r"keep the output",
    "f() {\n mkUserDir a\n moveConfigDir b c\n update_themes\n make_menu\n rmDirExists d\n}": (
        r"^(?!.*rmDirExists)"
    ),
    "setup_data() {\n frob a\n frob b\n rm -rf /srv/d\n grob c\n cp -r data /srv/d/\n zap\n}": (
        r"copy.*delete"
    ),
    'build_pass() {\n log_callout "Building the tools"\n frob a\n grob b\n zap c\n blip d\n}': (
        r"the pass|log_callout"
    ),
    'f() {\n psql -h$H -U$U -dmain -c "DROP DATABASE $1"\n createdb -h $H -U$U -l C -T t0 $1\n}': (
        r"^(?!.*(more|creat))"
    ),
    "f() {\n frob a\n grob b\n zap c\n blip d\n qux e\n drop_tables\n}": (
        r"^(?!.*drop_tables)|`frob` and 5 more"
    ),
    "is_on() {\n return 0\n}": r"do nothing",
    "pkill -f -G $group $name": r"SIGG|`G`",
    "up() {\n ps -e | awk -v q=$q '$4 == q && ($0 ~ q) {n=1} END {exit n?0:1}'\n}": r"print text",
    # A pitfall is never left out.
    "echo a | read name": r"^(?!.*lost)",
}
DELETING = [
    'rm -rf "$cache_dir"',
    'find "$d" -name "*.tmp" -delete',
    "ls | xargs rm",
    "rsync -a --delete a/ b/",
    "apt-get purge -y nano",
    "git branch -D old",
    "wipe",
]
OTHERS = ["make all", 'echo "Still working on it"', "count=1", "cp a b", "systemctl restart app"]
BLOCKS = [
    "{} && {} && {}",
    "{} || {{ {}; {}; }}",
    "if [ -n $a ]; then\n{}\n{}\nelse\n{}\nfi",
    "if [ -n $a ]; then\n{}\nelif [ -n $b ]; then\n{}\nelse\n{}\nfi",
    "for x in a b; do\n{}\n{}\n{}\ndone",
    "case $1 in\na) {} ;;\nb) {} ;;\n*) {} ;;\nesac",
    "while read -r line; do\n{}\n[ -n $line ] || continue\n{}\n{}\ndone <list",
    "work() {{\n{}\n{}\n{}\n}}",
]


@pytest.mark.parametrize("source", FIRST)
def test_the_rules_best(source):
    assert headlines(source)[0] == FIRST[source]


@pytest.mark.parametrize("source", NEVER)
def test_what_would_be_false_is_not_offered(source):
    found = headlines(source)
    assert found
    assert [each for each in found if re.search(NEVER[source], each)] == []


def test_no_headline_hides_a_deletion():
    chance = random.Random(0)
    for _ in range(250):
        steps = [chance.choice(DELETING), *chance.sample(OTHERS, 2)]
        chance.shuffle(steps)
        source = "wipe() { rm -rf /srv/app; }\n‸" + chance.choice(BLOCKS).format(*steps)
        found = headlines(source)
        assert 0 < len(found) <= MOST_HEADLINES, source
        assert all(re.search("(?i)delet|remov|purge", each) for each in found), (source, found)


def test_no_headline_passes_a_dry_run_off_as_the_deed():
    tried = 0
    for name in entries.names():
        for entry in entries.load(name).family():
            flags = [key for key, each in entry.options.items() if each.dry_run and not each.values]
            plain = [each for each in entry.examples if each.startswith(entry.name)]
            for example in plain[:2] if flags else ():
                code = example.replace(entry.name, f"{entry.name} {flags[0]}", 1)
                reading = read_code_headlined(code)
                if "dry run" in sentence(reading.wording).plain():
                    tried += 1
                    for each in reading.headlines:
                        assert "dry run" in sentence(each.leaves).plain(), code
    assert tried > 50


def test_a_block_too_long_to_read_still_owns_up_to_deleting():
    source = "if [ -d a ]; then\n" + "make\n" * 50 + "rm -rf /srv/app\nfi"
    assert headlines(source)[0] == "Check if `a` exists; may delete files"


@pytest.mark.parametrize(("loss", "expected"), [(0.1, "Go"), (3, "Go a long way round")])
def test_words_are_left_out_where_they_cost_more_than_they_tell(loss, expected):
    first, *_ = best(("go", optional(" a long way round", loss)), 2, 9, Room())
    assert sentence(first.leaves).plain() == expected


def test_a_path_far_worse_than_the_best_is_no_choice():
    assert len(best(fork(("one", 0), ("two", 1), ("three", 5)), 6, 2, Room())) == 2
