#!/bin/sh
#> Take the partner code from the first argument
#+ Set `PARTNER` to the first argument, exiting with an error if that is unset or empty
PARTNER=${1:?"partner code required"}
#> Set the default root for file transfers
#= Default `XFER_HOME` to `/u01/app/xfer`
XFER_HOME=${XFER_HOME:-/u01/app/xfer}
#> Set the partner's inbound directory
#= Set `INDIR` to `${XFER_HOME}/partners/${PARTNER}/inbound`
INDIR=${XFER_HOME}/partners/${PARTNER}/inbound
#> Set the partner's directory for rejected files
#= Set `REJDIR` to `${XFER_HOME}/partners/${PARTNER}/rejected`
REJDIR=${XFER_HOME}/partners/${PARTNER}/rejected
#> Get the run date in compact form
#= Set `RUNDATE` to today's date as YYYYMMDD
RUNDATE=`date '+%Y%m%d'`
#> Archive under the partner and the run's month
#= Set `ARCDIR`
ARCDIR=${XFER_HOME}/archive/${PARTNER}/`echo ${RUNDATE} | cut -c1-6`
#> Name the log after the partner, date and process
LOGF=${XFER_HOME}/log/${PARTNER}_${RUNDATE}_$$.log
#>> Look up the Oracle home for this SID in `oratab`
#= Extract `ORACLE_HOME` from `/etc/oratab`
#-
ORACLE_HOME=`grep "^${ORACLE_SID}:" /etc/oratab | cut -d: -f2`
#> Add Oracle's libraries to the library path
#= Add `${ORACLE_HOME}/lib` to the front of `LD_LIBRARY_PATH`
LD_LIBRARY_PATH=${ORACLE_HOME}/lib:${LD_LIBRARY_PATH}
#> Export the Oracle environment
export ORACLE_HOME LD_LIBRARY_PATH
#> Look up the partner's row in the partner table
#= Get `CFGLINE` from `partners.tab`
#-
CFGLINE=`grep "^${PARTNER}|" ${XFER_HOME}/etc/partners.tab`
#> Take the remote login from the second field
#= Extract `REMOTE` from the text `${CFGLINE}`
REMOTE=`echo "${CFGLINE}" | awk -F'|' '{print $2}'`
#> Take the contact address from the third field
#= Extract `CONTACT` from the text `${CFGLINE}`
CONTACT=`echo "${CFGLINE}" | awk -F'|' '{print $3}'`

#> Write a timestamped line to the screen and the log
f_log()
{
    echo "`date '+%d/%m/%Y %H:%M:%S'` : $1" | tee -a ${LOGF}
}

#>> Mail the log and exit if the status is nonzero
f_chkrc()
{
    #-
    if [ $1 -ne 0 ]
    then
        #> Log the failed step and its return code
        #= Print `ERROR - step '$2' ended with return code $1…`
        f_log "ERROR - step '$2' ended with return code $1. Job abandoned."
        #> Mail the log to batch support
        #= Send an email to `batch-support@example.com`
        mailx -s "File drop for ${PARTNER} failed on `hostname`" batch-support@example.com < ${LOGF}
        exit $1
    fi
}

#> Reject a file and tell the partner why
#= Define `f_reject` to move `$1` to `${REJDIR}/$1.${RUNDATE}` and send an email to `$CONTACT`
f_reject()
{
    #> Log the rejection and its reason
    #= Print the message `REJECTED $1 - $2`
    f_log "REJECTED $1 - $2"
    #> Move the file to the rejected directory
    #= Move `$1` to `${REJDIR}/$1.${RUNDATE}`
    mv -f $1 ${REJDIR}/$1.${RUNDATE}
    #> Mail the reason to the partner's contact
    echo "The file $1 could not be processed: $2" | mailx -s "File rejected" ${CONTACT}
}

#> Stop if the partner is not configured
#= Exit with an error if `$CFGLINE` is empty
#-
if [ -z "${CFGLINE}" ]
then
    #> Say that the partner is unknown
    #= Print `Partner ${PARTNER} is not defined…`
    echo "Partner ${PARTNER} is not defined in ${XFER_HOME}/etc/partners.tab"
    exit 8
