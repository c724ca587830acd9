  assets:
    fileRepository: http://MIRROR
    containerRegistry: MIRROR
  containerd:
    version: 1.6.20
    registryMirrors:
      MIRROR: [http://MIRROR]
    configAdditions:
      # Root may lack the right to lower a process's score.
      plugins."io.containerd.grpc.v1.cri".restrict_oom_score_adj: true
  kubeProxy:
    # The size of the table is the whole kernel's, and not ours to set.
    conntrackMaxPerCore: 0
  # A loaded machine would lose the lease, and start over.
  kubeControllerManager:
    leaderElection: {leaderElect: false}
  kubeScheduler:
    leaderElection: {leaderElect: false}
  sysctlParameters:
  - net.ipv4.tcp_keepalive_time=321
  fileAssets:
  - name: greeting
    path: /srv/greeting
    content: ahoy
  hooks:
  - name: greet.service
    before: [kubelet.service]
    manifest: |
      Type=oneshot
      ExecStart=/bin/sh -c 'cat /srv/greeting >>/run/greeted'
  - name: contained
    execContainer:
      image: MIRROR/busybox:1
      command: [/bin/busybox, touch, /rootfs/run/contained]
