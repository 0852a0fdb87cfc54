"""Debian 13's WordPress and Akismet plugin on loopback, with the plugin from the docs."""

import contextlib
import html
import http.cookiejar
import os
import re
import signal
import urllib.request
from urllib.parse import urlencode

from tests.debian13 import debian13
from tests.deploy.servers import running
from tests.dovecot import free_port, is_listening
from tests.support import doc_blocks

HOME, SOCKET = "/usr/share/wordpress", "/tmp/database.sock"
EXTENSIONS = "mysqlnd", "mysqli", "curl", "ctype"
CONFIG = """<?php
define('DB_NAME', 'blog');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
// So that nothing leaves the machine.
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('WP_ACCESSIBLE_HOSTS', '127.0.0.1');
define('DISABLE_WP_CRON', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
# The tests post many comments at once, and send no mail.
FOR_TESTS = """<?php
add_filter('wp_is_comment_flood', '__return_false', 99);
add_filter('pre_wp_mail', '__return_true');
"""
INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Blog', 'boss', 'boss@example.org', false, '', 'pw');
update_option('active_plugins', ['akismet/akismet.php']);
update_option('comment_previously_approved', '0');
"""


class Blog:
    def __init__(self, system, url):
        self._system, self.url = system, url
        self._moderator = self._browser()

    @staticmethod
    def _browser():
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        return urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)

    def php(self, code, *, first=""):
        return self._system.run("php", "-r", f"{first} require '{HOME}/wp-load.php'; {code}")

    def post(self, text, author="Kim", **fields):
        """As a visitor. Returns the comment's id."""
        form = {"comment_post_ID": 1, "comment": text, "author": author}
        form |= {"email": f"{author.lower()}@example.org"} | fields
        address = f"{self.url}/wp-comments-post.php"
        with self._browser().open(address, urlencode(form).encode(), 60) as page:
            return int(page.url.rpartition("#comment-")[2])

    def status_of(self, id):
        return self.php(f"echo wp_get_comment_status({id});")

    def press(self, action, id):
        """Follows that link under the comment, in the moderator's list."""
        login = urlencode({"log": "boss", "pwd": "pw"}).encode()
        self._moderator.open(f"{self.url}/wp-login.php", login, 60).close()
        status = "spam" if action == "unspamcomment" else "all"
        listing = f"{self.url}/wp-admin/edit-comments.php?comment_status={status}"
        with self._moderator.open(listing, timeout=60) as page:
            links = re.findall(r'href="(comment.php[^"]*)"', page.read().decode())
        wanted = {f"action={action}", f"c={id}"}
        link = next(u for u in map(html.unescape, links) if wanted <= set(re.split("[?&]", u)))
        self._moderator.open(f"{self.url}/wp-admin/{link}", timeout=60).close()

    def run_what_is_scheduled(self, hook):
        assert self.php(f"echo wp_next_scheduled('{hook}');")
        self.php(f"wp_clear_scheduled_hook('{hook}'); do_action('{hook}');")


@contextlib.contextmanager
def wordpress(*, spamlogit_port, token):
    port = free_port()
    url, (plugin,) = f"http://127.0.0.1:{port}", doc_blocks("docs/akismet.md", "php")
    with debian13() as system:
        system.path("/usr/bin/php").symlink_to("php8.4")
        settings = "".join(f"extension={name}\n" for name in EXTENSIONS)
        system.write("/etc/php/8.4/cli/php.ini", settings)
        system.write(f"{HOME}/wp-config.php", CONFIG.format(socket=SOCKET, url=url))
        plugin = plugin.replace("8025", str(spamlogit_port)).replace("TOKEN", token)
        system.write(f"{HOME}/wp-content/mu-plugins/spamlogit.php", plugin)
        system.write(f"{HOME}/wp-content/mu-plugins/for-tests.php", FOR_TESTS)

        os.makedirs(system.path("/tmp/data/blog"))
        database = system.command(
            *("mariadbd", "--no-defaults", "--user=root", "--datadir=/tmp/data"),
            *(f"--socket={SOCKET}", "--skip-networking", "--skip-grant-tables"),
        )
        server = system.command("php", "-S", f"127.0.0.1:{port}", "-t", HOME)
        with (
            running(database, system.path(SOCKET).exists, signal.SIGKILL),
            running(server, lambda: is_listening(port)),
        ):
            blog = Blog(system, url)
            blog.php(INSTALL, first="define('WP_INSTALLING', true);")
            yield blog
