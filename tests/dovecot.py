"""A private Dovecot 2.3 on loopback. It takes any user name, with the password "pw"."""

import contextlib
import grp
import os
import pwd
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support import needs, program, until

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = no
mail_home = {folder}/mail/%u
mail_location = maildir:~/Maildir
mail_uid = {user}
mail_gid = {group}
passdb {{
  driver = static
  args = password=pw
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    auto = create
    special_use = \\Junk
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = 0
  }}
}}
"""
WITHOUT_ROOT = """
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
service anvil {{
  chroot =
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def dovecot(more_config="", prepare=lambda folder: None):
    """Yields its port. /etc/dovecot in `more_config` stands for its folder."""
    needs("dovecot", "/usr/lib/dovecot/imap")
    is_root, port = os.geteuid() == 0, free_port()
    user = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
    # Not under pytest's folder: that is closed to other users, and too long for a socket's name.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        os.chown(folder / "mail", user.pw_uid, -1)
        config = (CONFIG if is_root else CONFIG + WITHOUT_ROOT).format(
            folder=folder, port=port, user=user.pw_name, group=grp.getgrgid(user.pw_gid).gr_name
        )
        (folder / "dovecot.conf").write_text(config + more_config.replace("/etc/dovecot", name))
        command = [program("dovecot"), "-F", "-c", folder / "dovecot.conf"]
        prepare(folder)
        with subprocess.Popen(command) as server:
            try:
                until(lambda: is_listening(port))
                yield port
            finally:
                server.terminate()
                print((folder / "log").read_text())