fi
#> Do nothing on a listed holiday
#= Exit if a line matches `^${RUNDATE}` in `holidays.dat`
#-
if grep "^${RUNDATE}" ${XFER_HOME}/etc/holidays.dat > /dev/null 2>&1
then
    #> Log that today is a holiday
    #= Print `Today is a bank holiday, no files are expected…`
    f_log "Today is a bank holiday, no files are expected from ${PARTNER}."
    exit 0
fi
#>> Create the lock file atomically, or exit
#= If the lock file `.lock` already exists or cannot be created, print `Already running.`, then exit with status 4
( set -C; echo $$ > ${INDIR}/.lock ) 2> /dev/null || { f_log "Already running."; exit 4; }
#> Remove the lock and batch files on exit
trap "rm -f ${INDIR}/.lock /tmp/sftp_$$.bat" 0
#> Enter the inbound directory
cd ${INDIR}
#> Abort if the directory could not be entered
#= Call `f_chkrc` with `change to inbound directory`
f_chkrc $? "change to inbound directory"

#> Write the SFTP commands that fetch the encrypted files
cat > /tmp/sftp_$$.bat << EOT
cd outgoing
get -p *.dat.pgp
EOT
#> Download the partner's files over SFTP
sftp -b /tmp/sftp_$$.bat -oIdentityFile=${XFER_HOME}/keys/${PARTNER}.key ${REMOTE} >> ${LOGF} 2>&1
#> Abort if the download failed
#= Call `f_chkrc` with `download from ${REMOTE}`
f_chkrc $? "download from ${REMOTE}"
#> Log how many files were received
#= Print ``Received `ls *.pgp 2> /dev/null | wc -l` file(s)…``
f_log "Received `ls *.pgp 2> /dev/null | wc -l` file(s) from ${REMOTE}."

#> Decrypt, validate and load each received file
#= Loop over the paths that match `*.dat.pgp`, with each in `PGPFILE`; may delete files
for PGPFILE in *.dat.pgp
do
    #> Get the data file's name without `.pgp`
    #= Get the base name of `${PGPFILE}` without the `.pgp` suffix
    DATFILE=`basename ${PGPFILE} .pgp`
    #> Compute the file's checksum and size
    #= Get `CKSUM` from the CRC checksum and size of `${PGPFILE}`
    CKSUM=`cksum < ${PGPFILE} | tr ' ' '_'`
    #> Reject files that have been loaded before
    #= Check if there is a line equal to `${CKSUM}` in `loaded.sums`
    #-
    if fgrep -x "${CKSUM}" ${XFER_HOME}/etc/loaded.sums > /dev/null
    then
        f_reject ${PGPFILE} "it is identical to a file that was already loaded"
        continue
    fi
    #> Decrypt the file, or reject and skip it
    #= Decrypt `${PGPFILE}` into `${DATFILE}`, or else call `f_reject`
    gpg --batch --yes --passphrase-file ${XFER_HOME}/keys/pass -o ${DATFILE} -d ${PGPFILE} || { f_reject ${PGPFILE} "cannot decrypt"; continue; }
    #>> Read the record count from the trailer line
    #= Get `EXPECTED` from `${DATFILE}`
    #-
    EXPECTED=`tail -1 ${DATFILE} | cut -c4-12 | sed 's/^0*//'`
    #> Count the detail records
    #= Get the number of lines in `${DATFILE}` that start with `DTL`
    ACTUAL=`grep -c '^DTL' ${DATFILE}`
    #> Reject the file if the counts differ
    #= Call `f_reject` unless `${EXPECTED:-0}` equals `${ACTUAL}`
    if [ "${EXPECTED:-0}" -ne "${ACTUAL}" ]
    then
        #> Reject the file, giving both counts
        #= Call `f_reject` with `the trailer says ${EXPECTED} records but…`
        f_reject ${DATFILE} "the trailer says ${EXPECTED} records but ${ACTUAL} were found"
        continue
    fi
    #>> Cut the fixed-width records into pipe-separated fields
    #= Write `${DATFILE}.psv` with text from `${DATFILE}`
    #-
    sed -e '1d' -e '$d' ${DATFILE} | awk '{ print substr($0,4,10) "|" substr($0,14,8) "|" substr($0,22,12)/100 }' > ${DATFILE}.psv
    #> Load the records into the database
    #= Run `sqlldr`
    ${ORACLE_HOME}/bin/sqlldr /@${ORACLE_SID} control=${XFER_HOME}/ctl/remit.ctl data=${DATFILE}.psv errors=0 silent=all
    #> Abort if the load failed
    #= Call `f_chkrc` with `load of ${DATFILE}`
    f_chkrc $? "load of ${DATFILE}"
    #> Remember the file's checksum
    #= Append `${CKSUM}` to `loaded.sums`
    echo ${CKSUM} >> ${XFER_HOME}/etc/loaded.sums
    #> Move the encrypted file to the archive
    #= Create directory `${ARCDIR}` and move `${PGPFILE}` into `${ARCDIR}/`
    mkdir -p ${ARCDIR} && mv ${PGPFILE} ${ARCDIR}/
    #> Delete the decrypted data files
    rm -f ${DATFILE} ${DATFILE}.psv
