tar -czf backup.tar.gz /etc/nginx
grep -rn "TODO" src
find . -name '*.log' -mtime +7 -delete
chmod 644 config.yml
chown -R www-data:www-data /var/www
cp -r assets build/assets
mv draft.txt final.txt
rm -rf "$build_dir"
mkdir -p /opt/app/releases
ln -s /opt/app/current /srv/app
ls -lah /var/log
du -sh "$HOME/Downloads"
df -h /
head -n 20 report.csv
tail -f /var/log/syslog
sort -u names.txt
uniq -c visitors.txt
wc -l access.log
cut -d: -f1 /etc/passwd
tr a-z A-Z < lower.txt
sed -i 's/http:/https:/g' index.html
awk '{print $2}' table.txt
cat header.md body.md > page.md
diff -u old.conf new.conf
touch .initialised
stat notes.txt
basename "$archive" .tar.gz
dirname "$script"
readlink -f "$link"
date +%Y-%m-%d
sleep 30
uname -r
whoami
id -u deploy
ps aux | grep nginx
kill -9 "$pid"
gzip -9 dump.sql
gunzip events.json.gz
sha256sum release.iso
base64 -d token.txt
tee -a install.log
xargs -0 rm -f
mktemp -d
seq 1 10
nl chapter.txt
tac history.txt
paste -d, left.txt right.txt
comm -12 first.txt second.txt
split -l 1000 big.csv chunk_
install -m 755 tool /usr/local/bin
rmdir empty_folder
truncate -s 0 debug.log
dd if=disk.img of=copy.img bs=4M
git log --oneline -n 5
curl -fsSL https://example.com/data.json -o data.json
which python3
uptime -p
printenv PATH
realpath current
md5sum *.deb | sort > sums.txt
