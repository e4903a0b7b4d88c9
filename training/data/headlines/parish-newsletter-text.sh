#!/bin/sh
#> Default the newsletter's home to `~/newsletter`
top=${NEWSHOME-$HOME/newsletter}
#> Take the issue from the argument, defaulting to this month
issue=${1-`date +%Y-%m`}
#> Set the issue's directory of submitted articles
in=$top/issues/$issue/submitted
#> Set the issue's output directory
out=$top/issues/$issue/final
#> Point at the subscriber list
subs=$top/lists/subscribers.txt
#> Point at the local dictionary
okwords=$top/lib/local-words
#> Name the temporary files after this process
t=/tmp/news$$
#> Store a tab character
TAB=`printf '\t'`
#> Split the issue into its year and month
year=`echo $issue | cut -d- -f1` month=`echo $issue | cut -d- -f2`
#> Limit articles to 900 words by default
maxwords=${MAXWORDS-900}
#> Delete the temporary files and exit when interrupted
trap 'rm -f $t.*; exit 1' 1 2 15

#> Print a complaint and mark the run as failed
gripe() {
	echo "`basename $0`: $*" 1>&2
	status=1
}

#>> Print a header's value from an article
field() {
	sed -n -e '/^$/q' -e "s/^$1: *//p" "$2"
}

#>> Print an article without its header
body() {
	sed '1,/^$/d' "$1"
}

#>> Print the input one lowercase word per line
words() {
	tr -cs "A-Za-z'" '\012' | tr A-Z a-z
}

#> Stop if nothing has been submitted for the issue
if test ! -d $in
then
	#> Say that there is no such issue
	echo "There is no issue $issue yet: $in does not exist." 1>&2
	#> List the five latest issues
	ls $top/issues | tail -5 | sed 's/^/	/' 1>&2
	exit 2
fi
#> Create the output directory if needed
test -d $out || mkdir $out
#> Delete the previous text, PostScript and HTML output
rm -f $out/*.txt $out/*.ps $out/*.html
#> Enter the directory of submissions, or exit
cd $in || exit

#> Convert each submission to plain text
for f in *
do
	#> Get the file name without its extension
	b=`echo "$f" | sed 's/\.[^.]*$//'`
	#> Pick a converter by the file's extension
	case "$f" in
	*.doc)
		#> Extract the text of the Word document
		antiword -w 0 "$f" >$t.raw ;;
	*.docx|*.odt)
		#> Convert the document to unwrapped plain text
		pandoc --to=plain --wrap=none -o $t.raw "$f" ;;
	*.htm|*.html)
		#> Render the web page as text
		lynx -dump -nolist -width=1000 "$f" >$t.raw ;;
	*.txt)
		#> Strip carriage returns and Ctrl-Z characters
		tr -d '\015\032' <"$f" >$t.raw ;;
	*)
		#> Complain about the unknown format and skip the file
		gripe "do not know how to read $f, leaving it out"; continue ;;
	esac
	#>> Expand tabs and squeeze extra spaces and blank lines
	expand $t.raw | sed -e 's/  */ /g' -e 's/ $//' | cat -s >$t.tidy
	#> Apply the house style and save the article
	sed -f $top/lib/house-style.sed $t.tidy >"$out/$b.txt"
done

#> Move to the output directory
cd $out
#> Start with an empty list of contents
cp /dev/null $t.toc
#> Check each article and add it to the contents
for a in *.txt
do
	#> Read the article's title
	title=`field Title $a`
	#> Read the article's page order
	order=`field Order $a`
	#> Complain if the article has no title
	test "$title" || gripe "$a has no Title: line at the top"
	#> Count the words in the article's body
	n=`body $a | wc -w`
	#> Complain about articles over the word limit
	if [ $n -gt $maxwords ]
	then
		#> Say how many words too long the article is
		gripe "$a is `expr $n - $maxwords` words over the limit of $maxwords"
	fi
	#>> Report words that are repeated back to back
	body $a | words | uniq -d | sed "s/.*/$a: doubled word: &/"
	#> Show any leftover editing marks
	egrep -n 'XXX|TODO|\?\?\?' $a /dev/null
	#> Add the article to the contents list
	echo "${order:-99}$TAB$a$TAB$title" >>$t.toc
done
#> Sort the contents by page order
sort -n -o $t.toc $t.toc
#> List the article files in order
articles=`cut -f2 $t.toc`

#>> List misspellings that are not in the local dictionary
cat $articles | spell -b | sort -u | comm -23 - $okwords >$t.spell
#> Show any possible misspellings
if test -s $t.spell
then
	#> Say how many words are doubtful
	echo "These `wc -l <$t.spell` words may be misspelt:"
	#> Print the words in four columns
	pr -4 -t -w76 $t.spell
fi
#> Show the ten most used words, ignoring stop words
cat $articles | words | fgrep -vx -f $top/lib/stop-words | sort | uniq -c | sort -nr | sed 10q

#> Get the month's name from its calendar
monthname=`cal $month $year | sed 1q | awk '{print $1}'`
#> Pick out the month's events in date order
grep "^$issue-" $top/lists/events.txt | sort >$t.events
#>> Show events that share a date and place
awk -F'|' 'seen[$1 FS $3]++ { print "double booking: " $0 }' $t.events
#> Count the volunteers on the rota
nvol=`grep -c . $top/lists/rota.txt`
#>> Move the first volunteer to the end of the rota
(sed 1d $top/lists/rota.txt; sed 1q $top/lists/rota.txt) >$t.rota
#> Pair the events with the volunteers
paste -d'|' $t.events $t.rota | grep -v '^|' >$t.diary

