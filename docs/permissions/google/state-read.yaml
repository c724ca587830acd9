title: Moorage state-read
description: Only reads
stage: GA
includedPermissions:
- storage.buckets.get
- storage.buckets.getIamPolicy
- storage.objects.get
- storage.objects.list
