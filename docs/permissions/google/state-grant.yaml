title: Moorage state-grant
description: Grant it with state-read
stage: GA
includedPermissions:
- storage.buckets.setIamPolicy