done

#> Run the posting script for the partner
#= Run `sqlplus` with `@${XFER_HOME}/sql/post_remittances.sql`, appending to `${LOGF}`
${ORACLE_HOME}/bin/sqlplus -s /@${ORACLE_SID} @${XFER_HOME}/sql/post_remittances.sql ${PARTNER} >> ${LOGF}
#> Count the Oracle errors in the log
#= Count certain lines from `${LOGF}` into `ORAERRS`
#-
ORAERRS=`egrep -c '^(ORA|SP2)-[0-9]+' ${LOGF}`
#> Abort if there were any Oracle errors
#= Call `f_chkrc` with `posting of remittances`
f_chkrc ${ORAERRS} "posting of remittances"

#> Set the partner's outbound directory
#= Set the output directory
OUTDIR=${XFER_HOME}/partners/${PARTNER}/outbound/${RUNDATE}_`date '+%H%M%S'`
#> Read the last sequence number, defaulting to 0
#= Get `LASTSEQ` from `cat` or a fallback
LASTSEQ=`cat ${XFER_HOME}/partners/${PARTNER}/sequence.dat 2> /dev/null || echo 0`
#>> Work out the next four-digit sequence number, wrapping around
#= Extract `NEXTSEQ` from `expr`
#-
NEXTSEQ=`expr \( ${LASTSEQ} + 1 \) % 10000 | awk '{ printf "%04d", $1 }'`
#> Name the acknowledgement after the partner, date and sequence
#= Set `ACKFILE`
#-
ACKFILE=${OUTDIR}/ACK_`echo ${PARTNER} | tr '[a-z]' '[A-Z]'`_${RUNDATE}_${NEXTSEQ}.txt
#> Create the outbound directory, writable by its group
#= Create directory `${OUTDIR}` and more
mkdir -p ${OUTDIR} && chgrp xferops ${OUTDIR} && chmod 2770 ${OUTDIR}
#> Log that the acknowledgement is being built
#= Print `Building acknowledgement number ${NEXTSEQ} for ${PARTNER}…`
f_log "Building acknowledgement number ${NEXTSEQ} for ${PARTNER} in ${OUTDIR}."
#> Extract today's remittances from the database
#= Run `sqlplus`, with input from the here-document, saving to `extract.lst`
${ORACLE_HOME}/bin/sqlplus -s /@${ORACLE_SID} > ${OUTDIR}/extract.lst << EOT
whenever sqlerror exit 12
set pagesize 0 feedback off
select account_no || '|' || amount || '|' || status from remittances
where partner = '${PARTNER}' and load_date = trunc(sysdate);
EOT
#> Abort if the extract failed
#= Call `f_chkrc` with `extract of today's remittances…`
f_chkrc $? "extract of today's remittances for the acknowledgement"
#>> Drop blank lines and trailing spaces, then sort by account
#= Take `${OUTDIR}/extract.lst`, leaving out the lines that match `^ *$` and removing the spaces at the end of each line, then sort the lines by field 1, with fields separated by `|`, saving to `extract.srt`
sed -e '/^ *$/d' -e 's/ *$//' ${OUTDIR}/extract.lst | sort -t'|' -k1,1 > ${OUTDIR}/extract.srt
#> Add up the amounts to two decimal places
#= Extract `TOTAMT` from `extract.srt`
#-
TOTAMT=`awk -F'|' '{ t += $2 } END { printf "%.2f", t }' ${OUTDIR}/extract.srt`
#> Count the unmatched records
#= Count certain lines from `${OUTDIR}/extract.srt` into `UNMATCHED`
#-
UNMATCHED=`cut -d'|' -f3 ${OUTDIR}/extract.srt | grep -c '^UNMATCHED$'`
#>> List the accounts that appear more than once
#= Get `DUPACCTS` from `extract.srt`
DUPACCTS=`cut -d'|' -f1 ${OUTDIR}/extract.srt | uniq -d | tr '\n' ' '`
#> Log a warning if any account is repeated
#= Print `WARNING - more than one payment…` if `$DUPACCTS` is set
[ -n "${DUPACCTS}" ] && f_log "WARNING - more than one payment today for accounts: ${DUPACCTS}"
#> Write the acknowledgement's header record
#= Write `${ACKFILE}`
printf 'HDR%-10s%8s%4s\n' "${PARTNER}" "${RUNDATE}" "${NEXTSEQ}" > ${ACKFILE}
#> Append a fixed-width detail record for each remittance
#-
awk -F'|' '{ printf "DTL%-10s%012.0f%-10s\n", $1, $2 * 100, $3 }' ${OUTDIR}/extract.srt >> ${ACKFILE}
#> Append the trailer with the record count and total
printf 'TRL%09d%15s\n' `wc -l < ${OUTDIR}/extract.srt` ${TOTAMT} >> ${ACKFILE}

