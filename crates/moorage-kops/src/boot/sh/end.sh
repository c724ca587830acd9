# Takes its headers on standard input.
download() {
  curl --fail --silent --show-error --connect-timeout 10 --speed-limit 1024 --speed-time 30 \
    --header @- --output "$1" "${endpoint%/}$build_path"
}

is_the_build() {
  [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$build_sha256  -" ]
}

program=/opt/moorage/bin/moorage
mkdir -p "${program%/*}"
# A new role can take minutes to be allowed in.
until is_the_build "$program"; do
  if fetch "$program.new" && is_the_build "$program.new"; then
    chmod 755 "$program.new"
    mv -f "$program.new" "$program"
  else
    echo "moorage: the build $build_sha256 did not arrive from $store; trying again" >&2
    sleep 5
  fi
done
exec "$program" node --store "$store" --blueprint "$blueprint" --sha256 "$blueprint_sha256"