#> Assemble the newsletter's `troff` source
{
	#> Fill in the masthead's month and year
	m4 -DMONTH="$monthname" -DYEAR=$year $top/lib/masthead.m4
	#> Add each article under its heading
	for a in $articles
	do
		#> Start a section with the article's title
		printf '.SH\n%s\n.PP\n' "`field Title $a`"
		#>> Escape leading dots and mark the paragraph breaks
		body $a | sed -e 's/^\./\\\&./' -e 's/^$/.PP/'
	done
	#> Add the diary as a table
	cat $top/lib/table-head.ms $t.diary; echo .TE
} >$t.ms
#> Typeset the newsletter as PostScript
tbl $t.ms | groff -k -ms -Tps -dpaper=a5 >news.ps || gripe "typesetting failed"
#> Read the page count from the PostScript
pages=`awk '/^%%Pages:/ { n = $2 } END { print n }' news.ps`
#>> Warn unless the page count is a multiple of four
test `expr $pages % 4` = 0 || echo "Note: $pages pages will leave blanks in the folded booklet."
#> Arrange the pages as an A4 booklet
psbook -q news.ps | psnup -q -2 -pa4 -Pa5 >booklet.ps
#> Convert the newsletter to PDF
ps2pdf news.ps newsletter-$issue.pdf
#> Make a plain-text edition
tbl $t.ms | nroff -ms | col -bx | uniq >plain.out

#> Write the web page of contents
(
	#> Print the page heading
	echo "<h1>Newsletter for $monthname $year</h1><ol>"
	#> Turn each title into a list item
	cut -f3 $t.toc | sed -e 's/&/\&amp;/g' -e 's,.*,<li>&</li>,'
	#> Close the list and link to the PDF
	echo "</ol><a href=\"newsletter-$issue.pdf\">Download the whole issue</a>"
) >index.html
#> Update the index of titles across all issues
awk -F"$TAB" '{ print $3 " (" issue ")" }' issue=$issue $t.toc | sort -f -u -o $top/lists/titles - $top/lists/titles

#> Check out the subscriber list for editing
co -q -l $subs
#> Add the new subscribers, if any
if [ -s $top/lists/joiners ]
then
	#> Append the joiners to the subscriber list
	cat $top/lists/joiners >>$subs
	#> Empty the joiners file
	>$top/lists/joiners
fi
#> Drop the leavers and duplicate entries
fgrep -v -i -f $top/lists/leavers $subs | sort -t: -u -k1,1 >$t.subs
#> Replace the subscriber list if the result is not empty
test -s $t.subs && cp $t.subs $subs
#> Check in the updated subscriber list
ci -q -u -m"changes for the $issue issue" $subs
#> Collect the addresses of the email subscribers
awk -F: '$2 == "email" { print $3 }' $subs >$t.email
#>> Show email addresses that look malformed
grep -v '^[^@ ]*@[^@ ]*\.[A-Za-z]*$' $t.email | sed 's/^/odd address: /'
#>> Format the postal subscribers as address labels
awk -F: '$2 == "post" { gsub(/, */, "\n", $3); printf "%s\n%s\n\n", $1, $3 }' $subs >labels.out
#> Count the postal subscribers
npost=`grep -c ':post:' $subs`
#> Print 25 copies more than there are postal subscribers
copies=`expr $npost + 25`
#> Work out the cost of postage
postage=`echo "2 k $npost ${STAMP-0.85} * p" | dc`
#> List the subscribers who have not paid
cut -d: -f1 $subs | join -t: -v1 - $top/lists/paid-$year >unpaid.out

#> Stop before sending if there were complaints
if [ "${status-0}" -ne 0 ]
then
	#> Ask the user to fix the problems first
	echo "Please put right the problems above; nothing has been printed or sent." 1>&2
	#> Delete the temporary files
	rm -f $t.*
	exit $status
fi
#> Summarize the issue's pages, copies and postage
echo "$monthname $year: $pages pages, $copies copies, postage $postage, $nvol people on the rota."
#> Ask whether to print and send the issue
printf 'Print and send it now? '
read yn
#> Print, mail and publish the issue if confirmed
case $yn in
[Yy]*)
	#> Print the booklets double-sided
	lpr -Phall -#$copies -o sides=two-sided-short-edge booklet.ps
	#> Print the address labels in three columns
	pr -3 -t -l60 labels.out | lpr -Plabels
	#> Split the email addresses into batches of 40
	split -l 40 $t.email $t.batch.
	#> Mail the newsletter to each batch
	for batch in $t.batch.*
	do
		#> Send the text edition with the encoded PDF
		(cat plain.out; uuencode newsletter-$issue.pdf newsletter.pdf) | mailx -s "Newsletter for $monthname" -b "`paste -s -d, $batch`" editor@example.com
		#> Wait a minute between batches
		sleep 60
	done
	#> Upload the web page and PDF by FTP
	ftp -i www.example.com <<-!
	cd public_html/newsletter
	binary
	mput index.html newsletter-$issue.pdf
	bye
	!
	#> Save the rotated rota
	cp $t.rota $top/lists/rota.txt
	#> Make the finished issue read-only
	chmod a-w $out/*
	#> Schedule a reminder for the next deadline
	echo "mailx -s 'Copy deadline is near' contributors@example.com <$top/lib/reminder" | at now + 21 days
	#> Archive the issue's directory
	(cd $top/issues && tar cf - $issue | compress >$top/archive/$issue.tar.Z)
	;;
*)
	#> Say where the proofs are
	echo "Nothing was sent. The proofs are in $out."
	;;
esac
#> Delete the temporary files
rm -f $t.*
exit 0
