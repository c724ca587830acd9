# Runs one machine until its input ends, then takes back the cgroups and loop devices it was lent.
# Arguments: FOLDER HOSTNAME PACKAGES SHARED [DEVICE=IMAGE]...
set -euo pipefail
folder=$1
# The test's end is what stops the machine, so that there is always a clean-up.
trap '' INT TERM HUP PIPE

cgroups=() images=() handles=()
switch_off() {
  set +e
  if [[ -n ${launcher-} ]]; then
    # The kernel ends every process of a namespace with its first.
    kill -KILL "${init:-$launcher}"
    wait "$launcher"
  fi 2>/dev/null
  for cgroup in "${cgroups[@]}"; do
    for _ in {1..300}; do
      find "$cgroup" -depth -type d -delete 2>/dev/null && break
      sleep 0.1
    done
  done
  # No image may be mounted again until the kernel has let go of it.
  for handle in "${handles[@]}"; do exec {handle}<&-; done
  for image in "${images[@]}"; do
    for _ in {1..300}; do
      [[ $(losetup --associated "$image") ]] || break
      sleep 0.1
    done
  done
}
trap switch_off EXIT

# A cgroup of its own in each hierarchy, below ours, so that our limits bind it too.
while IFS=: read -r _ controllers path; do
  if [[ -n $controllers ]]; then
    hierarchy=$(findmnt -nfo TARGET -t cgroup -O "$controllers") || continue
  else
    hierarchy=$(findmnt -nfo TARGET -t cgroup2) || continue
  fi
  cgroup=$hierarchy${path%/}/moorage-machine-$$
  mkdir "$cgroup"
  cgroups+=("$cgroup")
  if [[ $controllers == *cpuset* ]]; then
    for file in cpuset.cpus cpuset.mems; do cat "$cgroup/../$file" >"$cgroup/$file"; done
  fi
done </proc/self/cgroup

# Detaching a loop device that is open only marks it to go with its last user.
disks=()
for disk in "/dev/root=$folder/root.img" "${@:5}"; do
  loop=$(losetup --find --show "${disk#*=}")
  exec {handle}<"$loop"
  images+=("${disk#*=}") handles+=("$handle")
  losetup --detach "$loop"
  disks+=("${disk%%=*}=$loop")
done

(
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
  exec env --default-signal unshare --mount --net --pid --uts --ipc --cgroup --kill-child \
    bash "$folder/firmware.sh" "${@:1:4}" "${disks[@]}"
) </dev/null >&2 &
launcher=$!

until [[ -n ${init-} ]]; do
  sleep 0.05
  init=$(tr -d ' ' <"/proc/$launcher/task/$launcher/children")
done
until [[ $(<"/proc/$init/comm") == systemd && -S /proc/$init/root/run/systemd/private ]]; do
  kill -0 "$init"
  sleep 0.05
done
echo "$init"
cat >/dev/null
