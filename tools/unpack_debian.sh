#!/usr/bin/env bash
# unpack_debian.sh FOLDER PACKAGE...: unpacks Debian 13's packages, and all that they need, for use
# under `chroot`. It installs nothing, and leaves this machine's own apt state alone.
set -euo pipefail
root=$(realpath -m "$1")
shift
state=$root.apt
rm -rf "$state" "$root.new"
mkdir -p "$state"/{lists,archives}/partial "$state/none" "$root.new"/usr/{bin,sbin,lib,lib64}
keys=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [signed-by=$keys] http://deb.debian.org/debian trixie main" > "$state/sources.list"
touch "$state/status"
apt=(apt-get -qq -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status"
  -o Dir::Cache="$state" -o Dir::Etc::SourceList="$state/sources.list"
  -o Dir::Etc::SourceParts="$state/none" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y "$@"

for folder in bin sbin lib lib64; do
  ln -s "usr/$folder" "$root.new/$folder"
done
for package in "$state"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root.new" \
    --exclude=./usr/share/{doc,man,locale}
  dpkg-deb --show "$package" >> "$root.new/versions"
done
rm -rf "$state" "$root"
mv "$root.new" "$root"
