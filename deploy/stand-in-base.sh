#!/usr/bin/env bash
# Makes localhost/python-stand-in from Debian's packages, for a machine that cannot pull python:3.11-slim.
# It needs root, debootstrap and podman.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root"
chroot "$root" python3 -m venv /usr/local  # for `python` and `pip`, where the real image has them
# pip in the image must trust whatever this machine trusts, such as a company's mirror.
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
tar -C "$root" -c . | podman import \
  --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' \
  --change 'ENV PIP_CERT=/etc/ssl/certs/ca-certificates.crt' \
  - localhost/python-stand-in