#> Convert the acknowledgement to the partner's format
#= May write `${ACKFILE}.tmp` and move `${ACKFILE}.tmp` to `${ACKFILE}`
case `echo "${CFGLINE}" | awk -F'|' '{print $4}'` in
    EBCDIC)
        #>> Convert the file to 80-byte EBCDIC records
        #= Copy `${ACKFILE}` to `${ACKFILE}.tmp`, with the conversion `ebcdic` and more
        dd if=${ACKFILE} of=${ACKFILE}.tmp cbs=80 conv=ebcdic 2>> ${LOGF} && mv ${ACKFILE}.tmp ${ACKFILE}
        ;;
    DOS)
        #>> End each line with a carriage return and newline
        #= Write `${ACKFILE}.tmp` and move `${ACKFILE}.tmp` to `${ACKFILE}`
        #-
        awk '{ printf "%s\r\n", $0 }' ${ACKFILE} > ${ACKFILE}.tmp && mv ${ACKFILE}.tmp ${ACKFILE}
        ;;
    *)
        #> Log that no conversion is needed
        #= Print `No character set conversion is configured for ${PARTNER}.`
        f_log "No character set conversion is configured for ${PARTNER}."
        ;;
esac
#>> Read the expiry time of the partner's public key
#= Extract `KEYEXP` from `gpg`
#-
KEYEXP=`gpg --with-colons --list-keys ${CONTACT} | awk -F: '$1 == "pub" { print $7; exit }'`
#> Remind the partner if their key expires within 30 days
if [ -n "${KEYEXP}" ] && [ "${KEYEXP}" -lt `perl -e 'print time + 30 * 86400'` ]
then
    #> Mail the key expiry reminder to the partner
    #-
    sed "s/%PARTNER%/${PARTNER}/g" ${XFER_HOME}/etc/key_expiry.txt | mailx -s "Your key expires soon" ${CONTACT}
