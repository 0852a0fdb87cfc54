"""Starts the set-ups in `deploy/` on loopback. Only their paths, ports and DNS are changed."""

import base64
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.debian13 import debian13
from tests.dovecot import dovecot, free_port, is_listening
from tests.support import ROOT, doc_blocks, lacking, needs, program, until

DEPLOY = ROOT / "deploy"
POSTFIX = ROOT / "build/postfix"  # unpacked, since Debian cannot install it beside Exim
QUEUES = (
    "incoming active deferred bounce defer flush hold corrupt trace saved private public maildrop"
)
DKIM_NAME = "s._domainkey.customer.example"
RESOLVER = next(Path("/usr/lib").glob("*/libresolv_wrapper.so"), None)
USERS = "ann@example.org", "bob@example.org", "cy@example.org"
# What a site has set before it meets spamlogit. Its users are known only by their whole address.
VIRTUAL_USERS = """
passdb passwd-file {
  passwd_file_path = /etc/dovecot/users
}
userdb passwd-file {
  passwd_file_path = /etc/dovecot/users
}
"""
OWN_SETTINGS = """
protocols = imap
listen = 127.0.0.1
log_path = /var/log/dovecot
mail_driver = maildir
mail_home = /srv/mail/%{user}
mail_path = ~/Maildir
mail_inbox_path = ~/Maildir
mail_uid = vmail
mail_gid = vmail
namespace inbox {
  mailbox Junk {
    auto = create
  }
}
service imap-login {
  inet_listener imap {
    port = PORT
  }
  inet_listener imaps {
    port = 0
  }
}
"""


def check_programs(*parts):
    """Before any of them starts."""
    needs("spamc")
    if dovecot_2_3 in parts:
        needs(
            "dovecot",
            "doveadm",
            "sievec",
            "/usr/lib/dovecot/imap",
            "/usr/lib/dovecot/lmtp",
            "flock",
        )
    if postfix in parts:
        needs("spamass-milter", "opendkim")
        if not POSTFIX.is_dir():
            lacking("Postfix is not unpacked; run `make postfix`")
    if exim in parts:
        needs("exim4")
        if b"Content_Scanning" not in subprocess.check_output([program("exim4"), "-bV"]):
            lacking("exim4-daemon-heavy is not installed")
        if RESOLVER is None:
            lacking("libresolv-wrapper is not installed")


