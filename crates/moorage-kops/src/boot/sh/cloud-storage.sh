fetch() {
  reply=$(curl --fail --silent --show-error --max-time 10 --noproxy '*' \
    -H 'Metadata-Flavor: Google' \
    "http://$metadata/computeMetadata/v1/instance/service-accounts/default/token") || return
  printf '%s\n' "$reply" |
    sed -n 's/.*"access_token" *: *"\([^"]*\)".*/authorization: Bearer \1/p' | download "$1"
}
