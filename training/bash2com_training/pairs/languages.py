"""Random commands of the programs whose arguments are a language: find, sed, awk and jq."""

import random
import re

# A rule is a list of choices, in which <name> stands for another rule. Repeats add weight.
_RULES = {
    "word": ["red", "old", "tmp", "blue", "core", "x1", "y2", "z3", "main", "v9", "key", "aux"],
    "file": ["<word>.dat", '"$<word>"', "in/<word>"],
    "n": ["2", "3", "4", "5", "7", "12", "30", "45"],
    "count": ["<n>", "<n>", "<n>", "<n>", "1"],
    "find": ["find <start><depth><type><tests><action>"] * 9 + ["find <start> <prune> -prune -o<type><tests> -print"],
    "start": ["<word>/dir"] * 8 + [".", "/a/<word> /b/<word>", "-L <word>/dir"],
    "prune": ["-path ./<word>", "-name .<word>"],
    "depth": [""] * 9 + [" -maxdepth 1", " -maxdepth 1", " -mindepth 1", " -maxdepth <n>", " -mindepth 1 -maxdepth 1", " -mindepth <n>", " -xdev"],
    "type": ["", "", " -type f", " -type f", " -type f", " -type d", " -type d", " -type l"],
    "tests": ["", " <test>", " <test>", " <test>", " <test> <test>", " <test> <test>", " <test> <test> <test>"],
    "test": ["-name '*.<word>'"] * 7 + ["<age>"] * 6 + [
        "-iname '<word>*'", "! -name '<word>.*'", "-not -path '*/<word>/*'", "-path '*/<word>/*'",
        "-empty", "-empty", "-size <sign><n><unit>", "-size <sign><n><unit>", "-size 0", "-user <word>",
        "! -user <word>", "-group <word>", "-newer <file>", "-newermt '<n> days ago'", "-perm <perm>",
        "-executable", "-xtype l", "-nouser", "-regex '.*<word>'", "! -empty", "! -perm 644",
        r"\( -name '*.<word>' -o -name '<word>.*' \)",
    ],
    "age": ["-mtime <sign><count>"] * 4 + ["-mmin <sign><count>"] * 2 + ["-atime <sign><count>", "-ctime <sign><n>", "-amin <sign><n>", "-cmin <sign><n>", "-mtime 0"],
    "sign": ["+", "+", "+", "+", "-", "-", "-", ""],
    "unit": ["k", "M", "M", "G", "c"],
    "perm": ["777", "-4000", "/111", "-o+w", "/u+x", "-644"],
    "action": [""] * 5 + [" -delete"] * 4 + [" -print", " -print0", " -ls", " -print -quit", " -print -delete", " -printf '%p <word>'"]
    + [" -exec <each> {} +", r" -exec <each> {} \;", " -print0 | xargs -0 <each>"] * 2
    + [r" -exec <moves> {} out/<word> \;", " -exec <moves> -t out/<word> {} +", " | xargs <each>", " | wc -l", " -print0 | xargs -0 -r <each>"],
    "each": ["rm", "rm -f", "rm -rf", "gzip", "gzip -9", "chmod 644", "chmod 755", "chmod +x", "chmod g+s", "chown <word>", "chown <word>:grp", "grep -l <word>", "grep <word>", "wc -l", "ls -l", "cat", "touch", "sha256sum", "du -h", "rmdir", "sed -i 's/<word>/new/g'", "shellcheck"],
    "moves": ["cp", "mv"],
    "xargs": ["xargs<feed> <each>"] * 3 + ["xargs<feed> -I{} <moves> {} out/<word>", "xargs<feed> -n 1 <each>", "xargs<feed> -P <n> -n 1 <each>", "xargs<feed> -n <n> <each>"],
    "feed": ["", "", " -r", " -0", " -0 -r", r" -d '\n'"],
    "sed": ["sed <edits> <file>", "sed -i <edits> <file>", "sed -i <edits> <file>", "sed -n '<address>p' <file>", "sed -i.bak <edits> <file>", "sed -i -E <edits> <file>", "sed -E <edits> <file>", "sed -i <edits> <file> <file>"],
    "sed stage": ["sed <edits>", "sed <edits>", "sed <edits>", "sed -E <edits>", "sed -n '<address>p'", "sed -n 's/<word>=//p'"],
    "edits": ["'<edit>'"] * 8 + ["-e '<edit>'", "-e '<edit>' -e '<edit>'", "'<swap>; <swap>'"],
    "edit": ["<swap>"] * 6 + ["<address>d"] * 3 + ["/<word>/!d", "/^$/d", r"/^\s*$/d", "<address><swap>", "<place>i <word> line", "<place>a <word> line", "<place>c <word> line", "<n>q"],
    "swap": ["s/<word>/new<word>/g"] * 3 + ["s/<word>/new<word>/"] * 3 + ["s/<word>//", "s/<word>//g", "s|<word>|/p/<word>|g", "s/<word>/new/gI", "s/^/<word>/", "s/$/<word>/", r"s/\r$//", "s/[[:space:]]*$//", r"s/^\s*//", "s/<word>/new/2"],
    "place": ["1", "$", "<n>", "/<word>/", "/<word>/"],
    "address": ["<place>", "<place>", "<place>", "<n>,90", "1,<n>", "<n>,$", "/<word>/,/end/"],
    "awk": ["<awk stage> <file>"],
    "awk stage": ["awk '<rule>'", "awk '<rule>'", "awk -F<mark> '<rule>'"],
    "mark": [":", ",", r"'\t'", "=", "/"],
    "rule": ["{print <fields>}"] * 4 + ["<when> {print <fields>}"] * 4 + ["<when>"] * 3 + ["{s += <field>} END {print s}"] * 2 + ["{s += <field>} END {print s / NR}", "END {print NR}", "!seen[$0]++", "!seen[<field>]++", "<when> {print <fields>; exit}", "<when> {s += <field>} END {print s}"],
    "field": ["$1", "$<n>", "$<n>", "$NF"],
    "fields": ["<field>"] * 5 + ["$1, $<n>", "$<n>, $1, $9", "NF", "$0"],
    "when": ["<term>"] * 7 + ["<term> && <term>"],
    "term": ["/<word>/", "/<word>/", "!/<word>/", "NR > 1", "NR > 1", "NR <is> <n>", "<field> <is> <n>0", "<field> <is> <n>0", '<field> == "<word>"', '<field> != "<word>"', "<field> ~ /<word>/", "NF", "NF <is> <n>", "length > <n>0"],
    "is": [">", ">", "<", ">=", "<=", "==", "!="],
    "jq": ["<jq stage> <file>"],
    "jq stage": ["jq '<filter>'", "jq -r '<filter>'"] * 3 + ["jq -c '<filter>'", "jq -e '<filter>'", "jq -s '<filter>'", "jq -S '<filter>'"],
    "filter": ["<path>"] * 4 + [".", "<items>", "<items><path>", "<items> | <path>", "<items> | select(<path> == 3)", "<items> | select(<path> > 3) | <path>", "<function>", "<path> | <function>", "del(<path>)", '<path> = "<word>"', "<path> // empty", "map(<path>)", "map(select(<path> > 3))", "sort_by(<path>)"],
    "path": [".<word>", ".<word>.<word>"],
    "items": [".[]", ".<word>[]"],
    "function": ["length", "length", "length", "keys", "keys[]", "add", "first", "last", "max", "min", "sort", "unique", "type"],
}  # fmt: skip


def sample(rule: str, chance: random.Random) -> str:
    choice = chance.choice(_RULES[rule])
    return re.sub(r"<([a-z][a-z ]*)>", lambda found: sample(found[1], chance), choice)
