# The first process of a machine's namespaces: puts its root together, and starts systemd there.
# Arguments: FOLDER HOSTNAME PACKAGES SHARED DEVICE=LOOP..., the root disk first.
set -euo pipefail
folder=$1 name=$2 packages=$3 shared=$4
shift 4

mkdir -p "$folder/root"
mount -o nobarrier "${1#*=}" "$folder/root"
cd "$folder/root"

if [[ ! -e etc ]]; then
  mkdir -p dev etc/systemd/system/multi-user.target.wants mnt/shared opt proc root run sys tmp usr \
    var/{lib,log/journal,tmp} .usr/{upper,work,local/{bin,sbin}} .host
  ln -s usr/{bin,lib,lib64,sbin} .
  ln -s ../run var/run
  cp -a /etc/{alternatives,mke2fs.conf,protocols} etc/
  mkdir -p etc/ssl/certs
  cp /etc/ssl/certs/ca-certificates.crt etc/ssl/certs/
  cp -L /etc/os-release etc/
  echo 'root:x:0:0::/root:/bin/sh' >etc/passwd
  printf 'root:x:0:\nsystemd-journal:x:999:\n' >etc/group
  echo "127.0.0.1 localhost $name" >etc/hosts
  echo "$name" >etc/hostname
  tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
  touch etc/fstab etc/resolv.conf
  # Of the system's own services only the journal runs: the rest would set up shared hardware.
  for target in sysinit basic multi-user; do
    printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n' \
      >"etc/systemd/system/$target.target"
  done
  printf '[Journal]\nReadKMsg=no\nAudit=\nRateLimitBurst=0\n' >etc/systemd/journald.conf
  ln -s /dev/null etc/systemd/system/systemd-journald-audit.socket
fi

mount -t overlay overlay -o "lowerdir=$packages/usr:/usr,upperdir=.usr/upper,workdir=.usr/work" usr
mount --bind .usr/local usr/local
mkdir -p .empty
for wanted in usr/lib/systemd/system/*.target.wants usr/lib/systemd/system-generators; do
  mount --bind -o ro .empty "$wanted"
done
mount --bind "$shared" mnt/shared
mount -t tmpfs -o mode=755 tmpfs run
mkdir run/dbus

mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev/
ln -s /proc/self/fd dev/fd
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
# The kubelet follows the kernel's log, which is not this machine's to read or write.
cp -a /dev/null dev/kmsg
for disk in "$@"; do
  device=${disk%%=*} loop=${disk#*=}
  cp -a "$loop" dev/
  mkdir -p ".${device%/*}"
  ln -s "$loop" ".$device"
done

# The kernel is shared. Its settings, but for the network's own, are a copy that takes any write.
mount -t proc proc proc
mkdir -p run/kernel/user
for setting in fs/{file-max,nr_open,aio-max-nr,inotify/max_user_{instances,watches}} \
  kernel/{cap_last_cap,keys/root_max{bytes,keys},osrelease,panic,panic_on_oops,pid_max,threads-max} \
  vm/{max_map_count,overcommit_memory,panic_on_oom}; do
  mkdir -p "run/kernel/${setting%/*}"
  cat "/proc/sys/$setting" >"run/kernel/$setting"
done
mkdir run/kernel/kernel/random
cat /proc/sys/kernel/random/uuid >run/kernel/kernel/random/boot_id
touch run/kernel/kernel/hostname
mount --bind proc/sys/kernel/hostname run/kernel/kernel/hostname
for group in fs kernel user vm; do
  mount --rbind "run/kernel/$group" "proc/sys/$group"
done
head -1 /proc/swaps >run/kernel/swaps
mount --bind run/kernel/swaps proc/swaps
mount --bind /usr/bin/true usr/sbin/swapoff

mount -t sysfs -o ro sysfs sys
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  mount -t cgroup2 cgroup2 sys/fs/cgroup
else
  mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    [[ -n $controllers ]] || continue
    hierarchy=sys/fs/cgroup/${controllers#name=}
    mkdir "$hierarchy"
    mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "$hierarchy"
  done </proc/self/cgroup
  # systemd would try to mount the controllers again, paired as it prefers.
  grep -Ev '^(cpu|cpuacct|net_cls|net_prio|perf_event|hugetlb)\s' /proc/cgroups >run/kernel/cgroups
  mount --bind run/kernel/cgroups proc/cgroups
fi

pivot_root . .host
cd /
umount --lazy .host
mount --make-rshared /
exec env -i container=moorage PATH=/usr/sbin:/usr/bin \
  setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio,-syslog,-audit_control \
  /usr/lib/systemd/systemd --unit=multi-user.target
