#!/bin/bash
# Usage, as root on Debian 12, in a built checkout: vagrant/prove-lxc.sh
#
# Brings the Vagrant cluster up in containers on a network of their own, and submits jobs from the host: one under
# push, one under pull, and one that loses a worker. It needs the packages vagrant, vagrant-lxc and mmdebstrap.
set -euo pipefail
exec </dev/null

here=$(dirname "$(realpath "$0")")
box=${LXC_BOX:-/var/cache/mrbridge/bookworm-lxc.box}
subnet=192.168.56
namespace=mrbridge-proof-$$
MAPS=12

step() { echo "== [${SECONDS}s] $*"; }
fail() {
  echo "FAILED: $*" >&2
  exit 1
}

((EUID == 0)) || fail 'Containers need root.'
for program in vagrant lxc-start node; do
  command -v $program >/dev/null || fail "$program is not installed."
done
[[ -f $here/../dist/bin/mrbridge.js ]] || fail 'mrbridge is not built. Run "npm run build".'

work=$(mktemp -d)
logs=$(mktemp -d -t mrbridge-proof-logs-XXXXXX)
export VAGRANT_CWD=$here VAGRANT_HOME=$work/vagrant VAGRANT_DOTFILE_PATH=$work/state
export VAGRANT_DEFAULT_PROVIDER=lxc VAGRANT_CHECKPOINT_DISABLE=1
export CLUSTER_WORKERS=2 CLUSTER_SUBNET=$subnet MRBRIDGE_HOME=$work/home

