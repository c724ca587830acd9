title: Moorage gce-roll
description: Grant it with gce-plan
stage: GA
includedPermissions:
- compute.instanceGroupManagers.update
