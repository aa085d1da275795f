#!/bin/sh
# Installs the system libraries that Qt and OpenCV need on Debian or Ubuntu, if any are missing.
# Usage: qt-libraries.sh offscreen|window
set -eu
command -v apt-get >/dev/null || exit 0

# Each is library:package. The library is looked for, since packages get renamed.
needed="libGL.so.1:libgl1 libEGL.so.1:libegl1 libglib-2.0.so.0:libglib2.0-0 libdbus-1.so.3:libdbus-1-3
libfontconfig.so.1:libfontconfig1 libxkbcommon.so.0:libxkbcommon0"
if [ "$1" = window ]; then
    needed="$needed libxkbcommon-x11.so.0:libxkbcommon-x11-0 libX11-xcb.so.1:libx11-xcb1
    libxcb-cursor.so.0:libxcb-cursor0 libxcb-icccm.so.4:libxcb-icccm4 libxcb-image.so.0:libxcb-image0
    libxcb-keysyms.so.1:libxcb-keysyms1 libxcb-randr.so.0:libxcb-randr0 libxcb-render-util.so.0:libxcb-render-util0
    libxcb-shape.so.0:libxcb-shape0 libxcb-sync.so.1:libxcb-sync1 libxcb-xfixes.so.0:libxcb-xfixes0
    libxcb-xkb.so.1:libxcb-xkb1"
fi

installed=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
missing=""
for entry in $needed; do
    case "$installed" in
        *"${entry%:*} "*) ;;
        *) missing="$missing ${entry#*:}" ;;
    esac
done
[ -n "$missing" ] || exit 0

install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$missing"
echo "Qt needs:$missing"
if [ "$(id -u)" = 0 ]; then
    sh -c "$install" && exit 0
elif command -v sudo >/dev/null && { sudo -n true 2>/dev/null || [ -t 0 ]; }; then
    sudo sh -c "$install" && exit 0
fi
echo "They couldn't be installed. Run this, or ask an administrator to, and try again:" >&2
echo "    sudo apt-get update && sudo apt-get install$missing" >&2
exit 1
