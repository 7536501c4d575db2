#!/usr/bin/env bash
# collect.sh PROGRAM TOOLCHAIN ROOT: copies the program into the new folder ROOT, with what it needs of the
# toolchain. Those files keep their paths, which are compiled into the program and its libraries.
set -euo pipefail

program=$1
toolchain=$(realpath "$2")
root=$3

install -D "$program" "$root/usr/local/bin/firn"
install -d "$root$toolchain"/{lib,share,ssl}
ldd "$program" | while read -r name _ path _; do
  if [[ $path == "$toolchain"/* ]]; then cp --dereference "$path" "$root$toolchain/lib/$name"; fi
done
cp --recursive "$toolchain/share/zoneinfo" "$root$toolchain/share/"
for name in cacert.pem cert.pem; do
  ln --symbolic /etc/ssl/certs/ca-certificates.crt "$root$toolchain/ssl/$name"
done
