#!/usr/bin/env bash
# Builds the image `tracehub` and tries it: with Docker where an engine runs, else with buildah.
# Usage: docker/image.sh [BASE], where BASE is a Debian 12 image, or a .tar of its root folder.
set -euo pipefail
base=${1:-}
[[ $base != *.tar ]] || base=$(realpath "$base")
cd "$(dirname "$0")/.."

image=tracehub

fail() { echo "$0: $*" >&2 && exit 1; }

eventually() {
    for _ in {1..600}; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    cat "$work/log" >&2
    fail "never true: $*"
}

# Each engine has the same verbs. `start` takes options of `run`, and sets `address`.

docker_import() { docker import "$1" "$2"; }
docker_build() { docker build "$@"; }

docker_start() {
    container=$(docker run --detach --read-only --cap-drop ALL --health-interval 1s \
        --publish 127.0.0.1::8080 --volume "$work/traces:/traces:ro" "$@" "$image")
    docker logs --follow "$container" &>"$work/log" &
    eventually grep -q '^API:' "$work/log"
    address=$(docker port "$container" 8080)
}

docker_inside() { docker exec "$container" "$@"; }
docker_healthy() { [[ $(docker inspect -f '{{.State.Health.Status}}' "$container") == healthy ]]; }
docker_stop() { docker stop "$container" && [[ $(docker wait "$container") == 0 ]]; }
docker_remove() { docker rm --force --volumes "$container"; }

buildah_import() {
    local empty
    empty=$(buildah from scratch)
    buildah add --quiet "$empty" "$1" /
    buildah commit --quiet --rm "$empty" "$2"
}

buildah_build() { buildah bud --format docker "$@"; }

# `buildah run` ignores an image's commands, so they are read from it, a word on each line.
buildah_setting() { buildah inspect --type image "$image" | jq -r ".Docker.config | ($1)[]"; }

# It has no port mapping and no --read-only either: the server takes a loopback port of this
# machine, and the root folder is mounted read-only in a mount namespace of its own.
buildah_start() {
    local command
    container=$(buildah from --pull-never "$image")
    options=(--volume "$work/traces:/traces:ro" "$@")
    address=127.0.0.1:0
    buildah_inside true # makes the mount points
    mapfile -t command < <(buildah_setting '.Entrypoint + .Cmd')
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount --bind -o ro "$0" "$0" && exec "$@"' "$(buildah mount "$container")" \
        buildah run "${options[@]}" --env TRACEHUB_LISTEN=$address "$container" -- "${command[@]}" \
        &>"$work/log" &
    server=$!
    eventually grep -q '^API:' "$work/log"
    address=$(sed -n 's|^listening on http://||p' "$work/log")
}

buildah_inside() {
    buildah run "${options[@]}" --env TRACEHUB_LISTEN="$address" "$container" -- "$@"
}

buildah_healthy() {
    local command
    mapfile -t command < <(buildah_setting '.Healthcheck.Test[1:]')
    buildah_inside "${command[@]}"
}

buildah_stop() { kill "$server" && wait "$server" && server=; }

buildah_remove() {
    [[ -z ${server:-} ]] || buildah_stop || true
    buildah rm "$container"
}

api() {
    curl --silent --show-error --fail-with-body --noproxy '*' \
        --header "Authorization: Bearer $token" "http://$address/api/v1/traces$1" "${@:2}"
}

# Arguments: the user id that the server must have, and options of `run`.
try_image() {
    "${engine}_start" "${@:2}"
    eventually "${engine}_healthy"
    token=$("${engine}_inside" cat /data/token)
    [[ $("${engine}_inside" stat -c %u /data/token) == "$1" ]] || fail "the server is not user $1"
    ! "${engine}_inside" touch /traces/new 2>/dev/null || fail "/traces can be written to"
    api /traces~small.json/counts | jq -e '.region == 1'
    api '/upload?schema=4' --upload-file "$work/traces/small.json" | jq -e '.counts.region == 1'
    api '/upload/export?format=rocpd&schema=3' --output "$work/export.db"
    api /upload/sql --data 'SELECT name FROM regions' | jq -e '.rows == [["step"]]'
    "${engine}_stop" || fail "the server did not stop cleanly"
    "${engine}_remove"
    container=
}

clean_up() {
    [[ -z ${container:-} ]] || "${engine}_remove" >/dev/null
    rm -rf "$work"
}

if docker info &>/dev/null; then
    engine=docker
elif ! command -v buildah >/dev/null; then
    fail "start a Docker engine, or install buildah"
elif ((EUID != 0)); then
    exec buildah unshare docker/image.sh "$base"
else
    engine=buildah
    # These work in a container too, which may have no overlay mounts and no cgroups.
    export STORAGE_DRIVER=${STORAGE_DRIVER:-vfs} BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot}
fi

if [[ $base == *.tar ]]; then
    "${engine}_import" "$base" localhost/tracehub-base
    base=localhost/tracehub-base
fi
"${engine}_build" ${base:+--build-arg "BASE=$base"} --file docker/Dockerfile --tag "$image" .

work=$(mktemp -d)
trap clean_up EXIT
mkdir -m 777 "$work/traces" # so that only the mount stops a write
echo '[{"ph":"X","name":"step","pid":1,"tid":1,"ts":5,"dur":3}]' >"$work/traces/small.json"
chmod a+rX "$work" "$work/traces/small.json"

try_image 10001 >/dev/null
try_image 4242 --user 4242:4242 >/dev/null
echo "The image $image works under $engine, as its own user and with --user, on a read-only root."
[[ $engine == docker ]] || echo "Not tried: port mapping, and an engine's own volumes and health state."
