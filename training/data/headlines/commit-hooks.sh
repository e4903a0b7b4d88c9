#!/bin/sh
#> Find the top of the working tree
#= Get the top-level directory of the repository, or else exit
top=$(git rev-parse --show-toplevel) || exit 1
#> Locate the hooks directory
#= Set `hooks_dir` to the path of `hooks` in the `.git` directory
hooks_dir=$(git rev-parse --git-path hooks)
#>> Compute the all-zero object ID
#= Get `zero` from `git hash-object`
zero=$(git hash-object --stdin </dev/null | tr '0-9a-f' '0')
#> Read the file size limit, defaulting to 1 MiB
#= Get `max_bytes` from `git config` or a fallback
max_bytes=$(git config --int hooks.maxfilesize || echo 1048576)
#> Skip everything when `SKIP_HOOKS` is set
#= Exit successfully if `$SKIP_HOOKS` is set
[ -n "$SKIP_HOOKS" ] && exit 0
#> Use colours only when stderr is a terminal
#= Set `red` and `reset`, depending on `$NO_COLOR`
#-
if [ -t 2 ] && [ -z "$NO_COLOR" ]; then
  #> Get the escape code for red
  #= Set `red` to the terminal code for text colour red
  #+ Set `red` to the terminal code for text colour red
  red=$(tput setaf 1 2>/dev/null)
  #> Get the code that resets colours
  #= Get the terminal code to reset the text style
  #+ Set `reset` to the terminal code to reset the text style
  reset=$(tput sgr0 2>/dev/null)
else
  red='' reset=''
fi

#> Print a problem in red and record the failure
#= Define `complain` to print its argument as a message to standard error
complain() {
  printf '%s%s%s\n' "$red" "$1" "$reset" >&2
  status=1
}

#> List the staged files that match the patterns
#-
staged() {
  git diff --cached --name-only --diff-filter=ACMR "$against" -- "$@"
}

#> Test whether a command is available
have() {
  command -v "$1" >/dev/null 2>&1
}

#> Create the hooks directory if needed
#= Create the hooks directory if it is missing
[ -d "$hooks_dir" ] || mkdir -p "$hooks_dir"
#> Link each hook, backing up existing ones
#-
#= In a loop, symlink `$hooks_dir/$hook` to `$top/tools/hooks/$hook` and more
for hook in pre-commit commit-msg prepare-commit-msg pre-push post-merge; do
  #> Back up a hook that is not a symlink
  #= May move `$hooks_dir/$hook` to `$hook.local`
  #-
  if [ -f "$hooks_dir/$hook" ] && [ ! -L "$hooks_dir/$hook" ]; then
    #> Rename the hook with a `.local` suffix
    #= Move `$hooks_dir/$hook` to `$hook.local` in the hooks directory
    mv "$hooks_dir/$hook" "$hooks_dir/$hook.local"
    #> Say where the old hook went
    #= Print `Moved your existing $hook hook to $hook.local`
    echo "Moved your existing $hook hook to $hook.local"
  fi
  #> Symlink the repository's hook into place
  #= Symlink `$hooks_dir/$hook` to `$top/tools/hooks/$hook`
  ln -sf "$top/tools/hooks/$hook" "$hooks_dir/$hook"