network=(nsenter "--net=/run/netns/$namespace")
# lxc looks for the bridge in sysfs, which must be the namespace's own, and needs the cgroup mounts under it.
with_sysfs=(unshare --mount sh -ec 'mount --rbind /sys/fs/cgroup /mnt; umount -l /sys; mount -t sysfs sysfs /sys
  mount --move /mnt /sys/fs/cgroup; exec "$@"' -)
client=("${network[@]}" node "$here/../dist/bin/mrbridge.js")

# Both take a time limit in seconds first.
in_vagrant() { timeout --kill-after=20 "$1" "${network[@]}" "${with_sysfs[@]}" vagrant "${@:2}"; }
mrbridge() { timeout --kill-after=20 "$1" "${client[@]}" "${@:2}"; }

# await SECONDS WHAT COMMAND...
await() {
  local deadline=$((SECONDS + $1))
  until "${@:3}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "Waited $1 s for $2."
    sleep 1
  done
}

job_pid=
booted=
clean_up() {
  local status=$?
  set +e
  trap '' INT TERM
  [[ -z $job_pid ]] || { kill "$job_pid" && wait "$job_pid"; } 2>/dev/null
  if [[ $booted ]]; then
    if ((status != 0)); then
      for guest in broker master worker1 worker2; do
        in_vagrant 30 ssh --no-tty $guest -c 'sudo journalctl --no-pager; sudo find /var/lib/hadoop/ -path "*userlogs*" \
          -type f \( -name stderr -o -name syslog \) -exec tail -v -n 30 {} +' >"$logs/$guest.log" 2>&1
      done
    fi
    step 'Destroying the guests'
    in_vagrant 180 destroy --force >"$logs/destroy.log" 2>&1 || {
      echo 'Some guests may remain: see "lxc-ls --fancy".' >&2
      status=1
    }
  fi
  ip netns delete "$namespace" 2>/dev/null
  rm -rf --one-file-system "$work"
  if ((status == 0)); then
    rm -r "$logs"
    step 'Passed'
  else
    echo "The logs are in $logs." >&2
  fi
  exit "$status"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# start_job NAME SHUFFLE SECONDS_PER_MAP
start_job() {
  timeout --kill-after=20 480 "${client[@]}" streaming -D "mrbridge.shuffle=$2" -D mapred.reduce.tasks=2 \
    -input /proof/input -output "/proof/$1" -mapper "bash words.sh $3" -reducer 'uniq -c' -file "$work/words.sh" \
    >"$logs/job-$1.log" 2>&1 &
  job_pid=$!
}

# finish_job NAME SHUFFLE WORKER...: the job must succeed with the right output, which has maps from these workers.
finish_job() {
  local log=$logs/job-$1.log output=$work/$1.out status=0 worker maps
  wait "$job_pid" || status=$?
  job_pid=
  ((status == 0)) || fail "The $1 job ended with status $status: $(tail -n 30 "$log")"
  grep -q "Shuffle: $2" "$log" || fail "The $1 job did not use $2."
  mrbridge 180 fs -cat "/proof/$1/part-*" | awk '{ print $2, $1 }' | LC_ALL=C sort >"$output"
  grep -v '^ran-on-' "$output" | cmp - "$work/expected" || fail "The $1 job gave the wrong counts."
  maps=$(awk '/^ran-on-/ { maps += $2 } END { print maps + 0 }' "$output")
  ((maps == MAPS)) || fail "The $1 job has the output of $maps maps, not $MAPS."
  for worker in "${@:3}"; do
    grep -q "^ran-on-$worker " "$output" || fail "No map of the $1 job ran on $worker."
  done
  echo "The output is right. Maps: $(grep '^ran-on-' "$output" | paste -s -d ,)"
}

control_plane_is_whole() {
  local status
  status=$(mrbridge 30 doctor --no-jobs) && grep -q 'workers: 2' <<<"$status" &&
    grep -q '^ok  *relays  *2' <<<"$status" && grep -q '^ok  *plugin' <<<"$status"
}

mappers_on_worker2() { in_vagrant 30 ssh --no-tty worker2 -c 'pgrep -u hadoop -x sleep'; }

step 'Preparing the box and the jars, which needs the internet the first time'
[[ -f $box ]] || timeout 900 "$here/build-lxc-box.sh" "$box"
(cd "$here/.." && timeout 900 node --import=tsx vagrant/provision/stage.ts "$VAGRANT_DOTFILE_PATH" '[]')

ip netns add "$namespace"
ip -n "$namespace" link set lo up
ip -n "$namespace" link add lxcbr0 type bridge
# A bridge otherwise takes its lowest port's hardware address, and would change it when that guest halts.
ip -n "$namespace" link set lxcbr0 address 02:00:00:00:56:01
ip -n "$namespace" address add "$subnet.1/24" dev lxcbr0
ip -n "$namespace" link set lxcbr0 up

step 'vagrant up'
in_vagrant 120 box add --name mrbridge/bookworm-lxc "$box" >"$logs/box.log"
booted=yes
in_vagrant 600 up 2>&1 | tee "$logs/up.log"

step 'Attaching from the host'
mrbridge 120 attach --conf "$VAGRANT_DOTFILE_PATH/conf" --kafka "$subnet.11:9092" --daemon "$subnet.10:8470" \
  --id vagrant >"$logs/attach.log"
await 120 'both workers, their relays and the plugin' control_plane_is_whole
mrbridge 400 doctor

mkdir "$work/input"
for ((map = 1; map <= MAPS; map++)); do
  awk -v map=$map 'BEGIN { for (i = 1; i <= 5000; i++) print "w" (i * map) % 997, "w" (i + map) % 89 }' \
    >"$work/input/text-$map"
done
cat "$work"/input/* | tr ' ' '\n' | LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }' | LC_ALL=C sort >"$work/expected"
cat >"$work/words.sh" <<'MAPPER'
echo "ran-on-$HOSTNAME"
sleep "$1"
tr ' ' '\n'
MAPPER
mrbridge 120 fs -put "$work/input" /proof/input

for shuffle in push pull; do
  step "A job under $shuffle"
  start_job $shuffle $shuffle 2
  finish_job $shuffle $shuffle worker1 worker2
done

step 'A job that loses worker2'
start_job halt push 10
await 120 'a mapper on worker2' mappers_on_worker2
# Let its first maps end, so that it has both finished and running ones when it goes.
sleep 12
await 60 'a second round of mappers on worker2' mappers_on_worker2
in_vagrant 120 halt worker2
kill -0 "$job_pid" 2>/dev/null || fail "The job ended before worker2 had halted: $(tail -n 30 "$logs/job-halt.log")"
finish_job halt push worker1
