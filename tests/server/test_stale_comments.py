import pytest

from bash2com.ide.comments import applied
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.ide.stale.finding import stale_comments
from bash2com.ide.stale.updating import updates

# A comment, code that bears it out, and code that contradicts it.
PAIRS = [
    ("Wait 5 seconds", "sleep 5", "sleep 30"),
    ("Wait two minutes for the database", "sleep 120", "sleep 10"),
    ("Delete logs older than 30 days", "find . -mtime +29 -delete", "find . -mtime +7 -delete"),
    ("Delete logs older than a week", "find . -mtime +7 -delete", "find . -mtime -7 -delete"),
    ("Retry up to 3 times", "for i in 1 2 3; do a; done", "for i in {1..5}; do a; done"),
    ("Retry 3 times", "curl --retry 3 $u", "curl --retry 8 $u"),
    ("Time out after 10 seconds", "curl -m 10 $u", "curl -m 60 $u"),
    ("Keep the last 100 lines", "tail -n 100 a", "tail -n 20 a"),
    ("Show the first 10 lines", "head a", "tail a"),
    ("Listen on port 8080", "nc -l 8080", "nc -l 9090"),
    ("Set permissions to 600", "chmod 0600 key", "chmod 644 key"),
    ("Find files larger than 100 MB", "find . -size +100M", "find . -size +1G"),
    ("Exit with status 2", "exit 2", "exit 1"),
    ("Take the second field", "cut -d: -f2 a", "cut -d: -f3 a"),
    ("Keep backups for 14 days", "KEEP_DAYS=14", "KEEP_DAYS=30"),
    ("Load /etc/app/main.conf", '. "$etc/main.conf"', ". /etc/app/other.conf"),
    ("Write the log to /var/log/app.log", "a >/var/log/app.log", "a >/tmp/out.txt"),
    ("Back up ~/.bashrc", 'cp "$HOME/.bashrc" b', 'cp "$HOME/.zshrc" b'),
    ("Remove $BUILD_DIR", 'rm -r "${BUILD_DIR}"', 'rm -r "$CACHE_DIR"'),
    ("Copy staging to live", "rsync -a staging/ live/", "rsync -a live/ staging/"),
    ("Start nginx", "sudo systemctl start nginx", "sudo systemctl stop nginx"),
    ("Enable the firewall", "ufw enable", "ufw disable"),
    ("Install the compiler", "apt-get install gcc", "apt-get remove gcc"),
    ("Create the cache directory", "rm -rf c\nmkdir c", "rm -rf c"),
    ("Copy the report", "cp a b", "mv a b"),
    ("Extract the archive", "tar -xf a.tar", "tar -cf a.tar b"),
    ("Append the date to the log", "date >>log", "date >log"),
    ("Sort in descending order", "sort -rn a", "sort -n a"),
    ("Convert to lowercase", "tr A-Z a-z", "tr a-z A-Z"),
    ("Download it with curl", "curl -O $u", "wget $u"),
    ("Dry run", "rsync -an --delete a/ b/", "rsync -a --delete a/ b/"),
    ("Dry run: only show what would go", "git clean -n", "git clean -fd"),
    ("If the lock exists, warn", "if [ -f lock ]; then a; fi", "if [ ! -f lock ]; then a; fi"),
    ("Arguments:\n#   $1 - from\n#   $2 - to", "f() {\n cp $1 $2\n}", "f() {\n cp $1 .\n}"),
    ("Arguments:\n#   $1 - from", "f() {\n cp $1 .\n}", "f() {\n cp $1 $2\n}"),
    ("Greets.\n# Arguments: None", "f() {\n awk '{print $1}'\n}", "f() {\n echo $1\n}"),
    ("$1 - host\n# $2 - port", "f() {\n host=$1 port=$2\n}", "f() {\n port=$1 host=$2\n}"),
    ("Globals:\n#   OUT_DIR", "f() {\n ls $OUT_DIR\n}", "f() {\n ls $HOME\n}"),
]
LEFT_ALONE = [
    "# Create a link at `live`; may delete `live`\nf() {\n rm -f live\n ln -s $1 live\n}",
    "# Add the new key\nif [ -f key ]; then\n rm key\nfi",
    "# Add the domain, and cleanup\nfind /etc/ssl/mail -xtype l -delete",
    "# It fails on full ones\nfind /home -maxdepth 3 -mtime +3 -type d",
    "# Keep the empty ones\nfind /home -mindepth 3 -mtime +$days -type d",
    "# unset OLD_SCAN_PATHS\nOLD_SCAN_DONE=1",
    "# Get the link to server.jar\nurl=$(jq -r .downloads.server.url a)",
    '# if $USER is missing set it\nif [ -z "$USER" ]; then\n USER=a\nfi',
    "# Increase the default 10 second timeout\nSTOP_TIMEOUT=60",
    "# Generate a random 128-bit ID\nhead -c 22 /dev/urandom",
    "# return exit code to lib::per_dir_hook\nlocal exit_code=$?",
    "# job_limit can include a reference to the CPU\njob_count=1",
    "# Add `$i` to `WANTED` if package `$i` is missing\nif has $i $Status; then\n WANTED+=($i)\nfi",
    "# Wait 5 seconds, because the API is slow\nsleep 30",
    "# This used to wait 5 seconds\nsleep 30",
    "# TODO: wait 5 seconds\nsleep 30",
    "# Wait a while, e.g. 5 seconds\nsleep 30",
    "# sleep 5 && rm /tmp/a.txt\nsleep 30 && rm /tmp/b.txt",
    "# --- Start services ---\nsystemctl stop a",
    "# Wait 5 seconds\n\nsleep 30",
    "# Wait up to 30 seconds\nfor i in {1..10}; do sleep 3; done",
    "# The build takes about 10 minutes\ntimeout 3600 make",
    "# Stop it so that we can start afresh\nsystemctl stop a",
    "# Start the server\nstop_old\nstart_new",
    "# Not a dry run\nrm -r a",
    "# Check if the file exists\nif [ ! -f file ]; then a; fi",
    "# Remove /var/run/a.pid\nrm /var/run/{a,b}.pid",
    "cat <<E\n# Wait 5 seconds\nE\nsleep 30",
    "exit\n# Wait 5 seconds\nsleep 30",
    '# $1 - from\n# $2 - to\nf() {\n cp "$@"\n}',
]
UPDATED = [
    ("# Wait 5 seconds for it.\r\nsleep 30", "# Wait 30 seconds for it.\r\nsleep 30"),
    ("# Load /etc/a/b.conf\n. /etc/a/c.conf", "# Load /etc/a/c.conf\n. /etc/a/c.conf"),
    (
        "# Copies.\n# Args:\n#   $1 - from\n#   $2 - to,\n#     or not\nf() {\n cp $1 .\n}",
        "# Copies.\n# Args:\n#   $1 - from\nf() {\n cp $1 .\n}",
    ),
    (
        "# Args:\n#   $1 - from\n# Returns: 0\nf() {\n cp $1 $2\n}",
        "# Args:\n#   $1 - from\n#   $2\n# Returns: 0\nf() {\n cp $1 $2\n}",
    ),
    (
        "# Arguments: `$1` as `a`, `$2` as `b`\nf() {\n a=$1\n}",
        "# Arguments: `$1` as `a`\nf() {\n a=$1\n}",
    ),
]
HOSTED = [
    ("Dockerfile", "FROM a\n# Wait @ seconds\nRUN sleep 30\n"),
    ("Dockerfile", "FROM a\nRUN a \\\n  && b \\\n  && c \\\n  # Wait @ seconds\n  && sleep 30\n"),
    ("Makefile", "a:\n# Wait @ seconds\n\tsleep 30\n"),
    ("a.md", "# Wait 9 seconds\n```sh\n# Wait @ seconds\nsleep 30\n```\n"),
    (".gitlab-ci.yml", "a:\n  script:\n    # Wait @ seconds\n    - sleep 30\n"),
    ("a.cron", "# Run every @ minutes\n*/30 * * * * sync\n"),
]