fi
#> Sign the acknowledgement and encrypt it for the partner
gpg --batch --passphrase-file ${XFER_HOME}/keys/pass -r ${CONTACT} -o ${ACKFILE}.pgp --sign --encrypt ${ACKFILE}
#> Abort if the encryption failed
#= Call `f_chkrc` with ``encryption of `basename ${ACKFILE}` for ${CONTACT}``
f_chkrc $? "encryption of `basename ${ACKFILE}` for ${CONTACT}"
#>> Write SFTP commands that upload, then rename the file
printf 'put %s incoming/ack.part\nrename incoming/ack.part incoming/%s\n' ${ACKFILE}.pgp `basename ${ACKFILE}.pgp` > /tmp/sftp_$$.bat
TRY=1
#> Try the upload up to three times
until sftp -b /tmp/sftp_$$.bat -oIdentityFile=${XFER_HOME}/keys/${PARTNER}.key ${REMOTE} >> ${LOGF} 2>&1
do
    #> Abort after the third failure
    #= May call `f_chkrc` with `upload of the acknowledgement to ${REMOTE}`
    [ ${TRY} -ge 3 ] && f_chkrc 16 "upload of the acknowledgement to ${REMOTE}"
    #> Log that the upload will be retried
    #= Print `Upload attempt ${TRY} to ${REMOTE} failed, trying again…`
    f_log "Upload attempt ${TRY} to ${REMOTE} failed, trying again in five minutes."
    #> Count the attempt and wait five minutes
    #-
    TRY=`expr ${TRY} + 1`; sleep 300
done
#> Save the sequence number for the next run
#= Write `${NEXTSEQ}` to `sequence.dat`
echo ${NEXTSEQ} > ${XFER_HOME}/partners/${PARTNER}/sequence.dat
#> Send any unmatched payments to the accounts team
if [ ${UNMATCHED} -gt 0 ]
then
    #> Write the unmatched records as CSV
    #= Write `unmatched.csv` with text from `${OUTDIR}/extract.srt`
    grep '|UNMATCHED$' ${OUTDIR}/extract.srt | tr '|' ',' > ${OUTDIR}/unmatched.csv
    #> Mail the encoded CSV to the accounts team
    #= Email the input to `accounts@example.com`, with input from `uuencode`
    uuencode ${OUTDIR}/unmatched.csv unmatched.csv | mailx -s "${UNMATCHED} unmatched payments from ${PARTNER}" accounts@example.com
fi
#> Add the run's totals to the control file
#= Append to `control_totals.dat`
echo "${RUNDATE}|${PARTNER}|${NEXTSEQ}|${TOTAMT}|${UNMATCHED}" >> ${XFER_HOME}/log/control_totals.dat
#> Archive the encrypted acknowledgement, then delete the outbound directory
#= Copy `${ACKFILE}.pgp` into `${ARCDIR}/`; on success, delete `${OUTDIR}`
mkdir -p ${ARCDIR} && cp -p ${ACKFILE}.pgp ${ARCDIR}/ && rm -rf ${OUTDIR}
#> Count the rejected files older than a week
#= Get `OLDREJ` from old files under `${REJDIR}`
OLDREJ=`find ${REJDIR} -type f -mtime +7 -print | wc -l | sed 's/ //g'`
#> Log a warning if old rejected files remain
#= Print a warning unless `$OLDREJ` equals 0
[ ${OLDREJ} -eq 0 ] || f_log "WARNING - ${OLDREJ} rejected file(s) have been waiting for over a week."
#> Get the archive filesystem's usage percentage
#= Get `PCTUSED` from `df`
#-
PCTUSED=`df -kP ${XFER_HOME}/archive | sed -n '2p' | awk '{print $5}' | tr -d '%'`
#> Delete year-old archived files when the disk is over 85% full
#= Delete old `.pgp` files under `${XFER_HOME}/archive/${PARTNER}` if `$PCTUSED` is greater than 85
#+ Delete old `.pgp` files under `${XFER_HOME}/archive/${PARTNER}` if `$PCTUSED` is greater than 85
if [ ${PCTUSED} -gt 85 ]
then
    #> Delete the partner's archived files older than a year
    #= Delete old `.pgp` files under `${XFER_HOME}/archive/${PARTNER}`
    find ${XFER_HOME}/archive/${PARTNER} -type f -name '*.pgp' -mtime +365 -print | xargs rm -f
fi
#> Signal completion with a flag file
#= Create `${PARTNER}_${RUNDATE}.done` or update its timestamps
touch ${XFER_HOME}/flags/${PARTNER}_${RUNDATE}.done
#> Delete the partner's logs older than 92 days
find ${XFER_HOME}/log -name "${PARTNER}_*.log" -mtime +92 -exec rm {} \;
#> Log that the job finished normally
#= Print `File drop for ${PARTNER} completed normally.`
f_log "File drop for ${PARTNER} completed normally."
exit 0
