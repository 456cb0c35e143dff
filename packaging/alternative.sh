#!/bin/sh
# The .deb's maintainer scripts, which offer libblas.so.3 to the system and withdraw it.
set -e

multiarch=@CMAKE_LIBRARY_ARCHITECTURE@
library=/usr/lib/offblas/libblas.so.3

# The priority is below the reference's 10, so ours serves only when chosen. An upgrade keeps that choice.
case "$DPKG_MAINTSCRIPT_NAME $1" in
  postinst\ *) update-alternatives --install "/usr/lib/$multiarch/libblas.so.3" "libblas.so.3-$multiarch" $library 5 ;;
  "prerm remove") update-alternatives --remove "libblas.so.3-$multiarch" $library ;;
esac
