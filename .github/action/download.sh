#!/usr/bin/env bash
# Installs the release binary of this very source, if there is one. Any failure leaves it to build.sh.
set -euo pipefail
# shellcheck source=.github/action/identity.sh
source "$GITHUB_ACTION_PATH/.github/action/identity.sh"

fingerprint=$(fingerprint_of "$GITHUB_ACTION_PATH")
folder="$RUNNER_TEMP/would-deploy/bin-$fingerprint"
# A workflow in the Action's own repository says `uses: ./`, which names none.
repository=${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}
archive="would-deploy-$(this_platform).tar.gz"
release="$GITHUB_SERVER_URL/$repository/releases/download/v$(version_of "$GITHUB_ACTION_PATH")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

get() {
  curl --fail --silent --location --retry 3 --connect-timeout 10 --max-time 120 "$@"
}

# The header comes from standard input, so that no other process sees it. curl does not send it on to another host.
get_from_api() {
  get --header @- "${@:2}" "$GITHUB_API_URL/repos/$repository/releases/$1" <<<"Authorization: Bearer $RELEASE_TOKEN"
}

# A private repository's release can be had only through the API.
fetch() {
  local id
  get --output "$scratch/$1" "$release/$1" && return
  [[ -n ${RELEASE_TOKEN:-} ]] &&
    id=$(get_from_api "tags/${release##*/}" | jq --exit-status --arg name "$1" '.assets[] | select(.name == $name) | .id | numbers') &&
    get_from_api "assets/$id" --header "Accept: application/octet-stream" --output "$scratch/$1"
}

install_release() {
  if ! fetch SOURCE || [[ $(<"$scratch/SOURCE") != "$fingerprint" ]]; then
    echo "No release of would-deploy matches this source, so it is built instead."
  elif ! fetch SHA256SUMS || ! fetch "$archive"; then
    echo "$archive could not be downloaded, so would-deploy is built instead."
  elif ! grep -qxF "$(sha256 <"$scratch/$archive")  $archive" "$scratch/SHA256SUMS"; then
    echo "::warning::$archive does not match its checksum, so would-deploy is built instead."
  elif ! tar -xzf "$scratch/$archive" -C "$scratch" would-deploy || ! "$scratch/would-deploy" --version; then
    echo "The release binary does not run on this machine, so would-deploy is built instead."
  else
    mv "$scratch/would-deploy" "$folder/"
  fi
}

mkdir -p "$folder"
[[ -x $folder/would-deploy ]] || install_release
{
  [[ -x $folder/would-deploy ]] && echo "is-installed=true"
  echo "folder=$folder"
  echo "cache-dir=$RUNNER_TEMP/would-deploy/cache"
  echo "build-key=would-deploy-build-$(this_platform)-${ImageOS:-any}-$fingerprint"
} >>"$GITHUB_OUTPUT"
