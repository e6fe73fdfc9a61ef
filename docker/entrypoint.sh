#!/bin/sh
# Runs moses-ext as the owner of the working folder, so that what it writes there is not root's.
set -eu
if [ "$(id -u)" = 0 ] && [ "$(stat -c %u .)" != 0 ]; then
    exec setpriv --reuid "$(stat -c %u .)" --regid "$(stat -c %g .)" --clear-groups moses-ext "$@"
fi
exec moses-ext "$@"
