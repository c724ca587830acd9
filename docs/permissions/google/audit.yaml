title: Moorage audit
description: Only reads
stage: GA
includedPermissions:
- compute.addresses.list
- compute.backendServices.list
- compute.disks.list
- compute.firewalls.list
- compute.forwardingRules.list
- compute.healthChecks.list
- compute.httpHealthChecks.list
- compute.instanceGroupManagers.get
- compute.instanceGroupManagers.list
- compute.instanceGroups.list
- compute.instanceTemplates.list
- compute.instances.list
- compute.networkEndpointGroups.list
- compute.networks.list
- compute.projects.get
- compute.routers.list
- compute.routes.list
- compute.sslCertificates.list
- compute.subnetworks.list
- compute.targetHttpProxies.list
- compute.targetHttpsProxies.list
- compute.targetPools.list
- compute.urlMaps.list
- container.clusters.list