class Site:
    """The ports and the folder of one set-up, and the key of one of its customers."""

    def __init__(self, folder):
        self.folder = self.spool = folder
        self.smtp, self.lmtp, self.spamd, self.dkim = (free_port() for _ in range(4))
        key = rsa.generate_private_key(65537, 1024)
        encoding, formats = serialization.Encoding, serialization.PrivateFormat
        self.private_key = key.private_bytes(
            encoding.PEM, formats.TraditionalOpenSSL, serialization.NoEncryption()
        )
        public = key.public_key().public_bytes(
            encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        self.dkim_record = f"p={base64.b64encode(public).decode()}"

    def own(self, name):
        """Returns the text of that file in `deploy/`, for this site."""
        text = (DEPLOY / name).read_text()
        for old, new in {
            "7830": self.spamd,
            "8891": self.dkim,
            "port = 24": f"port = {self.lmtp}",
            "127.0.0.1:24": f"127.0.0.1:{self.lmtp}",
            "/etc/postfix": self.folder,
            "/run/opendkim": self.folder,
            "/var/spool/spamlogit": f"{self.spool}/spamlogit",
        }.items():
            text = text.replace(old, str(new))
        return text

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name


@contextlib.contextmanager
def running(command, is_ready, ending=signal.SIGTERM, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            until(lambda: is_ready() or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            process.send_signal(ending)


@contextlib.contextmanager
def new_site():
    if os.geteuid() != 0:
        lacking("only root may give a mail server a queue of its own")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)  # the servers give up root
        yield Site(Path(name))


def copy_the_scripts(site, target):
    shutil.copytree(DEPLOY / "dovecot", target / "deploy/dovecot")
    for script in "judge", "teach", "note-sent":
        (target / "deploy/dovecot/sieve" / script).write_text(site.own(f"dovecot/sieve/{script}"))


def steps_of_the_docs():
    (steps,) = doc_blocks("docs/mail-server.md", "sh")
    return steps.replace("sudo ", "")


@contextlib.contextmanager
def dovecot_2_3(site):
    site.spool = site.folder

    def install(folder):
        site.doveadm = [program("doveadm"), "-c", folder / "dovecot.conf"]
        site.teach = [folder / "sieve/teach"]
        copy_the_scripts(site, site.folder)
        steps = steps_of_the_docs()
        for old, new in {
            "/etc/dovecot": str(folder),
            "sievec": f"sievec -c {folder}/dovecot.conf",
            "-o vmail": "-o nobody",
            "-g spamlogit": "-g root",
            "/var/spool": str(site.spool),
        }.items():
            steps = steps.replace(old, new)
        subprocess.run(["sh", "-ec", steps], cwd=site.folder, check=True)

    config = site.own("dovecot/2.3.conf") + "postmaster_address = postmaster@example.org\n"
    with dovecot(config, install) as site.imap:
        yield


@contextlib.contextmanager
def dovecot_2_4(site):
    """With Debian's own configuration, as its package installs that."""
    site.imap, site.spool = free_port(), "/var/spool"
    with debian13() as system:
        shipped = system.path("/usr/share/dovecot")
        shutil.copy(shipped / "dovecot.conf", system.path("/etc/dovecot"))
        shutil.copytree(shipped / "conf.d", system.path("/etc/dovecot/conf.d"), dirs_exist_ok=True)
        system.write("/etc/dovecot/conf.d/auth-system.conf.ext", VIRTUAL_USERS)
        system.write(
            "/etc/dovecot/users", "".join(f"{user}:{{PLAIN}}pw:903:903::\n" for user in USERS)
        )
        system.write("/etc/dovecot/conf.d/10-ssl.conf", "ssl = no\n")
        system.write(
            "/etc/dovecot/conf.d/94-site.conf", OWN_SETTINGS.replace("PORT", str(site.imap))
        )
        system.write("/etc/dovecot/conf.d/95-spamlogit.conf", site.own("dovecot/2.4.conf"))
        copy_the_scripts(site, system.root)
        system.run("sh", "-ec", f"install -d -o vmail /srv/mail\n{steps_of_the_docs()}")

        site.doveadm, site.teach = map(system.command, ("doveadm", "/etc/dovecot/sieve/teach"))
        site.spool = system.path("/var/spool")
        with running(system.command("dovecot", "-F"), lambda: is_listening(site.imap)):
            try:
                yield
            finally:
                print(system.path("/var/log/dovecot").read_text())


@contextlib.contextmanager
def postfix(site):
    queue, daemons = site.folder / "queue", POSTFIX / "usr/lib/postfix/sbin"
    for name in *QUEUES.split(), "pid", "spamass", "data":
        (queue / name).mkdir(parents=True)
        shutil.chown(queue / name, "daemon")
    site.write("forged_headers", site.own("postfix/forged_headers"))
    own_settings = {
        "compatibility_level": "3.7",
        "queue_directory": queue,
        "data_directory": queue / "data",
        "daemon_directory": daemons,
        "meta_directory": site.folder,
        "shlib_directory": daemons.parent,
        "import_environment": "MAIL_CONFIG LD_LIBRARY_PATH",
        "mail_owner": "daemon",
        "setgid_group": "mail",
        "maillog_file": site.folder / "log",
        "maillog_file_prefixes": site.folder,
        "inet_protocols": "ipv4",
        "mynetworks": "127.0.0.1",
        "alias_maps": "",
        "mydestination": "",
        "smtpd_peername_lookup": "no",
        "default_transport": "error",  # so that nothing can leave the machine
        "address_verify_map": "",
        "address_verify_poll_delay": "1s",
    }
    lines = "".join(f"{name} = {value}\n" for name, value in own_settings.items())
    settings = site.write("main.cf", lines + site.own("postfix/main.cf"))
    services = (POSTFIX / "usr/share/postfix/master.cf.dist").read_text()
    services = services.replace("\nsmtp      inet", f"\n127.0.0.1:{site.smtp} inet")
    site.write("master.cf", services.replace("       y       ", "       n       "))  # no chroot
    for path in settings, site.folder / "master.cf":
        os.utime(path, (0, 0))  # Postfix waits for a file that has just been changed

    dns = site.write("dns", f"{DKIM_NAME} {site.dkim_record}\n")
    opendkim = site.write(
        "opendkim.conf", f"{site.own('postfix/opendkim.conf')}TestDNSData file:{dns}\n"
    )
    (_, options), *_ = (
        line.split("=", 1)
        for line in site.own("postfix/spamass-milter").splitlines()
        if line[0] != "#"
    )
    socket = queue / "spamass/spamass.sock"
    milter = [program("spamass-milter"), "-p", socket, *shlex.split(options.strip('"'))]
    env = {"MAIL_CONFIG": str(site.folder), "LD_LIBRARY_PATH": str(daemons.parent)}
    quickly = signal.SIGKILL  # a milter takes five seconds to stop
    with (
        running(
            [program("opendkim"), "-f", "-x", opendkim], lambda: is_listening(site.dkim), quickly
        ),
        running(milter, socket.exists, quickly, umask=0),
        running([daemons / "master"], lambda: is_listening(site.smtp), env=env),
    ):
        try:
            yield
        finally:
            print((site.folder / "log").read_text())


@contextlib.contextmanager
def exim(site):
    own_settings = (
        f"spool_directory = {site.folder}/spool\nlog_file_path = {site.folder}/%slog\n"
        f"local_interfaces = 127.0.0.1\ndaemon_smtp_ports = {site.smtp}\n"
        "keep_environment = LD_PRELOAD : RESOLV_WRAPPER_HOSTS\ntls_advertise_hosts =\n"
        # With a file of its own, Exim cannot start itself again as root to deliver.
        "deliver_drop_privilege\n"
    )
    config = site.write("exim4.conf", own_settings + site.own("exim/exim4.conf"))
    # The wrapper leaves out the byte before each string that gives its length. `d` is 100.
    padded = f"{site.dkim_record};n=".ljust(300, "x")
    strings = "".join(f"d{padded[at : at + 100]}" for at in range(0, len(padded), 100))
    dns = site.write("dns", f"TXT {DKIM_NAME} {strings}\n")
    env = {"LD_PRELOAD": str(RESOLVER), "RESOLV_WRAPPER_HOSTS": str(dns)}
    command = [program("exim4"), "-C", config, "-bdf", "-oP", site.folder / "pid"]
    with running(command, lambda: is_listening(site.smtp), env=env):
        try:
            yield
        finally:
            print((site.folder / "mainlog").read_text())
