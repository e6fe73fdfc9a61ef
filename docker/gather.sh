#!/bin/sh
# Prints a tar file of Moses's programs (bin/) and of the shared libraries that they load (lib/).
# Runs on the host, or inside an image. Takes Moses's folder; without one, it looks for Moses.
set -eu
moses=
for candidate in "${1:+$1/moses}" "${1:+$1/bin/moses}"; do
    if [ -z "$moses" ] && [ -f "$candidate" ]; then moses=$candidate; fi
done
if [ -z "${1:-}" ]; then
    moses=$(command -v moses || find / -xdev -type f -path '*/bin/moses' 2>/dev/null | head -n 1)
fi
if [ -z "$moses" ]; then
    echo "There is no \`moses\` program in ${1:-the image}." >&2
    exit 1
fi

bin=$(dirname "$(readlink -f "$moses")")
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
mkdir "$out/bin" "$out/lib"
cp -L "$moses" "$out/bin/moses"
for program in build_binary lmplz; do
    if [ -f "$bin/$program" ]; then cp -L "$bin/$program" "$out/bin/"; fi
done
# The C and C++ run-time libraries belong with the base image's loader, so they stay out.
ldd "$moses" "$bin/build_binary" "$bin/lmplz" 2>/dev/null |
    sed -n 's|^.* => \(/.*\) (0x[0-9a-f]*)$|\1|p' | sort -u |
    grep -Ev '/(ld-[^/]*|libc|libm|libdl|librt|libpthread|libgcc_s|libstdc\+\+)\.so[^/]*$' |
    while IFS= read -r library; do cp -L "$library" "$out/lib/"; done
tar -C "$out" -cf - bin lib
