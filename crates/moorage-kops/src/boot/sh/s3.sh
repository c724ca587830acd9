ask() {
  curl --fail --silent --show-error --max-time 10 --noproxy '*' "$@"
}

field() {
  printf '%s\n' "$credentials" | sed -n "s/.*\"$1\" *: *\"\([^\"]*\)\".*/\1/p"
}

digest() {
  sha256sum | cut -d ' ' -f 1
}

hmac() {
  printf '%s' "$2" | openssl dgst -sha256 -mac HMAC -macopt "$1" | sed 's/.* //'
}

# Signed here, since curl's own --aws-sigv4 leaves out the session token before 7.86.
fetch() {
  token=$(ask -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' \
    "${metadata%/}/latest/api/token") || return
  roles="${metadata%/}/latest/meta-data/iam/security-credentials/"
  role=$(ask -H "X-aws-ec2-metadata-token: $token" "$roles") || return
  credentials=$(ask -H "X-aws-ec2-metadata-token: $token" "$roles$role") || return

  now=$(date -u +%Y%m%dT%H%M%SZ)
  scope="${now%T*}/$AWS_REGION/s3/aws4_request"
  empty=$(digest </dev/null)
  names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token'
  headers=$(printf '%s\n' "host:${endpoint#*://}" "x-amz-content-sha256:$empty" \
    "x-amz-date:$now" "x-amz-security-token:$(field Token)")
  request=$(printf 'GET\n%s\n\n%s\n\n%s\n%s' "$build_path" "$headers" "$names" "$empty" | digest)
  key="key:AWS4$(field SecretAccessKey)"
  for part in "${now%T*}" "$AWS_REGION" s3 aws4_request; do
    key="hexkey:$(hmac "$key" "$part")"
  done
  signature=$(hmac "$key" "$(printf 'AWS4-HMAC-SHA256\n%s\n%s\n%s' "$now" "$scope" "$request")")
  printf '%s\nauthorization: AWS4-HMAC-SHA256 Credential=%s, SignedHeaders=%s, Signature=%s\n' \
    "$headers" "$(field AccessKeyId)/$scope" "$names" "$signature" | download "$1"
}
