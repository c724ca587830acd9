title: Moorage gce-adopt
description: Grant it with gce-plan
stage: GA
includedPermissions:
- compute.disks.setLabels
- compute.firewalls.update
- compute.instanceGroups.use
- compute.networks.updatePolicy
- compute.regionBackendServices.update
- compute.regionHealthChecks.update
- compute.regionHealthChecks.useReadOnly
- compute.routers.update
- iam.serviceAccounts.update
