title: Moorage gke-apply
description: Grant it with gke-plan and gke-destroy
stage: GA
includedPermissions:
- cloudkms.cryptoKeys.create
- cloudkms.keyRings.create
- compute.addresses.create
- compute.addresses.createInternal
- compute.addresses.setLabels
- compute.firewalls.create
- compute.firewalls.update
- compute.globalAddresses.create
- compute.globalAddresses.createInternal
- compute.globalAddresses.setLabels
- compute.networks.create
- compute.networks.update
- compute.networks.use
- compute.routers.create
- compute.routes.create
- compute.subnetworks.create
- compute.subnetworks.expandIpCidrRange
- compute.subnetworks.setPrivateIpGoogleAccess
- compute.subnetworks.update
- compute.subnetworks.use
- container.clusters.create
- iam.serviceAccounts.actAs
- iam.serviceAccounts.create
- iam.serviceAccounts.disable
- iam.serviceAccounts.enable
- iam.serviceAccounts.update
- pubsub.topics.create
- pubsub.topics.update
- serviceusage.services.enable
