# Runs on each delivery, before the user's own rules.
require ["vnd.dovecot.filter", "vnd.dovecot.environment", "variables", "index", "fileinto", "mailbox"];

# The mail server has judged a mail for its recipient, if it had just one. Its Received line, which
# is the second, then names that user. Any other mail is judged here, for each user.
set "user" "${env.vnd.dovecot.username}";
if not allof (
  exists "X-Spam-Status",
  header :index 2 :contains "Received" ["for <${user}>;", "for ${user};"]
) {
  filter "judge";
}

if header :is "X-Spam-Flag" "YES" {
  fileinto :create "Junk";
  stop;
}