@pytest.fixture(scope="module")
def explainer():
    return Explainer()


def reasons(text, name="a.sh"):
    return [stale.contradiction.reason for stale in stale_comments(opened(name, text))]


def updated(explainer, text, name="a.sh"):
    return applied(text, updates(explainer, opened(name, text), 80))


@pytest.mark.parametrize(("comment", "true", "false"), PAIRS)
def test_only_a_contradiction_is_stale_and_an_update_ends_it(explainer, comment, true, false):
    assert reasons(f"# {comment}\n{true}\n") == []
    text = f"# {comment}\n{false}\n"
    assert len(reasons(text)) == 1
    mended = updated(explainer, text)
    assert reasons(mended) == []
    assert mended.endswith(f"\n{false}\n")
    assert all(line.startswith("#") for line in mended.removesuffix(f"{false}\n").splitlines())


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_what_does_not_describe_the_code_is_left_alone(text):
    assert reasons(text) == []


@pytest.mark.parametrize(("before", "after"), UPDATED)
def test_an_update_keeps_the_authors_words(explainer, before, after):
    assert updated(explainer, before) == after


def test_only_the_wrong_sentence_gives_way(explainer):
    summary = explainer.explain_code("mv a b").summary.plain()
    text = "{\n  # Copy it. Ask Ann first.\n  # shellcheck disable=SC1\n  mv a b\n}"
    assert updated(explainer, text) == text.replace("Copy it", summary)


@pytest.mark.parametrize(("name", "text"), HOSTED)
def test_hosts(explainer, name, text):
    assert updated(explainer, text.replace("@", "5"), name) == text.replace("@", "30")
