title: Moorage gke-adopt
description: Grant it with gke-plan
stage: GA
includedPermissions:
- cloudkms.cryptoKeys.update
- compute.firewalls.update
- compute.networks.updatePolicy
- compute.routers.update
- container.clusters.update
- iam.serviceAccounts.update
- pubsub.topics.update