done
#> Make the hook scripts executable
chmod +x "$top"/tools/hooks/*
#> Set the commit message template
#= Set the Git setting `commit.template`
git config --local commit.template "$top/.gitmessage"
#> Have blame skip the listed revisions
#= Set `blame.ignoreRevsFile` to `.git-blame-ignore-revs` in the repository's Git configuration
git config --local blame.ignoreRevsFile .git-blame-ignore-revs
#> Remove any custom hooks path setting
#= Remove `core.hooksPath` from the repository's Git configuration
git config --local --unset core.hooksPath 2>/dev/null || true

#>> Compare against HEAD, or the empty tree at first
#= Set `against`, depending on `git rev-parse`
#-
if git rev-parse --verify HEAD >/dev/null 2>&1; then
  against=HEAD
else
  #> Use the empty tree's hash
  #= Get the Git hash of `/dev/null`, as a `tree` object
  against=$(git hash-object -t tree /dev/null)
fi
#> Skip the checks during a merge
#= Exit if `MERGE_HEAD` exists
test -f "$(git rev-parse --git-dir)/MERGE_HEAD" && exit 0
#> Get the branch name, empty when detached
#= Get the name of the current branch
branch=$(git symbolic-ref --quiet --short HEAD || true)
#> Block direct commits to protected branches
#= Print `Do not commit directly to $branch.`, depending on the branch
#-
case $branch in
  main | master | release/*)
    complain "Do not commit directly to $branch."
    ;;
esac
#> Read the configured author email
#= Set `email` to the value of `user.email` in the Git config
email=$(git config --get user.email)
#> Complain unless the email is at example.com
#= May print `Use your work address, not $email`
echo "$email" | grep -q '@example\.com$' || complain "Use your work address, not $email"
#>> Count non-ASCII bytes in added file names
#= Get `odd` from `git diff`
#-
odd=$(git diff --cached --name-only --diff-filter=A -z "$against" | LC_ALL=C tr -d '[ -~]\0' | wc -c)
#> Reject non-ASCII file names unless allowed
#= May print `File names must be plain ASCII.`
if [ "$odd" -ne 0 ] && [ "$(git config --bool hooks.allownonascii)" != true ]; then
  complain "File names must be plain ASCII."
fi
#>> Find paths that differ only by case
#= Get `clashes` from the tracked files
#-
clashes=$(git ls-files | tr '[:upper:]' '[:lower:]' | sort | uniq -d)
#> Complain about any clashing paths
#= Print `These paths clash on case-insensitive systems…` if `$clashes` is set
[ -z "$clashes" ] || complain "These paths clash on case-insensitive systems: $clashes"
#> Check the staged changes for whitespace errors
#= Run `git diff-index`, or else set `status` to `1`
git diff-index --check --cached "$against" -- || status=1
#> Reject leftover conflict markers
#-
#= May print `Unresolved conflict markers are staged.`
if git diff --cached -U0 | grep -Eq '^\+(<{7}|>{7}) '; then
  complain "Unresolved conflict markers are staged."
fi
#> Reject staged files over the size limit
#= Get the size from `git cat-file` for each file
#-
for file in $(staged); do
  #> Get the size of the staged blob
  #= Set `size` to the size of object `:$file` in bytes
  #+ Get the size of object `:$file` in bytes
  size=$(git cat-file -s ":$file")
  #> Skip files within the limit
  #= Skip this round if `$size` is at most `$max_bytes`
  [ "$size" -le "$max_bytes" ] && continue
  #> Report the file and suggest Git LFS
  #= Print `$file is $((size / 1024)) KiB…`
  complain "$file is $((size / 1024)) KiB; track it with Git LFS instead."
done
#> Scan staged changes for secrets if gitleaks is installed
#= Check if the command `gitleaks` is available
if have gitleaks; then
  gitleaks protect --staged --redact --no-banner --config "$top/.gitleaks.toml" || status=1
fi
#> Find staged `.env` and key files
#= Get `private` from `staged`
private=$(staged | grep -E '(^|/)\.env$|\.(pem|p12|key)$')
#> Make a temporary directory or exit
#= Create a temporary directory, or else exit
snapshot=$(mktemp -d -t precommit.XXXXXX) || exit 1
#> Remove the snapshot on exit or interrupt
trap 'rm -rf "$snapshot"' EXIT INT TERM
#>> Export the staged files into the snapshot
git checkout-index --all --prefix="$snapshot/"
#> List the staged Python files
#= Get `py_files` from `staged`
py_files=$(staged '*.py' '*.pyi')
#> Format and lint any staged Python files
if [ -n "$py_files" ]; then
  #> Format the Python files with Ruff
  echo "$py_files" | xargs ruff format --quiet --force-exclude
  #> Lint the Python files, noting any failure
  #= Take the items listed in the text `$py_files` and run `ruff check` (lint Python code) with `--output-format=concise` and them, or else set `status`
  echo "$py_files" | xargs ruff check --output-format=concise || status=1
  #> Restage the formatted files
  echo "$py_files" | xargs git add --
fi
#> Find staged Go files that need formatting
unformatted=$(staged '*.go' | grep -v '^vendor/' | xargs -r gofmt -l)
#> Print the `gofmt` command for each unformatted file
#= For each file, print the message `"  gofmt -w $top/$file"`
for file in $unformatted; do
  complain "  gofmt -w $top/$file"
done
#> Run ShellCheck on the staged shell scripts
staged '*.sh' | xargs -r shellcheck --severity=warning --external-sources
#> Validate each staged JSON file
#= Extract text from the staged version of `$file` for each line
staged '*.json' | while read -r file; do
  #> Report the file if its JSON is invalid
  #= Extract text from the staged version of `$file`
  git show ":$file" | jq empty 2>/dev/null || echo "$file is not valid JSON" >&2
done
#> Warn when `package.json` is staged without its lockfile
#= May print `warning: package.json changed but package-lock.json did not`
if staged package.json | grep -q . && ! staged package-lock.json | grep -q .; then
  echo "warning: package.json changed but package-lock.json did not" >&2
fi
#> Run the local hook too, if there is one
#= Run `pre-commit.local` with `$@` if `pre-commit.local` is executable
[ -x "$hooks_dir/pre-commit.local" ] && "$hooks_dir/pre-commit.local" "$@"
#> Abort the commit if any check failed
#= May print a block of text, then exit with an error
if [ "${status:-0}" -ne 0 ]; then
  #> Explain how to bypass the checks
  cat >&2 <<EOF
Commit aborted. Fix the problems above, or bypass with:
  git commit --no-verify
EOF
  exit 1
fi

#> Take the message file from the first argument
#= Take the message file from the first argument
#+ Set `msg_file` to the first argument, exiting with an error if that is unset or empty
msg_file=${1:?usage: commit-msg FILE}
#> Extract the ticket ID from the branch name
#= Pick `ticket` from the branch
#-
ticket=$(printf '%s\n' "$branch" | grep -oE '[A-Z]{2,}-[0-9]+' | head -n 1)
#> Prefix the message with the ticket if missing
if [ -n "$ticket" ] && ! grep -qF "$ticket" "$msg_file"; then
  #> Put the ticket at the start of line one
  #+ Add `"[$ticket] "` to the start of the first line in `$msg_file`, keeping a backup with the suffix `.bak`
  sed -i.bak -e "1s/^/[$ticket] /" "$msg_file"
  #> Remove sed's backup file
  rm -f "$msg_file.bak"
fi
#> Read the subject line, ignoring comments
#= Get the subject from `git stripspace`
subject=$(git stripspace --strip-comments <"$msg_file" | sed -n 1p)
#> Let merge, revert and fixup commits through
#= Exit successfully, depending on `$subject`
case $subject in
  Merge\ * | Revert\ * | fixup!* | squash!*) exit 0 ;;
esac
#> List the allowed commit types
#= Set `types` to `build|chore|ci|docs|feat|fix|perf|refactor|style|test`
types='build|chore|ci|docs|feat|fix|perf|refactor|style|test'
#> Require a Conventional Commits subject
#= May print `The subject must look like 'type(scope)…`
#-
if ! printf '%s' "$subject" | grep -Eq "^($types)(\([a-z0-9-]+\))?!?: .+"; then
  complain "The subject must look like 'type(scope): summary'."
  #> Print the allowed types
  #= Print `Allowed types: $(echo "$types" | tr '|' ' ')`
  echo "Allowed types: $(echo "$types" | tr '|' ' ')" >&2
fi
#> Limit the subject to 72 characters
#= May print `The subject is ${#subject} characters long (limit 72).`
[ ${#subject} -le 72 ] || complain "The subject is ${#subject} characters long (limit 72)."
#> Require a blank second line
#= May print `Leave a blank line after the subject.`
[ -z "$(sed -n 2p "$msg_file")" ] || complain "Leave a blank line after the subject."
#>> Get the author's name and email without the timestamp
#= Get the author from Git's value for `GIT_AUTHOR_IDENT`
#-
author=$(git var GIT_AUTHOR_IDENT | sed -n 's/^\(.*>\).*$/\1/p')
#> Add a `Signed-off-by` trailer to the message
git interpret-trailers --in-place --if-exists doNothing --trailer "Signed-off-by: $author" "$msg_file"
#> List the misspelled words in the message
typos=$(grep -v '^#' "$msg_file" | aspell list --lang=en | sort -u)

#> Check every ref that is being pushed
#= For each line, may set `range`, `wip` and `unsigned`
#-
while read -r local_ref local_sha remote_ref remote_sha; do
  #>> Skip branch deletions
  #= Skip this round if `$local_sha` is `$zero`
  [ "$local_sha" = "$zero" ] && continue
  #> Choose the range of commits to check
  #= Set `range`, depending on `$remote_sha` and `$zero`
  #-
  if [ "$remote_sha" = "$zero" ]; then
    #> Check everything since the fork from `origin/main`
    #= Set the range to `$(git merge-base origin/main "$local_sha")..$local_sha`
    range="$(git merge-base origin/main "$local_sha")..$local_sha"
  else
    range="$remote_sha..$local_sha"
  fi
  #> Find the first work-in-progress commit
  wip=$(git rev-list -n 1 -i --grep '^wip' --grep '^fixup!' "$range")
  #> Refuse to push unfinished commits
  #= Exit with an error if `$wip` is set
  #-
  if [ -n "$wip" ]; then
    echo "Found an unfinished commit $wip in $local_ref, not pushing" >&2
    exit 1
  fi
  #>> Reject force pushes to `main`
  #+ Exit if `$remote_ref` is `refs/heads/main` and `$remote_sha` is not an ancestor of `$local_sha`
  #= Exit if `$remote_ref` is `refs/heads/main` and `$remote_sha` is not an ancestor of `$local_sha`
  if [ "$remote_ref" = refs/heads/main ] && ! git merge-base --is-ancestor "$remote_sha" "$local_sha"; then
    echo "Refusing to rewrite the history of main" >&2
    exit 1
  fi
  #>> Count commits without a good signature
  #= Get `unsigned` from the commits of `$range`
  #-
  unsigned=$(git log --format='%G?' "$range" | grep -cv '^[GU]$')
done
#> Run the Git LFS pre-push hook if installed
#= Run `git lfs pre-push` if the command `git-lfs` is available
have git-lfs && git lfs pre-push "$@"
#> Clear Git's repository environment variables
#= Unset `GIT_DIR`, `GIT_WORK_TREE` and `GIT_INDEX_FILE`
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
#> Run the quick tests with a two-minute limit
#= Run the `make` target `test-quick` in `$top`, with a time limit of 120 seconds, writing the output and errors to `test.log`; on failure, set `status` to `1`
timeout 120 make -s -C "$top" test-quick >"$snapshot/test.log" 2>&1 || status=1
#> Show the end of the test log on failure
#= Print the last 40 lines of `test.log` if `$status` is `1`
[ "$status" = 1 ] && tail -n 40 "$snapshot/test.log" >&2

#> List the files changed by the merge
changed=$(git diff-tree -r --name-only --no-commit-id ORIG_HEAD HEAD)
#> Run a command if a given file changed
on_change() {
  #> Return unless a changed path matches
  #= Return successfully unless a line matches `$1` in the text `$changed`
  echo "$changed" | grep -q "$1" || return 0
  shift
  #> Run the command from the repository root
  #= Change to `$top` and run the arguments as a command
  (cd "$top" && "$@")
}
#> Reinstall npm packages if the lockfile changed
on_change '^package-lock\.json$' npm ci --no-audit --prefer-offline
#> Update submodules if `.gitmodules` changed
on_change '^\.gitmodules$' git submodule update --init --recursive
#> Point out new database migrations
echo "$changed" | grep -q '^db/migrate/' && echo "New migrations: run 'make migrate'"
#> Delete compiled Python files
find "$top" -name '*.pyc' -not -path '*/.git/*' -delete
#> Rebuild the tags file in the background
#= In the background, pass the tracked files through `ctags`
git ls-files | ctags --tag-relative -L - -f "$top/.git/tags" >/dev/null 2>&1 &

#> Read the pushed revisions and ref from stdin
#= Read `oldrev`, `newrev` and `refname`
read -r oldrev newrev refname
#> Get the repository name without `.git`
#= Get the base name of `$PWD` without the `.git` suffix
repo=$(basename "$PWD" .git)
#> Strip `refs/heads/` from the ref name
#= Set `short` to `$refname` without the prefix `refs/heads/`
short=${refname#refs/heads/}
#> Read the mailing list from the Git config
#= Set `recipients` to the value of `hooks.mailinglist` in the Git config
recipients=$(git config hooks.mailinglist)
#> Mail the new commits to the list
git log --stat --reverse "$oldrev..$newrev" | mail -s "[$repo] $short updated" "$recipients"
#> Deploy the site when `production` is pushed
#-
if [ "$short" = production ]; then
  #> Force-check out `production` into the web root
  #= Check out `production`, discarding local changes
  GIT_WORK_TREE="/srv/www/$repo" git checkout -f production
  #> Delete untracked files except uploads from the web root
  GIT_WORK_TREE="/srv/www/$repo" git clean -fd -e uploads/
  #> Reload nginx
  #= Reload the service `nginx.service`
  sudo -n systemctl reload nginx.service
fi
#> Mirror the repository to the backup remote
nohup git push --mirror --quiet backup >>"/var/log/git/$repo-mirror.log" 2>&1 &
#> Record the push in the audit log
printf '%s %s %s %s\n' "$(date -u +%FT%TZ)" "${GL_USER:-$USER}" "$refname" "$newrev" >>/var/log/git/pushes.log
#> Hand over to `git update-server-info`
exec git update-server-info
