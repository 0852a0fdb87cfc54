# Runs when a user puts a mail in Junk, or takes one out.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment"];

if environment :is "imap.mailbox" "Junk" {
  pipe :copy "teach" ["spam"];
# Only these teach ham, since mail programs have many names for the trash.
} elsif environment :matches "imap.mailbox" ["INBOX", "Archive*"] {
  # Some programs move a mail by uploading it again. That does not say where it came from.
  if anyof (environment :is "imap.cause" "COPY", header :is "X-Spam-Flag" "YES") {
    pipe :copy "teach" ["ham"];
  }
}
